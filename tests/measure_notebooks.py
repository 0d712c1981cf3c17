"""Time and peak memory of notebooks 01 to 03 with 200 made-up models beside the published six.

./run python -m tests.measure_notebooks
"""

import tempfile
from pathlib import Path

from bplib.benchmarks.catalogue import CATALOGUE, benchmark_names
from tests.made_up import answered, write_lines
from tests.measure_scoring import measure

N_MODELS = 200


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name in benchmark_names("pope", "dashb"):
            rows = [question.to_row() for question in CATALOGUE[name].questions()]
            for model in range(N_MODELS):
                accuracy = 0.6 + 0.3 * model / N_MODELS
                write_lines(Path(folder, f"m{model}_{name}.jsonl"), answered(rows, accuracy, model))
        print("notebook\tseconds\tpeak MB")
        for notebook in sorted(Path("notebooks").glob("0[123]_*.ipynb")):
            paths = ["-p", "predictions_dir", folder, "-p", "output_dir", f"{folder}/out"]
            measure(notebook.stem, "bplib.cli.papermill", notebook, f"{folder}/out.ipynb", *paths)


if __name__ == "__main__":
    main()
