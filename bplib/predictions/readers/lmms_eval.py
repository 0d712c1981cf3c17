"""lmms-eval's sample logs: with `doc` (before 0.4), without it, and with plain responses (0.7)."""

import re
from typing import Any

from bplib.predictions.response import Response, id_in, response_in, splits_in, text_in

NAME = "lmms-eval"
COLUMNS = ("doc_id", "doc", "target", "input", "filtered_resps", "resps", "input_media")
_OPTION_ON_A_LINE = re.compile(r"^\(?([A-J])[.):] +(.+)$", re.M)
_OPTION_IN_A_LIST = re.compile(r"(?:Options:|,) ([A-J]): ((?:(?!, [A-J]: ).)+)")


def matches(row: dict[str, Any]) -> bool:
    return {"doc_id", "target"} <= row.keys() and bool({"filtered_resps", "resps"} & row.keys())


def read(row: dict[str, Any]) -> Response:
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


def _object_in(row: dict[str, Any], name: str) -> dict[str, Any]:
    return row[name] if isinstance(row.get(name), dict) else {}


def _first_argument(row: dict[str, Any]) -> str | None:
    value = row.get("arguments")
    while isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, str) else None
