"""A notebook's outputs: what it shows, its JSON report, its figures and the paper's numbers."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from IPython.display import Image, Markdown, display

from bplib.analysis.metrics import METRIC_TITLES
from bplib.errors import InputError
from bplib.files import read_text, replacing, write_json, write_text
from bplib.formatting import (
    escape_markdown,
    format_cell,
    format_table,
    format_value,
    markdown_table,
)
from bplib.paths import results_dir
from bplib.plots.figure import WIDTH_INCHES, draw_png
from bplib.plots.style import study_looks

REPORT_VERSION = 1
NOTHING = "Nothing to show here: the selected runs do not include what this part needs."
_HEADINGS = METRIC_TITLES | {
    "n": "Rows",
    "n_unknown": "Unknown",
    "n_models": "Models",
    "p": "p",
    "p_holm": "p (Holm)",
    "cv": "CV",
    "h_total": "H_total",
    "auroc": "AUROC",
    "ece": "ECE",
}
# Quarto reads 96 pixels as an inch, and a wider figure would run into the PDF's margin.
_SCREEN_DPI = 94


class Page:
    """`titles` maps model names to how they are shown; its order fixes their colours."""

    def __init__(
        self,
        notebook: str,
        study: str,
        output_dir: str | Path = "",
        titles: Mapping[str, str] | None = None,
    ) -> None:
        self.notebook, self.study = notebook, study
        self.folder = Path(str(output_dir)).expanduser() if output_dir else results_dir() / study
        self.titles = dict(titles or {})
        self.report: dict[str, Any] = {}
        self.numbers: dict[str, Any] = {}
        self._refuse_another_study()

    def say(self, *sentences: str) -> None:
        """Show plain text. Nothing in it is read as markup."""
        self._show_text(" ".join(sentences))

    def table(self, table: pd.DataFrame, *columns: str, **headings: str) -> None:
        """Show these columns (default all) with their intervals; `column="Heading"` renames."""
        if table.empty:
            return self.say(NOTHING)
        shown = {
            column: headings.get(column) or _HEADINGS.get(column) or _heading(column)
            for column in columns or table.columns
        }
        self._show_table(format_table(self._titled(table), shown))

    def plot(
        self,
        name: str,
        plot: Callable[..., Any],
        table: pd.DataFrame,
        height: float | None = None,
        **options: Any,
    ) -> None:
        """Show a figure and save it. `options` go to `draw_png`, and on to the plot function."""
        path = self.folder / "figures" / f"{self.notebook}_{name}.png"
        if table.empty:
            path.unlink(missing_ok=True)
            return self.say(NOTHING)
        if "looks" in signature(plot).parameters and self.titles:
            options.setdefault("looks", study_looks(self.study, self.titles.values()))
        height = height or 1.0 + 0.24 * max(4, table["model"].nunique() if "model" in table else 8)
        png = draw_png(plot, self._titled(table), f"Study: {self.study}", height, **options)
        with replacing(path) as scratch:
            scratch.write_bytes(png)
        self._show_png(name, png)

    def keep(
        self, name: str, value: Any, keys: Sequence[str] = (), quote: Sequence[str] = ()
    ) -> Any:
        """Put a value in the report, unrounded, and return it.

        The columns in `quote` also go to the paper, as text, nested under the `keys` columns:
        `{{< meta published_pope.NAME.KEY.COLUMN >}}`, and `COLUMN_ci` with the interval.
        """
        self.report[name] = value
        if quote:
            self.numbers[name] = {}
            for row, titled in zip(
                *(t.to_dict("records") for t in (value, self._titled(value))), strict=True
            ):
                leaf = self.numbers[name]
                for key in keys:
                    leaf = leaf.setdefault(_slug(row[key]), {})
                for column in quote:
                    leaf[column] = escape_markdown(format_value(column, titled[column]))
                    if f"{column}_low" in row:
                        leaf[f"{column}_ci"] = escape_markdown(format_cell(titled, column))
        return value

    def quote(self, **values: Any) -> None:
        """Give single values to the report and the paper: `{{< meta published_pope.NAME >}}`."""
        self.report |= values
        self.numbers |= {k: escape_markdown(format_value(k, v)) for k, v in values.items()}

    def save(self) -> None:
        """Write reports/NOTEBOOK.json, and numbers/NOTEBOOK.yml under the key STUDY_TOPIC."""
        header = {"format_version": REPORT_VERSION, "notebook": self.notebook, "study": self.study}
        write_json(self.folder / "reports" / f"{self.notebook}.json", header | self.report)
        numbers = {f"{self.study}_{self.notebook.lstrip('0123456789_')}": self.numbers}
        text = yaml.safe_dump(numbers, allow_unicode=True, sort_keys=False, width=200)
        write_text(self.folder / "numbers" / f"{self.notebook}.yml", text)

    def _show_text(self, text: str) -> None:
        display(Markdown(escape_markdown(text)))

    def _show_table(self, text: pd.DataFrame) -> None:
        display(Markdown(markdown_table(text)))

    def _show_png(self, name: str, png: bytes) -> None:
        display(Image(png, width=round(WIDTH_INCHES * _SCREEN_DPI)))

    def _titled(self, table: pd.DataFrame) -> pd.DataFrame:
        named = [column for column in ("model", "other") if column in table]
        return table.assign(**{c: [self.titles.get(m, m) for m in table[c]] for c in named})

    def _refuse_another_study(self) -> None:
        for path in sorted((self.folder / "reports").glob("0[0-9]_*.json")):
            other = json.loads(read_text(path)).get("study", self.study)
            if other != self.study and path.stem != self.notebook:
                raise InputError(
                    f"{self.folder} holds results of the study {other!r}, and this is "
                    f"{self.study!r}. Choose another output_dir."
                )


def _heading(column: str) -> str:
    return column[:1].upper() + column[1:].replace("_", " ")


def _slug(value: object) -> str:
    return re.sub(r"[^a-z0-9]+", "_", str(value).lower()).strip("_")
