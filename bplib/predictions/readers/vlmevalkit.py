"""VLMEvalKit's sheets. `answer` is the label, and POPE's `category` lists the row's splits."""

from typing import Any

from bplib.predictions.response import (
    LETTERS,
    Response,
    id_in,
    lettered_options,
    response_in,
    splits_in,
    text_in,
)

NAME = "VLMEvalKit"
COLUMNS = ("index", "question", "answer", "prediction", "category", "l2_category", *LETTERS)


def matches(row: dict[str, Any]) -> bool:
    # Its sheets never have `image`; a file that does is home-made, and names real images.
    return {"index", "question", "answer", "prediction"} <= row.keys() and "image" not in row


def read(row: dict[str, Any]) -> Response:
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
