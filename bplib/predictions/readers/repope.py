"""RePOPE's answers: rows under split and id, with the question under `text` and no image."""

from typing import Any

from bplib.predictions.response import Response, id_in, response_in, splits_in, text_in

NAME = "RePOPE"
COLUMNS = ("question_id", "text", "label", "dataset", "response")


def matches(row: dict[str, Any]) -> bool:
    return set(COLUMNS) <= row.keys()


def read(row: dict[str, Any]) -> Response:
    return Response(
        response_in(row, "response"),
        text_in(row, "text", required=True),
        text_in(row, "image"),
        text_in(row, "label", required=True),
        id_in(row, "question_id"),
        splits=splits_in(row.get("listed_under")) or splits_in(row.get("dataset")),
    )
