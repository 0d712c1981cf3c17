"""Models that transformers runs on this machine. All of this needs torch."""
