"""Any other table, by the names of its columns. Where a name could mean two things, it stops."""

from collections.abc import Mapping
from typing import Any

from bplib.predictions import readers
from bplib.records import read_options, read_p_yes

NAMES_FOR = {
    "response": (
        *("raw_answer", "response", "prediction", "pred", "output", "model_answer", "model_output"),
        *("model_response", "predicted", "predicted_answer", "pred_answer", "generated_text"),
        *("generation", "completion", "reply"),
    ),
    "label": (
        *("label", "gt", "ground_truth", "gt_answer", "gt_ans", "gt_label", "gold", "target"),
        *("truth", "true_label", "correct_answer", "expected"),
    ),
    "question": ("question", "prompt", "query", "input"),
    "image": (
        *("image", "image_path", "image_name", "image_file", "img", "img_path", "file_name"),
        *("image_source", "image_id", "img_id"),
    ),
    "question_id": ("question_id", "qid", "id", "index", "idx"),
    "split": ("split", "category", "subset", "listed_under"),
    "model": ("model", "model_id", "model_name"),
    "options": ("options", "choices"),
    "p_yes": ("p_yes",),
}
COLUMNS = (
    *(name for names in NAMES_FOR.values() for name in names),
    "answer",
    "text",
    *readers.LETTERS,
)


def find_roles(row: Mapping[str, Any], chosen: Mapping[str, str]) -> dict[str, str]:
    """Which column plays which role. `chosen` is what the user said."""
    for column in chosen.values():
        if column not in row:
            raise ValueError(f"there is no column {column!r}, only {list(row)}")
    roles = dict(chosen)
    free = [column for column in row if column not in chosen.values()]
    for role, names in NAMES_FOR.items():
        found = [name for name in names if name in free]
        if role in roles or not found:
            continue
        if len(found) > 1 and role in ("response", "label") and found[0] != "raw_answer":
            raise ValueError(f"{found} could each be the {role}; choose with --column {role}=NAME")
        roles[role] = found[0]

    # `text` and `answer` mean different things in different tools, so they fill what is left.
    if "text" in free and "question" not in roles:
        roles["question"] = "text"
    elif "text" in free and "response" not in roles:
        roles["response"] = "text"
    if "answer" in free and "response" in roles:
        roles.setdefault("label", "answer")
    elif "answer" in free and ("label" in roles or not {"index", "a"} & row.keys()):
        roles["response"] = "answer"

    if "response" not in roles:
        raise ValueError(
            f"none of the columns {list(row)} holds a model's response. If this is not a file of "
            "questions, name the column with --column response=NAME"
        )
    if not roles.keys() & {"question", "label"}:
        raise ValueError(
            f"the columns {list(row)} give neither the label nor the question, and an id alone "
            "does not say which question was asked. Name one with --column ROLE=NAME"
        )
    return roles


def read(row: dict[str, Any], roles: Mapping[str, str]) -> readers.Response:
    def filled(role: str) -> str | None:
        return readers.text_in(row, roles.get(role), required=role in roles)

    return readers.Response(
        readers.response_in(row, roles["response"]),
        filled("question"),
        filled("image"),
        filled("label"),
        readers.id_in(row, roles.get("question_id")),
        splits=readers.splits_in(readers.text_in(row, roles.get("split"))),
        options=read_options(row.get(roles.get("options", ""))) or _lettered(row),
        model=readers.text_in(row, roles.get("model")),
        p_yes=read_p_yes(row.get(roles.get("p_yes", ""))),
        extra={name: row[name] for name in _CATEGORIES if isinstance(row.get(name), str)},
    )


def _lettered(row: dict[str, Any]) -> dict[str, str] | None:
    return readers.lettered_options(row) if "a" in row and "b" in row else None


_CATEGORIES = ("category", "question_type", "attribute_type", "negative_type")
