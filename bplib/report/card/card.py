"""A page that also collects what it shows, to write it out as one HTML file."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import bplib
from bplib.errors import printable
from bplib.files import write_text
from bplib.paths import safe_name
from bplib.report.page import Page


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
        self._remark(f"Not measured: {part}. To add it: {command}")

    def gallery(self, pictures: list[tuple[bytes, str]]) -> None:
        """JPEGs with captions. They go on the card only: photographs have their own licences."""
        shown = [{"data": _base64(jpeg), "caption": caption} for jpeg, caption in pictures]
        self._blocks.append({"kind": "gallery", "pictures": shown})

    def draw(self, name: str, *arguments: Any, **options: Any) -> Any:
        self._blocks.append({"kind": "figure", "name": name})
        return super().draw(name, *arguments, **options)

    def save(self) -> None:
        self.keep("missing", self._missing)
        super().save()
        source = files(__package__).joinpath("card.html").read_text("utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        pngs = {name: _base64(png) for name, png in self._pngs.items() if png}
        html = template.render(
            card=self, blocks=self._blocks, pngs=pngs, missing=self._missing, bplib=bplib
        )
        write_text(self.folder / self._file_name, html + "\n")
        self._remark(f"The card is {self._file_name}, in the output folder.")

    def _show_text(self, text: str) -> None:
        super()._show_text(text)
        self._blocks.append({"kind": "text", "text": printable(text)})

    def _show_table(self, text: pd.DataFrame) -> None:
        super()._show_table(text)
        rows = text.map(printable).to_numpy().tolist()
        self._blocks.append({"kind": "table", "headings": list(text.columns), "rows": rows})


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")
