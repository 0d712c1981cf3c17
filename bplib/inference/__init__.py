"""From benchmarks and a model to prediction files."""

from bplib.inference.benchmarks import Benchmark, load_benchmarks
from bplib.inference.by_name import run_by_name
from bplib.inference.run import run_inference

__all__ = ["Benchmark", "load_benchmarks", "run_by_name", "run_inference"]
