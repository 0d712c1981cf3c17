"""From files to runs."""

from pathlib import Path

from bplib.errors import InputError
from bplib.predictions.naming import names_in
from bplib.predictions.native import read_manifest, read_predictions
from bplib.runs import Run, answer_table


def load_runs(path: Path, benchmark: str | None = None) -> list[Run]:
    """The runs in one file. `benchmark` overrides what the file or its name says."""
    predictions, manifest = read_predictions(path), read_manifest(path)
    model, named = (manifest.model, manifest.benchmark) if manifest else names_in(path)
    expected = manifest.n_expected if manifest else None
    table = answer_table(predictions)
    return [Run(model, benchmark or named or "custom", table, str(path), expected, manifest)]


def prediction_files(path: Path) -> list[Path]:
    """The file itself, or the *.jsonl files directly in a folder."""
    if not path.is_dir():
        return [path]
    if files := sorted(file for file in path.glob("*.jsonl") if not file.name.startswith(".")):
        return files
    raise InputError(f"{path}: the folder has no *.jsonl files")
