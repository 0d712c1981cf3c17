"""Summaries as a table for the terminal, or for a paper: CSV, Markdown or LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from bplib.datasets.names import POPE, REPOPE
from bplib.errors import require_one_of
from bplib.files import write_text
from bplib.formatting import format_table, format_value, markdown_table, printable

TABLE_ENDINGS = (".csv", ".md", ".tex")
_HEADINGS = {
    "model": "Model",
    "benchmark": "Benchmark",
    "rows": "Rows",
    "n_unknown": "Unknown",
    "accuracy": "Accuracy",
    "f1": "F1",
    "precision_only": "Precision",
    "recall_only": "Recall",
    "yes_rate_only": "Yes rate",
    "auroc_only": "AUROC",
}
_LATEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"},
}
Summaries = Sequence[dict[str, Any]]


def _text_table(summaries: Summaries) -> pd.DataFrame:
    rows = []
    for summary in summaries:
        title = format_value("benchmark", summary["benchmark"])
        count = f"{summary['n']:,}"
        rows.append(
            summary
            | {f"{metric}_only": value for metric, value in summary.items()}
            | {
                "benchmark": f"{title} (re-scored)" if summary["rescored"] else title,
                "rows": f"{count} of {summary['n_expected']:,} (partial)"
                if summary["partial"]
                else count,
            }
        )
    table = pd.DataFrame(rows)
    headings = {column: heading for column, heading in _HEADINGS.items() if column in table}
    return format_table(table, headings).map(printable)


def terminal_table(summaries: Summaries) -> str:
    table = _text_table(summaries).to_markdown(
        index=False, tablefmt="simple", disable_numparse=True
    )
    editions = dict.fromkeys(s["edition"] for s in summaries if s["edition"] and not s["rescored"])
    notes = [
        f"Rule: {summaries[0]['rule']}. Brackets are 95% intervals from resampling images.",
        *(f"Edition: {edition}." for edition in editions),
        *_split_means(summaries),
    ]
    return "\n".join([table, "", *map(printable, notes)])


def _split_means(summaries: Summaries) -> list[str]:
    """Papers call either mean "the POPE score", so both are given and named."""
    lines = []
    for model in dict.fromkeys(summary["model"] for summary in summaries):
        for title, names in (("POPE", POPE), ("RePOPE", REPOPE)):
            rows = [s for s in summaries if s["model"] == model and s["benchmark"] in names]
            rows = [s for s in rows if not s["rescored"]] or rows
            if sorted(s["benchmark"] for s in rows) != sorted(names) or any(
                s.get("f1") is None for s in rows
            ):
                continue
            accuracy, f1 = (fmean(s[metric] for s in rows) for metric in ("accuracy", "f1"))
            partial = " (partial)" if any(s["partial"] for s in rows) else ""
            lines.append(
                f"{model}, mean of {title}'s three splits{partial}: "
                f"accuracy {accuracy:.3f}, F1 {f1:.3f}."
            )
    return lines


def write_table(summaries: Summaries, path: Path) -> None:
    """CSV has every field, unrounded. Markdown and LaTeX have the terminal's columns."""
    require_one_of("table ending", ending := path.suffix.lower(), TABLE_ENDINGS)
    if ending == ".csv":
        table = pd.DataFrame(summaries, dtype=object).map(_inert_in_a_spreadsheet)
        text = table.to_csv(index=False, lineterminator="\n").rstrip("\n")
    elif ending == ".md":
        text = markdown_table(_text_table(summaries))
    else:
        escaped = _text_table(summaries).map(lambda cell: cell.translate(str.maketrans(_LATEX)))
        text = escaped.to_markdown(index=False, tablefmt="latex_raw", disable_numparse=True)
    write_text(path, text + "\n")


def _inert_in_a_spreadsheet(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if re.match(r"\s*[=+\-@]", value) else printable(value)
