"""Summaries as a table for the terminal, or for a paper: CSV, Markdown or LaTeX."""

from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from bplib.benchmarks.catalogue import CATALOGUE, GROUPS, benchmark_title
from bplib.errors import printable, require_one_of
from bplib.files import write_text
from bplib.report.formats import csv_text, escape_latex, format_table, markdown_table

TABLE_ENDINGS = (".csv", ".md", ".tex")
_WITHOUT_INTERVALS = ("precision", "recall", "yes_rate", "auroc")
Summaries = Sequence[dict[str, Any]]


def rows_of(summary: dict[str, Any]) -> str:
    whole = f" of {summary['n_expected']:,} (partial)" if summary["partial"] else ""
    return f"{summary['n']:,}{whole}"


def _text_table(summaries: Summaries, stand_ins: Collection[str]) -> pd.DataFrame:
    rows, metrics = [], ["accuracy", "circular_accuracy", "f1"]
    for summary in summaries:
        name = summary["benchmark"]
        metrics += CATALOGUE[name].scorer.headline if name in CATALOGUE else ()
        mark = " (re-scored)" * summary["rescored"] + " (stand-in)" * (summary["file"] in stand_ins)
        rows.append(summary | {"benchmark": benchmark_title(name) + mark, "rows": rows_of(summary)})
    brief = [name for name in _WITHOUT_INTERVALS if name not in metrics]
    table = pd.DataFrame(rows).drop(columns=[f"{name}_low" for name in brief], errors="ignore")
    columns = dict.fromkeys(["model", "benchmark", "rows", "n_unknown", *metrics, *brief])
    return format_table(table, *(column for column in columns if column in table)).map(printable)


def terminal_table(summaries: Summaries, stand_ins: Collection[str]) -> str:
    """`stand_ins` are the files that have a benchmark's name, but other pictures."""
    table = _text_table(summaries, stand_ins).to_markdown(
        index=False, tablefmt="simple", disable_numparse=True
    )
    editions = dict.fromkeys(s["edition"] for s in summaries if s["edition"] and not s["rescored"])
    notes = [
        f"Rule: {summaries[0]['rule']}. Brackets are 95% intervals from resampling images.",
        *(f"Edition: {edition}." for edition in editions),
        *_split_means([s for s in summaries if s["file"] not in stand_ins]),
    ]
    return "\n".join([table, "", *map(printable, notes)])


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
        text = markdown_table(_text_table(summaries, stand_ins))
    else:
        escaped = _text_table(summaries, stand_ins).map(escape_latex)
        text = escaped.to_markdown(index=False, tablefmt="latex_raw", disable_numparse=True)
    write_text(path, text + "\n")
