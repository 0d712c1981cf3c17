"""Keep or reject each perturbed picture by eye, in JupyterLab."""

import io
from html import escape
from pathlib import Path

import ipywidgets as widgets

from bplib.contamination.perturb.export import state_of
from bplib.contamination.perturb.stages import Edit, Perturbation, answer_text
from bplib.datasets.images import load_image, shrunk
from bplib.errors import InputError

_SHOWN_EDGE = 768


class Review(widgets.VBox):
    """Opens at the first pair without a decision. Each click is on disk before the next pair."""

    def __init__(self, work: Perturbation) -> None:
        self._work = work
        self._edits = [edit for edit in work.edits if work.value("redraw", edit)]
        if not self._edits:
            raise InputError(f"{work.folder} has no redrawn picture to review yet.")
        self._decided = {n for n, edit in enumerate(self._edits) if work.value("review", edit)}
        self.position = self._next_undecided(0)

        self.heading, self.notes = widgets.HTML(), widgets.HTML()
        self.answers = [widgets.HTML(), widgets.HTML()]
        whole = {"max_width": "100%", "object_fit": "contain"}
        self.pictures = [widgets.Image(format="png", layout=whole) for _ in self.answers]
        self.back, self.skip = (widgets.Button(description=text) for text in ("Back", "Next"))
        self.keep = widgets.Button(description="Keep", button_style="success")
        self.reject = widgets.Button(description="Reject", button_style="danger")
        self.back.on_click(lambda _: self._show(self.position - 1))
        self.skip.on_click(lambda _: self._show(self.position + 1))
        self.keep.on_click(lambda _: self._decide(True))
        self.reject.on_click(lambda _: self._decide(False))
        sides = zip(self.answers, self.pictures, strict=True)
        # The buttons come first, so that they stay put while the pictures change size.
        buttons = widgets.HBox([self.back, self.keep, self.reject, self.skip])
        pair = widgets.HBox([widgets.VBox(side, layout={"width": "50%"}) for side in sides])
        super().__init__([buttons, self.heading, pair, self.notes])
        self._show(self.position)

    def _decide(self, keep: bool) -> None:
        self._work.save("review", self._edits[self.position], {}, value={"keep": keep})
        self._decided.add(self.position)
        self._show(self._next_undecided(self.position))

    def _next_undecided(self, start: int) -> int:
        order = [*range(start, len(self._edits)), *range(start)]
        return next((number for number in order if number not in self._decided), start)

    def _show(self, position: int) -> None:
        self.position = position % len(self._edits)
        work, edit = self._work, self._edits[self.position]
        question = edit.question
        options = "; ".join(f"{key}. {text}" for key, text in (question.options or {}).items())
        self.heading.value = (
            f"Pair {self.position + 1} of {len(self._edits)} (id {_text(question.question_id)}), "
            f"now {state_of(work, edit)}. {len(self._decided)} reviewed.<br>"
            f"<b>{_text(question.question)}</b><br>{_text(options)}"
        )
        twin = work.image_dir / work.value("redraw", edit)
        sides = (("Original", question.label, edit.source), ("Perturbed", edit.new_label, twin))
        for side, (title, label, path) in enumerate(sides):
            self.answers[side].value = f"{title}: <b>{_text(answer_text(question, label))}</b>"
            self.pictures[side].value = _png(path)
        self.notes.value = self._notes(edit)

    def _notes(self, edit: Edit) -> str:
        judged = self._work.value("judge", edit) or {}
        notes = {"Judge": judged.get("reply"), "Caption": self._work.value("caption", edit)}
        return "".join(
            f"<p><b>{name}:</b> {_text(text)}</p>" for name, text in notes.items() if text
        )


def _text(value: object) -> str:
    return escape(str(value)).replace("\n", "<br>")


def _png(path: Path) -> bytes:
    shrunk(load_image(path), _SHOWN_EDGE).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
