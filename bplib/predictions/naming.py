"""What a file's name says about its model and benchmark."""

import re
from pathlib import Path

from bplib.datasets.names import ALIASES, BENCHMARKS

_NAMES = "|".join(sorted([*BENCHMARKS, *ALIASES], key=len, reverse=True))
_MODEL_BENCHMARK = re.compile(rf"(?:(.*)_)?({_NAMES})(_.*)?", re.I | re.S)
_ENDINGS = re.compile(r"(\.(jsonl|ndjson|json|csv|tsv|txt|xlsx))?(\.gz)?$", re.I)


def stem_of(path: Path) -> str:
    return _ENDINGS.sub("", path.name) or path.name


def names_in(path: Path) -> tuple[str, str | None]:
    """The model and benchmark of MODEL_BENCHMARK.jsonl. A trailing tag belongs to the model."""
    match = _MODEL_BENCHMARK.fullmatch(stem_of(path))
    if not match:
        return stem_of(path), None
    benchmark = match[2].lower()
    return (match[1] or "model") + (match[3] or ""), ALIASES.get(benchmark, benchmark)


def foreign_names_in(path: Path, reader: str) -> tuple[str, str | None]:
    """The same, by the naming habits of the tool that wrote the file."""
    stem = stem_of(path)
    if reader == "lmms-eval":
        return path.absolute().parent.name or stem, stem.rpartition("_samples_")[2]
    if reader == "VLMEvalKit":
        model, _, dataset = re.sub(r"_(auxmatch|[^_]+_result)$", "", stem).rpartition("_")
        if model and names_in(path)[1] is None:
            return model, dataset.lower()
    model, benchmark = names_in(path)
    return re.sub(r"_answers$", "", model), "dashb" if reader == "DASH-B" else benchmark


def file_name_for(model: str, benchmark: str) -> str:
    return f"{safe_name(model)}_{safe_name(benchmark)}.jsonl"


def safe_name(name: str) -> str:
    """Part of a file name that stays inside its folder, whatever `name` holds."""
    return re.sub(r"[^A-Za-z0-9_.+-]+", "_", name).lstrip("._-")[:100] or "unnamed"
