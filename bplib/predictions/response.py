"""A row of another tool's file: a response, and as much as the file says about its question."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bplib.datasets.names import SPLITS


@dataclass(slots=True)
class Response:
    """`position` orders a file that is not in order. `splits` are the POPE splits it names."""

    text: str
    question: str | None = None
    image: str | None = None
    label: str | None = None
    question_id: int | str | None = None
    position: int | None = None
    splits: tuple[str, ...] = ()
    options: dict[str, str] | None = None
    model: str | None = None
    p_yes: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)


def response_in(row: Mapping[str, Any], name: str) -> str:
    """Null is an empty response, which reads as unknown. A missing field is an error."""
    if name not in row:
        raise ValueError(f"the field {name!r}, with the model's response, is missing")
    value = row[name]
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        raise ValueError(f"{name!r} must be one response as text, not {value!r}")
    return "" if value is None else str(value)


def text_in(row: Mapping[str, Any], name: str | None, required: bool = False) -> str | None:
    value = row.get(name) if name else None
    if isinstance(value, list | dict):
        raise ValueError(f"{name!r} must be text, not {value!r}")
    text = "" if value is None else str(value).strip()
    if required and not text:
        raise ValueError(f"the field {name!r} is missing or empty")
    return text or None


def id_in(row: Mapping[str, Any], name: str | None) -> int | str | None:
    """The same for 7, "7" and 7.0."""
    text = text_in(row, name)
    number = re.fullmatch(r"([0-9]{1,18})(?:\.0+)?", text or "")
    return int(number[1]) if number else text


def splits_in(text: object) -> tuple[str, ...]:
    words = re.findall(r"[a-z]+", str(text).lower())
    short = {"adv": "adversarial", "pop": "popular"}
    return tuple(split for split in SPLITS if split in (short.get(word, word) for word in words))


def lettered_options(row: Mapping[str, Any]) -> dict[str, str] | None:
    """The columns A, B, … that are not empty. "None" and "nan" are options like any other."""
    options = {key.upper(): text_in(row, key) for key in LETTERS if key in row}
    return {letter: text for letter, text in options.items() if text} or None


LETTERS = tuple("abcdefghij")
