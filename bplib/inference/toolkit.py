"""What notebooks 00 and 08 share: their switches, and the results that are committed for them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bplib.errors import InputError, require_one_of
from bplib.evaluator import batch_evaluate
from bplib.files import read_text
from bplib.predictions.native import read_manifest

FORMAT_VERSION = 1


def as_flag(name: str, value: object) -> bool:
    """papermill passes `-p live false` as text, which Python would take for true."""
    word = str(value).lower()
    require_one_of(name, word, ("true", "false", "1", "0"))
    return word in ("true", "1")


def read_result(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        result = json.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    if not isinstance(result, dict) or result.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: not a result of format version {FORMAT_VERSION}")
    return result


def result_of(paths: Sequence[Path]) -> dict[str, Any]:
    """Runs' scores and what made them, without any of the benchmark's rows."""
    made = {m.model: dict(m.provenance) for m in map(read_manifest, paths) if m}
    for provenance in made.values():
        del provenance["questions_digest"], provenance["prompt"]["first"]
    scores = [row | {"file": Path(row["file"]).name} for row in batch_evaluate(paths)]
    return {"provenance": made, "scores": [row for row in scores if not row["rescored"]]}


def setting_of(provenance: dict[str, Any]) -> str:
    parts = [provenance.get(key) for key in ("checkpoint", "dtype", "quantization")]
    if "tiling" in provenance:
        parts.append("the model's own tiling" if provenance["tiling"] else "one tile")
    parts += [f"{name} {version}" for name, version in provenance["versions"].items()]
    return ", ".join(filter(None, parts))
