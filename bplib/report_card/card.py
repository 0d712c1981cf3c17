"""A page that also collects what it shows, to write it out as one HTML file."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import bplib
from bplib.files import write_text
from bplib.formatting import printable
from bplib.paper.page import Page
from bplib.predictions.naming import safe_name


class Card(Page):
    def __init__(
        self, model: str, study: str, output_dir: str | Path, titles: Mapping[str, str]
    ) -> None:
        super().__init__("07_report_card", study, output_dir, titles)
        self.title = self.titles[model]
        self._file_name = f"report_card_{safe_name(model)}.html"
        self._blocks: list[dict[str, Any]] = []
        self._missing: list[dict[str, str]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def missing(self, part: str, command: str) -> None:
        """Name a part that the files do not allow, and the command that would supply it."""
        self._missing.append({"part": part, "command": command})
        super()._show_text(f"Not measured: {part}. To add it: {command}")

    def gallery(self, pictures: list[tuple[bytes, str]]) -> None:
        """JPEGs with captions. They go on the card only: photographs have their own licences."""
        shown = [{"data": _base64(jpeg), "caption": caption} for jpeg, caption in pictures]
        self._blocks.append({"kind": "gallery", "pictures": shown})

    def save(self) -> None:
        self.keep("missing", self._missing)
        super().save()
        source = files("bplib.report_card").joinpath("card.html").read_text("utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        html = template.render(card=self, blocks=self._blocks, missing=self._missing, bplib=bplib)
        write_text(self.folder / self._file_name, html + "\n")
        super()._show_text(f"The card is {self._file_name}, in the output folder.")

    def _show_text(self, text: str) -> None:
        super()._show_text(text)
        self._blocks.append({"kind": "text", "text": printable(text)})

    def _show_table(self, text: pd.DataFrame) -> None:
        super()._show_table(text)
        rows = text.map(printable).to_numpy().tolist()
        self._blocks.append({"kind": "table", "headings": list(text.columns), "rows": rows})

    def _show_png(self, name: str, png: bytes) -> None:
        super()._show_png(name, png)
        alt = f"Chart: {name.replace('_', ' ')}"
        self._blocks.append({"kind": "figure", "data": _base64(png), "alt": alt})


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")
