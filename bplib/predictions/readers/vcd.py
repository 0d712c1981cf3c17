"""VCD's answers: LLaVA's fields and the image, one file for each split."""

from typing import Any

from bplib.predictions.readers import llava
from bplib.predictions.response import Response, text_in

NAME = "VCD"
COLUMNS = (*llava.COLUMNS, "image")


def matches(row: dict[str, Any]) -> bool:
    return llava.matches(row) and "image" in row


def read(row: dict[str, Any]) -> Response:
    response = llava.read(row)
    response.image = text_in(row, "image", required=True)
    return response
