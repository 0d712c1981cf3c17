"""Other tools' formats: how to tell each from its first row, and how to read a row."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bplib.benchmarks.dashb import DASHB_QUESTION
from bplib.benchmarks.pope import SPLITS

Cells = dict[str, Any]

LETTERS = tuple("abcdefghij")
_IDS_PER_SPLIT = 10_000_000
_SPLIT_AT = {1: "random", 2: "popular"}
_OPTION_ON_A_LINE = re.compile(r"^\(?([A-J])[.):] +(.+)$", re.M)
_OPTION_IN_A_LIST = re.compile(r"(?:Options:|,) ([A-J]): ((?:(?!, [A-J]: ).)+)")


@dataclass(slots=True)
class Response:
    """A row of another tool's file: a response, and as much as the file says about its question.

    `position` orders a file that is not in order. `splits` are the POPE splits that it names.
    """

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
    p_options: dict[str, float] | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reader:
    """`benchmark` is set where the format is one benchmark's own."""

    name: str
    read: Callable[[Cells], Response]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    unless: Callable[[Cells], bool] = lambda _: False
    benchmark: str | None = None

    def matches(self, row: Cells) -> bool:
        return row.keys() >= set(self.required) and not self.unless(row)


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


def _lmms_eval(row: Cells) -> Response:
    """Sample logs: with `doc` (before 0.4), without it, and with plain responses (0.7)."""
    doc, scored = _object_in(row, "doc"), _object_in(row, "pope_accuracy")
    prompt = text_in(row, "input") or text_in(doc, "question") or _first_argument(row)
    if not prompt:
        raise ValueError("the row has no question: neither 'input' nor 'doc' holds one")
    media, position = row.get("input_media"), id_in(row, "doc_id")
    image = media[0] if isinstance(media, list) and media and isinstance(media[0], str) else None
    options = dict(_OPTION_ON_A_LINE.findall(prompt)) or dict(_OPTION_IN_A_LIST.findall(prompt))
    return Response(
        response_in(row, "filtered_resps" if "filtered_resps" in row else "resps"),
        prompt,
        image or text_in(doc, "image_source"),
        text_in(row, "target", required=True),
        id_in(doc if "question_id" in doc else scored, "question_id"),
        position if isinstance(position, int) else None,
        splits_in(doc.get("category")),
        options if len(options) > 1 else None,
    )


def _object_in(row: Cells, name: str) -> Cells:
    return row[name] if isinstance(row.get(name), dict) else {}


def _first_argument(row: Cells) -> str | None:
    value = row.get("arguments")
    while isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, str) else None


def _vlmevalkit(row: Cells) -> Response:
    """`answer` is the label, and POPE's `category` lists the row's splits."""
    index, options = id_in(row, "index"), lettered_options(row)
    return Response(
        response_in(row, "prediction"),
        text_in(row, "question", required=True),
        label=text_in(row, "answer", required=True),
        question_id=index,
        position=index if isinstance(index, int) else None,
        splits=() if options else splits_in(row.get("category")),
        options=options,
        extra={name: text_in(row, name) for name in ("category", "l2_category") if name in row},
    )


def _dashb(row: Cells) -> Response:
    """An `img_id` names an image only together with its object."""
    name = text_in(row, "object_name", required=True)
    return Response(
        response_in(row, "response"),
        DASHB_QUESTION.format(name),
        f"{name}/{text_in(row, 'img_id', required=True)}",
        text_in(row, "gt", required=True),
        id_in(row, "question_id"),
    )


def _repope(row: Cells) -> Response:
    """Rows under split and id, with the question under `text`."""
    return Response(
        response_in(row, "response"),
        text_in(row, "text", required=True),
        text_in(row, "image"),
        text_in(row, "label", required=True),
        id_in(row, "question_id"),
        splits=splits_in(row.get("listed_under")) or splits_in(row.get("dataset")),
    )


def _llava(row: Cells) -> Response:
    """No image and no label, and the split is coded in the id."""
    response = Response(
        response_in(row, "text"),
        text_in(row, "prompt", required=True),
        question_id=id_in(row, "question_id"),
        model=text_in(row, "model_id"),
    )
    # Ids from 1 are adversarial in LLaVA's own question file, but any split in a fork's.
    if isinstance(number := response.question_id, int) and number // _IDS_PER_SPLIT in _SPLIT_AT:
        response.splits = (_SPLIT_AT[number // _IDS_PER_SPLIT],)
        response.question_id = number % _IDS_PER_SPLIT
    return response


def _vcd(row: Cells) -> Response:
    return replace(_llava(row), image=text_in(row, "image", required=True))


def _pope(row: Cells) -> Response:
    return Response(response_in(row, "answer"), text_in(row, "question", required=True))


_LLAVA = ("question_id", "prompt", "text")
READERS = (
    Reader(
        "lmms-eval",
        _lmms_eval,
        ("doc_id", "target"),
        ("doc", "input", "filtered_resps", "resps", "input_media"),
        unless=lambda row: not {"filtered_resps", "resps"} & row.keys(),
    ),
    Reader(
        "VLMEvalKit",
        _vlmevalkit,
        ("index", "question", "answer", "prediction"),
        ("category", "l2_category", *LETTERS),
        # Its sheets never have `image`; a file that does is home-made, and names real images.
        unless=lambda row: "image" in row,
    ),
    Reader("DASH-B", _dashb, ("img_id", "object_name", "gt", "response"), benchmark="dashb"),
    Reader("RePOPE", _repope, ("question_id", "text", "label", "dataset", "response")),
    Reader("VCD", _vcd, (*_LLAVA, "image"), unless=lambda row: "label" in row),
    Reader("LLaVA", _llava, _LLAVA, ("model_id",), unless=lambda row: "label" in row),
    Reader("POPE", _pope, ("question", "answer"), unless=lambda row: len(row) > 2),
)
