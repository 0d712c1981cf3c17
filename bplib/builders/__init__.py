"""Making new benchmarks: X-POPE from annotations, and drawn scenes."""
