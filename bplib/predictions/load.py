"""The one loader, from files to runs. The format is told from the content, never from the name."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bplib.benchmarks.catalogue import CATALOGUE, resolve, scorer_of
from bplib.benchmarks.declaration import Benchmark
from bplib.errors import InputError, require_one_of
from bplib.parsing import read_answer
from bplib.predictions import home_made
from bplib.predictions.identify import Source, identify, verified
from bplib.predictions.native import foreign_names_in, names_in, read_manifest
from bplib.predictions.readers import READERS, Response
from bplib.records import FIELDS, YES_NO_LABELS, Prediction, read_label
from bplib.runs import Run, answer_table
from bplib.tables import Row, column_name, convert_rows, read_rows

log = logging.getLogger(__name__)

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

_KNOWN_COLUMNS = {
    *FIELDS,
    *home_made.COLUMNS,
    *(c for r in READERS for c in r.required + r.optional),
}
_LONGEST_XLSX_CELL = 32_767


def load_runs(
    path: Paths,
    benchmark: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    model: str | None = None,
) -> list[Run]:
    """The runs in a file, a folder or several: one for each model and benchmark in each file.

    `benchmark` is a name, a group or a question file. `columns` maps a role to its column.
    """
    demanded = _demanded(benchmark)
    chosen = {role: column_name(column) for role, column in (columns or {}).items()}
    for role in chosen:
        require_one_of("column role", role, home_made.NAMES_FOR)
    given = [path] if isinstance(path, str | PathLike) else list(path)
    files = dict.fromkeys(file for item in given for file in _prediction_files(Path(item)))
    if not files:
        raise InputError("No prediction file was given.")
    runs = []
    for file in files:
        found = _runs_in(file, demanded, chosen)
        if model and len({run.model for run in found}) > 1:
            raise InputError(f"{file} holds several models, so one name cannot stand for them.")
        runs += [replace(run, model=model or run.model, table=_as_read(run)) for run in found]
    return runs


def _runs_in(path: Path, demanded: list[Benchmark] | Path, chosen: Mapping[str, str]) -> list[Run]:
    rows = read_rows(path, _KNOWN_COLUMNS | set(chosen.values()))
    if (first := next(rows, None)) is None:
        raise InputError(f"{path}: the file has no rows")
    everything, fields = chain([first], rows), first[1].keys()
    looks_native = {"raw_answer", "question_id", "label"} <= fields and "model" not in fields
    if not chosen and (looks_native or read_manifest(path)):
        return _native_runs(path, everything, demanded)
    return _foreign_runs(path, first, everything, chosen, demanded)


def _as_read(run: Run) -> pd.DataFrame:
    """A benchmark's own scorer may read responses in another way than our parser."""
    scorer = scorer_of(run)
    return run.table if scorer.read is read_answer else scorer.reread(run.table)


def _prediction_files(path: Path) -> list[Path]:
    """The file itself, or the *.jsonl and *.jsonl.gz files directly in a folder."""
    if not path.is_dir():
        return [path]
    found = [*path.glob("*.jsonl"), *path.glob("*.jsonl.gz")]
    if files := sorted(file for file in found if not file.name.startswith(".")):
        return files
    raise InputError(f"{path}: the folder has no *.jsonl files; name other files one by one")


def _demanded(benchmark: str | PathLike[str] | None) -> list[Benchmark] | Path:
    found = resolve([str(benchmark)]) if benchmark is not None else []
    files = [item for item in found if isinstance(item, Path)]
    if files and len(found) > 1:
        raise InputError(f"Name one question file, or only benchmarks, not {str(benchmark)!r}.")
    return files[0] if files else [item for item in found if isinstance(item, Benchmark)]


def _native_runs(path: Path, rows: Iterable[Row], demanded: list[Benchmark] | Path) -> list[Run]:
    predictions = convert_rows(path, rows, Prediction.from_row)
    manifest = read_manifest(path)
    model, named = (manifest.model, manifest.benchmark) if manifest else names_in(path)
    if manifest and manifest.n_rows != len(predictions):
        log.warning(
            "%s has %d rows, but its manifest says %d.", path, len(predictions), manifest.n_rows
        )
    claimed = CATALOGUE.get(named or "")
    if named and not isinstance(demanded, Path) and (not demanded or claimed in demanded):
        run = Run(model, named, answer_table(predictions), str(path), manifest=manifest)
        if manifest:
            edition = manifest.provenance.get("edition")
            return [verified(replace(run, n_expected=manifest.n_expected, edition=edition))]
        # The rows need no joining if they are the whole benchmark, or cannot be any.
        first = predictions[0].question
        unlike_any = not any(b.may_ask(first.question, first.image) for b in CATALOGUE.values())
        whole = claimed and claimed.questions_digest == run.questions_digest
        if whole or (unlike_any and not demanded):
            return [verified(run)]
    return identify(list(map(_as_response, predictions)), Source(path, model, named, demanded))


def _as_response(prediction: Prediction) -> Response:
    asked = prediction.question
    return Response(
        *(prediction.raw_answer, asked.question, asked.image, asked.label, asked.question_id),
        options=asked.options,
        p_yes=prediction.p_yes,
        p_options=prediction.p_options,
        extra=asked.extra,
    )


def _foreign_runs(
    path: Path,
    first: Row,
    rows: Iterable[Row],
    chosen: Mapping[str, str],
    demanded: list[Benchmark] | Path,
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

    model, named = foreign_names_in(path, reader.name if reader else "")
    by_model = defaultdict(list)
    for response in responses:
        by_model[response.model or model].append(response)
    source = Source(path, model, named, demanded, reader.benchmark if reader else None)
    return [r for name, own in by_model.items() for r in identify(own, replace(source, model=name))]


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


def _noting_places(rows: Iterable[Row], places: list[str]) -> Iterator[Row]:
    for row in rows:
        places.append(row[0])
        yield row


def load_run(path: Path) -> Run:
    first, *others = load_runs(path)
    if others:
        names = ", ".join(run.benchmark for run in (first, *others))
        raise InputError(f"{path} holds several runs ({names}). Give a file with one of them.")
    return first
