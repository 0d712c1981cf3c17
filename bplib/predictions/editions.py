"""The question sets that a file's rows can be joined to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from bplib.datasets.benchmarks import first_edition_questions, official_questions
from bplib.datasets.names import POPE
from bplib.parsing.questions import bare_question
from bplib.predictions.response import id_in
from bplib.records import Question

CURRENT_POPE = "POPE of 9,000 questions"
FIRST_POPE = "POPE of 8,910 questions"


@dataclass(frozen=True, eq=False)
class Edition:
    benchmark: str
    title: str | None
    questions: Sequence[Question]

    @cached_property
    def by_item(self) -> dict[tuple[str, str], int]:
        keys = [(image_key(q.image), bare_question(q.question)) for q in self.questions]
        return {key: row for row, key in enumerate(keys)}

    @cached_property
    def by_id(self) -> dict[object, int]:
        return {id_in({"id": q.question_id}, "id"): row for row, q in enumerate(self.questions)}


@lru_cache(maxsize=65536)
def image_key(image: str) -> str:
    """The same for a path, a file name, and COCO's bare number."""
    name = re.sub(r"\.(?:jpe?g|png)$", "", re.split(r"[/\\]", image.lower())[-1])
    return name.removeprefix("coco_val2014_").lstrip("0")


def official_editions(benchmarks: Iterable[str]) -> list[Edition]:
    """Raises UnavailableError if they cannot be downloaded. The current edition comes first."""
    editions = []
    for name in benchmarks:
        title = CURRENT_POPE if name in POPE else None
        editions.append(Edition(name, title, official_questions(name)))
        if name in POPE:
            older = first_edition_questions(name.removeprefix("pope_"))
            editions.append(Edition(name, FIRST_POPE, older))
    return editions
