"""From a model's answers to a benchmark and its twin, to a verdict."""
