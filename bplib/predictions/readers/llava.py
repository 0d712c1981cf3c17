"""LLaVA's answers: no image and no label, and the split is coded in the id."""

from typing import Any

from bplib.predictions.response import Response, id_in, response_in, text_in

NAME = "LLaVA"
COLUMNS = ("question_id", "prompt", "text", "model_id")
_IDS_PER_SPLIT = 10_000_000
_SPLIT_AT = {1: "random", 2: "popular"}


def matches(row: dict[str, Any]) -> bool:
    return {"question_id", "prompt", "text"} <= row.keys() and "label" not in row


def read(row: dict[str, Any]) -> Response:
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
