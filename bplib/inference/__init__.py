"""From benchmarks and a model to prediction files."""

from bplib.benchmarks.question_sets import load_benchmarks
from bplib.inference.by_name import infer, run_by_name
from bplib.inference.run import run_inference
