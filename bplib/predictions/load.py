"""From files to runs. The format is told from the content, never from the name."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from bplib.datasets.names import ALIASES, BENCHMARKS, SIZES
from bplib.errors import InputError, require_one_of
from bplib.predictions.identify import Source, identify
from bplib.predictions.naming import foreign_names_in, names_in
from bplib.predictions.native import read_manifest
from bplib.predictions.readers import READERS, home_made
from bplib.predictions.response import Response
from bplib.records import FIELDS, YES_NO_LABELS, Prediction, read_label
from bplib.runs import Run, answer_table
from bplib.tables import Row, column_name, convert_rows, read_rows

log = logging.getLogger(__name__)

_KNOWN_COLUMNS = {*FIELDS, *home_made.COLUMNS, *(c for reader in READERS for c in reader.COLUMNS)}
_LONGEST_XLSX_CELL = 32_767


def load_runs(
    path: Path,
    benchmark: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    model: str | None = None,
) -> list[Run]:
    """The runs in one file: one for each model and benchmark that it holds.

    `benchmark` is a name or a question file. `columns` maps a role to the column that plays it.
    """
    demanded = _demanded(benchmark)
    chosen = {role: column_name(column) for role, column in (columns or {}).items()}
    for role in chosen:
        require_one_of("column role", role, home_made.NAMES_FOR)
    rows = read_rows(path, _KNOWN_COLUMNS | set(chosen.values()))
    if (first := next(rows, None)) is None:
        raise InputError(f"{path}: the file has no rows")
    everything = chain([first], rows)
    fields = first[1].keys()
    looks_native = {"raw_answer", "question_id", "label"} <= fields and "model" not in fields
    if not chosen and (looks_native or read_manifest(path)):
        runs = _native_runs(path, everything, demanded)
    else:
        runs = _foreign_runs(path, first, everything, chosen, demanded)
    if model and len({run.model for run in runs}) > 1:
        raise InputError(f"{path} holds several models, so one name cannot stand for them.")
    return [replace(run, model=model or run.model) for run in runs]


def prediction_files(path: Path) -> list[Path]:
    """The file itself, or the *.jsonl and *.jsonl.gz files directly in a folder."""
    if not path.is_dir():
        return [path]
    found = [*path.glob("*.jsonl"), *path.glob("*.jsonl.gz")]
    if files := sorted(file for file in found if not file.name.startswith(".")):
        return files
    raise InputError(f"{path}: the folder has no *.jsonl files; name other files one by one")


def _demanded(benchmark: str | Path | None) -> str | Path | None:
    if benchmark is None:
        return None
    if benchmark not in BENCHMARKS and Path(benchmark).is_file():
        return Path(benchmark)
    require_one_of("benchmark name or file", str(benchmark), [*BENCHMARKS, *ALIASES])
    return ALIASES.get(str(benchmark), str(benchmark))


def _native_runs(path: Path, rows: Iterable[Row], demanded: str | Path | None) -> list[Run]:
    predictions = convert_rows(path, rows, Prediction.from_row)
    manifest = read_manifest(path)
    model, named = (manifest.model, manifest.benchmark) if manifest else names_in(path)
    # A manifest, or a known name with the right number of rows, leaves nothing to find out.
    settled = manifest or (named and SIZES.get(named, len(predictions)) == len(predictions))
    if not settled or demanded not in (None, named):
        responses = [_as_response(prediction) for prediction in predictions]
        return identify(responses, Source(path, model, named, demanded))
    if manifest and manifest.n_rows != len(predictions):
        log.warning(
            "%s has %d rows, but its manifest says %d.", path, len(predictions), manifest.n_rows
        )
    size = manifest.n_expected if manifest else None
    edition = manifest.provenance.get("edition") if manifest else None
    table = answer_table(predictions)
    return [Run(model, str(named), table, str(path), size, manifest, edition=edition)]


def _as_response(prediction: Prediction) -> Response:
    asked = prediction.question
    return Response(
        *(prediction.raw_answer, asked.question, asked.image, asked.label, asked.question_id),
        options=asked.options,
        p_yes=prediction.p_yes,
        extra=asked.extra,
    )


def _foreign_runs(
    path: Path,
    first: Row,
    rows: Iterable[Row],
    chosen: Mapping[str, str],
    demanded: str | Path | None,
) -> list[Run]:
    reader = next((r for r in READERS if not chosen and r.matches(first[1])), None)
    read: Callable[[dict[str, Any]], Response]
    if reader:
        read = reader.read
    else:
        (roles,) = convert_rows(path, [first], partial(home_made.find_roles, chosen=chosen))
        read = partial(home_made.read, roles=roles)
    places: list[str] = []
    responses = convert_rows(path, _noting_places(rows, places), read)
    _settle_labels(path, responses, places)
    if cut := sum(len(response.text) == _LONGEST_XLSX_CELL for response in responses):
        log.warning("%s: %d responses were cut off at a spreadsheet cell's length.", path, cut)

    model, named = foreign_names_in(path, reader.NAME if reader else "")
    by_model = defaultdict(list)
    for response in responses:
        by_model[response.model or model].append(response)
    return [
        run
        for name, own in by_model.items()
        for run in identify(own, Source(path, name, named, demanded))
    ]


def _noting_places(rows: Iterable[Row], places: list[str]) -> Iterator[Row]:
    for row in rows:
        places.append(row[0])
        yield row


def _settle_labels(path: Path, responses: list[Response], places: list[str]) -> None:
    """One spelling for each label. Open answers pass only among multiple-choice questions."""
    has_choices = any(response.options for response in responses)
    numeric = not has_choices and all(r.text.strip() in ("0", "1", "0.0", "1.0") for r in responses)
    for response, where in zip(responses, places, strict=True):
        if numeric:
            response.text = YES_NO_LABELS[response.text.strip()]
        if response.label is None:
            continue
        if has_choices and not response.options and response.label.lower() not in ("yes", "no"):
            continue
        try:
            response.label = read_label(response.label, response.options, any_gold=True)
        except ValueError as error:
            raise InputError(f"{path}, {where}: {str(error)[:300]}") from None
