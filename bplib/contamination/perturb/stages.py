"""A perturbation in progress: what each stage has made of each question, kept on disk.

Every result is a file of its own, FOLDER/stages/STAGE/KEY.json, written whole or not at all. KEY
is a digest of the stage's input, so a changed picture, answer or caption never reuses a result,
and processes need no locks.
"""

import logging
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm.auto import tqdm

from bplib.benchmarks.question_sets import QuestionSet, select_rows
from bplib.datasets.images import image_digest
from bplib.errors import BplibError, InputError, UnavailableError
from bplib.files import digest, read_json, write_json
from bplib.models.launcher import current_shard
from bplib.records import Question

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# A row's word on whether the twin could as well have been the original.
EXACT_TWIN = "exact_twin"
# The stage whose result each stage works from.
_UPSTREAM = {"caption": None, "redraw": "caption", "judge": "redraw", "review": "redraw"}


@dataclass(frozen=True)
class Edit:
    """A question, the file of its picture, and the label that the new picture must make right."""

    question: Question
    source: Path
    new_label: str
    caption: str = ""


@dataclass(frozen=True)
class Perturber:
    """`redraw` gives an edit's picture, or its file. `settings` is all else that decides it.

    An `exact` perturber is right by construction, so its pictures need no filter. `load` is
    called once before the first picture; if it fails, no item is blamed.
    """

    redraw: Callable[[Edit], Image.Image | Path]
    settings: dict[str, Any]
    exact: bool
    needs_caption: bool = False
    load: Callable[[], object] = lambda: None


def answer_text(question: Question, label: str) -> str:
    return question.options[label] if question.options else label


def plain_option(text: str) -> str:
    """Equal for two options that say the same."""
    return " ".join(text.casefold().split()).rstrip(".")


def draw_new_label(question: Question, seed: int) -> str:
    """Uniform over the other answers. It depends on no other question, so subsets agree."""
    if not question.options:
        return "no" if question.label == "yes" else "yes"
    texts = {key: plain_option(text) for key, text in sorted(question.options.items())}
    # An option that stands twice would leave the new picture with two right letters.
    others = [
        key
        for key, text in texts.items()
        if text and key != question.label and list(texts.values()).count(text) == 1
    ]
    if not others:
        raise InputError("no other option can be the answer: each is empty or stands twice")
    return random.Random(f"new answer {seed} {question.question_id}").choice(others)


class Perturbation:
    """Making one draws the new answers, unless `new_labels` gives them by question id."""

    def __init__(
        self,
        benchmark: QuestionSet,
        folder: Path,
        seed: int = 0,
        new_labels: Mapping[int | str, str] | None = None,
    ) -> None:
        (benchmark,) = select_rows([benchmark], None, skip_missing=False, blind=False)
        self.benchmark, self.folder, self.seed = benchmark, folder, seed
        self.image_dir = folder / "images"
        self.edits: list[Edit] = []
        # Questions that can have no other answer, with the cause.
        self.skipped: dict[int | str, str] = {}
        self._content_of = cache(image_digest)
        for question in benchmark.questions:
            name = question.question_id
            try:
                label = new_labels[name] if new_labels else draw_new_label(question, seed)
                self.edits.append(Edit(question, benchmark.image_path(question), label))
            except InputError as error:
                self.skipped[name] = str(error)

    def record(self, stage: str, edit: Edit) -> dict[str, Any]:
        """`settings`, with a `value` or an `error`; empty if the stage has not got to the edit."""
        path = self._path(stage, edit)
        try:
            record = read_json(path)
        except InputError:
            return {}  # One that a power cut damaged is made again.
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(f"{path}: this bplib reads format version {FORMAT_VERSION} only.")
        if stage == "redraw" and "value" in record:
            return record if (self.image_dir / record["value"]).is_file() else {}
        return record

    def value(self, stage: str, edit: Edit) -> Any:
        return self.record(stage, edit).get("value")

    def save(self, stage: str, edit: Edit, settings: Mapping[str, Any], **outcome: Any) -> None:
        record = {"format_version": FORMAT_VERSION, "question_id": edit.question.question_id}
        write_json(self._path(stage, edit), record | outcome | {"settings": settings})

    def run(
        self,
        stage: str,
        work: Callable[[Edit], Any],
        settings: Mapping[str, Any],
        load: Callable[[], object],
        needs: str | None = None,
    ) -> None:
        """Do this process's edits that are not done, failed before, or had other settings.

        An edit waits until the stage `needs` has a value for it. Processes share the edits by
        picture, in the same way in every stage, so none ever waits for another.
        """
        shard = current_shard()
        own = set(shard.of(sorted({edit.source for edit in self.edits})))
        ready = [e for e in self.edits if e.source in own and (not needs or self.value(needs, e))]

        def is_done(edit: Edit) -> bool:
            record = self.record(stage, edit)
            return "value" in record and digest(record["settings"]) == digest(settings)

        # Rows that ask the same of one picture have one file, and are done once.
        todo = list({self._path(stage, e): e for e in ready if not is_done(e)}.values())
        log.info("%s: %d of %d to do.", stage, len(todo), len(ready))
        if not todo:
            return
        if redone := sum("value" in self.record(stage, edit) for edit in todo):
            log.warning("%s: %d results had other settings, and are made again.", stage, redone)
        load()
        for edit in tqdm(todo, stage, disable=None if shard.index == 0 else True):
            try:
                outcome = {"value": work(replace(edit, caption=self.value("caption", edit) or ""))}
            except UnavailableError:
                raise  # It would fail every other edit too.
            except Exception as error:
                known = isinstance(error, BplibError)
                outcome = {"error": str(error) if known else f"{type(error).__name__}: {error}"}
                log.error("%s of %r: %s", stage, edit.question.question_id, outcome["error"])
            self.save(stage, edit, settings, **outcome)

    def _path(self, stage: str, edit: Edit) -> Path:
        question, upstream = edit.question, _UPSTREAM[stage]
        asked = [question.question, question.options, question.label, edit.new_label]
        source = [self._content_of(edit.source), upstream and self.value(upstream, edit)]
        return self.folder / "stages" / stage / f"{digest([*asked, *source])}.json"
