"""Summaries as a table for the terminal, or for a paper: CSV, Markdown or LaTeX."""

from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from bplib.analysis.scorers import YES_NO, Scorer
from bplib.benchmarks.catalogue import CATALOGUE, GROUPS, benchmark_title
from bplib.errors import printable, require_one_of
from bplib.files import write_text
from bplib.report.formats import (
    csv_text,
    escape_latex,
    format_cell,
    format_table,
    format_value,
    heading_of,
    markdown_table,
)

TABLE_ENDINGS = (".csv", ".md", ".tex")
_WITHOUT_INTERVALS = ("precision", "recall", "yes_rate", "auroc")
Summaries = Sequence[dict[str, Any]]


def rows_of(summary: dict[str, Any]) -> str:
    whole = f" of {summary['n_expected']:,} (partial)" if summary["partial"] else ""
    return f"{summary['n']:,}{whole}"


def _text_tables(summaries: Summaries, stand_ins: Collection[str]) -> list[pd.DataFrame]:
    """One for each kind of benchmark, and then one for the parts of each that has any."""
    kinds: dict[Scorer | None, list[dict[str, Any]]] = {}
    for summary in summaries:
        name = summary["benchmark"]
        mark = " (re-scored)" * summary["rescored"] + " (stand-in)" * (summary["file"] in stand_ins)
        scorer = CATALOGUE[name].scorer if name in CATALOGUE else YES_NO
        row = summary | {"benchmark": benchmark_title(name) + mark, "rows": rows_of(summary)}
        kinds.setdefault(None if scorer is YES_NO else scorer, []).append(row | floor_of(summary))
    tables = [_main_table(rows, scorer) for scorer, rows in kinds.items()]
    tables += [
        parts_table(rows, scorer) for scorer, rows in kinds.items() if scorer and scorer.details
    ]
    return [table.map(printable) for table in tables]


def floor_of(summary: dict[str, Any]) -> dict[str, str]:
    """The main metric's, as text."""
    metric = next((key.removesuffix("_floor") for key in summary if key.endswith("_floor")), None)
    floor = metric and format_value(metric, summary[f"{metric}_floor"])
    return {"floor": f"{heading_of(metric)} {floor}"} if metric else {}


def _main_table(rows: Summaries, scorer: Scorer | None) -> pd.DataFrame:
    metrics = ["accuracy", "circular_accuracy", "f1"]
    if scorer:
        metrics = [name for name in scorer.headline if name not in scorer.details]
        metrics += ["amber_score", *["accuracy"] * bool(scorer.details)]
    brief = [name for name in _WITHOUT_INTERVALS if name not in metrics]
    table = pd.DataFrame(rows).drop(columns=[f"{name}_low" for name in brief], errors="ignore")
    columns = dict.fromkeys(["model", "benchmark", "rows", "n_unknown", *metrics, *brief, "floor"])
    return format_table(table, *(column for column in columns if column in table))


def parts_table(rows: Summaries, scorer: Scorer) -> pd.DataFrame:
    parts = [
        [heading_of(part), *(format_cell(row, part) for row in rows)] for part in scorer.details
    ]
    return pd.DataFrame(
        parts, columns=[rows[0]["benchmark"], *(printable(r["model"]) for r in rows)]
    )


def notes_on(summaries: Summaries) -> list[str]:
    """What a reader of these scores must know."""
    notes = [f"Edition: {s['edition']}." for s in summaries if s["edition"] and not s["rescored"]]
    for summary in summaries:
        title = benchmark_title(summary["benchmark"])
        if side := summary.get("positive_class"):
            notes.append(f"On {title}, the positive class of F1, precision and recall is {side}.")
        if count := summary.get("n_not_yes_no"):
            notes.append(
                f"{count} questions of {title} are not yes/no: only a judge can score them."
            )
    return list(dict.fromkeys(notes))


def terminal_table(summaries: Summaries, stand_ins: Collection[str]) -> str:
    """`stand_ins` are the files that have a benchmark's name, but other pictures."""
    tables = [
        table.to_markdown(index=False, tablefmt="simple", disable_numparse=True) + "\n"
        for table in _text_tables(summaries, stand_ins)
    ]
    floor = " The floor is the best constant answer's score." * any(map(floor_of, summaries))
    notes = [
        f"Rule: {summaries[0]['rule']}. Brackets are 95% intervals from resampling images.{floor}",
        *notes_on(summaries),
        *_split_means([s for s in summaries if s["file"] not in stand_ins]),
    ]
    return "\n".join([*tables, *map(printable, notes)])


def _split_means(summaries: Summaries) -> list[str]:
    """Papers call either mean "the POPE score", so both are given and named."""
    lines = []
    split = {
        b.title.removesuffix(f" {b.split}"): GROUPS[b.group]
        for b in CATALOGUE.values()
        if b.split and b.group
    }
    for model in dict.fromkeys(summary["model"] for summary in summaries):
        for title, names in split.items():
            rows = [s for s in summaries if s["model"] == model and s["benchmark"] in names]
            rows = [s for s in rows if not s["rescored"]] or rows
            if sorted(s["benchmark"] for s in rows) != sorted(names) or any(
                s.get("f1") is None for s in rows
            ):
                continue
            accuracy, f1 = (fmean(s[metric] for s in rows) for metric in ("accuracy", "f1"))
            partial = " (partial)" if any(s["partial"] for s in rows) else ""
            lines.append(
                f"{model}, mean of {title}'s splits{partial}: accuracy {accuracy:.3f}, F1 {f1:.3f}."
            )
    return lines


def write_table(summaries: Summaries, stand_ins: Collection[str], path: Path) -> None:
    """CSV has every field, unrounded. Markdown and LaTeX have the terminal's columns."""
    require_one_of("table ending", ending := path.suffix.lower(), TABLE_ENDINGS)
    if ending == ".csv":
        text = csv_text(summaries).rstrip("\n")
    elif ending == ".md":
        text = "\n\n".join(map(markdown_table, _text_tables(summaries, stand_ins)))
    else:
        text = "\n\n".join(
            table.map(escape_latex)
            .rename(columns=escape_latex)
            .to_markdown(index=False, tablefmt="latex_raw", disable_numparse=True)
            for table in _text_tables(summaries, stand_ins)
        )
    write_text(path, text + "\n")
