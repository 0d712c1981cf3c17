"""The suspect labels of some runs, for the terminal and as a page with their pictures."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bplib.analysis.checks import check_runs
from bplib.analysis.suspects import FEWEST_RUNS, suspect_table
from bplib.benchmarks.catalogue import benchmark_title, scorer_of
from bplib.errors import InputError, printable
from bplib.files import plain, write_text
from bplib.predictions.load import Paths, load_runs
from bplib.report.gallery import Gallery, image_folder, picture_in, thumbnail
from bplib.runs import grouped, stack

log = logging.getLogger(__name__)

CAUTION = "Models share their mistakes, so look at each picture before you change a label."
_COLUMNS = ["benchmark", "image", "question", "label", "share_opposed", "n_runs", "rival"]
Rows = Sequence[dict[str, Any]]


def find_suspects(
    paths: Paths,
    benchmark: str | None,
    columns: Mapping[str, str],
    top: int,
    image_dir: Path | None,
) -> Rows:
    """`top` 0 gives all. A row's `picture` is its image's path, where that is at hand."""
    runs = [run for run in load_runs(paths, benchmark, columns) if not scorer_of(run).free_text]
    enough = []
    for alike in grouped(runs, lambda run: run.benchmark):
        if len({run.model for run in alike}) >= FEWEST_RUNS:
            enough += alike
        else:
            log.warning("%s is left out: it has only %d runs.", alike[0].benchmark, len(alike))
    if not enough or (table := suspect_table(stack(enough))).empty:
        raise InputError(
            f"Suspects need {FEWEST_RUNS} or more runs that answer the same yes/no or "
            "multiple-choice questions."
        )
    for finding in check_runs(enough):
        if finding.check in ("identical runs", "constant answer"):
            log.warning("Warning: %s", printable(finding.message))
    rows = plain(table[_COLUMNS].head(top or len(table)))
    for row in rows:
        folder = image_folder(row["benchmark"], image_dir)
        row["picture"] = (path := folder and picture_in(folder, row["image"])) and str(path)
    return rows


def _votes(row: dict[str, Any]) -> str:
    return f"{round(row['share_opposed'] * row['n_runs'])} of {row['n_runs']}"


def suspects_text(rows: Rows) -> str:
    lines = [
        {"Benchmark": benchmark_title(row["benchmark"]), "Image": row["picture"] or row["image"]}
        | {"Question": row["question"][:80], "Label": row["label"], "Opposed by": _votes(row)}
        | {"Who say": row["rival"] or ""}
        for row in rows
    ]
    table = pd.DataFrame(lines).map(printable)
    return (
        f"{table.to_markdown(index=False, tablefmt='simple', disable_numparse=True)}\n\n{CAUTION}"
    )


def write_suspects(rows: Rows, path: Path) -> None:
    pictures = [
        (
            thumbnail(Path(row["picture"])),
            f"{row['image']}: {row['question'][:300]} "
            f"Label: {row['label']}, opposed by {_votes(row)}.",
        )
        for row in rows
        if row["picture"]
    ]
    lacking = len(rows) - len(pictures)
    note = f" {lacking} suspects are not shown, as their pictures were not found." * bool(lacking)
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    body = f"<h1>Suspect labels</h1>{Gallery(pictures, CAUTION + note)._repr_html_()}"
    title = '<title>Suspect labels</title><body style="font-family:sans-serif">'
    write_text(path, f'<!doctype html><html lang="en">{head}{title}{body}</body></html>\n')
