"""POPE's own answer format: only the question, and the response under `answer`."""

from typing import Any

from bplib.predictions.response import Response, response_in, text_in

NAME = "POPE"
COLUMNS = ("question", "answer")


def matches(row: dict[str, Any]) -> bool:
    return row.keys() == set(COLUMNS)


def read(row: dict[str, Any]) -> Response:
    return Response(response_in(row, "answer"), text_in(row, "question", required=True))
