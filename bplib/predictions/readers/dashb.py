"""DASH-B's answers. An `img_id` names an image only together with its object."""

from typing import Any

from bplib.datasets.benchmarks import DASHB_QUESTION
from bplib.predictions.response import Response, id_in, response_in, text_in

NAME = "DASH-B"
COLUMNS = ("img_id", "object_name", "gt", "response", "question_id")


def matches(row: dict[str, Any]) -> bool:
    return {"img_id", "object_name", "gt", "response"} <= row.keys()


def read(row: dict[str, Any]) -> Response:
    name = text_in(row, "object_name", required=True)
    return Response(
        response_in(row, "response"),
        DASHB_QUESTION.format(name),
        f"{name}/{text_in(row, 'img_id', required=True)}",
        text_in(row, "gt", required=True),
        id_in(row, "question_id"),
    )
