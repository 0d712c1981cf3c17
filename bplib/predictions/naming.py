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
