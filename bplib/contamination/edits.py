"""Step 1 of a perturbation: choose the answer that the new picture must have."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from bplib.errors import InputError
from bplib.records import Question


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
