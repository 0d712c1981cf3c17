"""Which questions to ask, and in what batches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bplib.benchmarks.question_sets import QuestionSet
from bplib.datasets.images import image_digest
from bplib.files import digest
from bplib.inference.prompts import build_prompt
from bplib.models.base import Query

# Attention within a pass is quadratic, and a blind run asks everything of one image.
MAX_QUESTIONS_A_LOOK = 64


@dataclass(frozen=True)
class Look:
    """Questions about one image. The path is None in a blind run."""

    path: Path | None
    queries: Sequence[Query]


@dataclass(frozen=True)
class Plan:
    """`keys` holds, for each benchmark's rows, the key of the query that answers it."""

    looks: list[Look]
    keys: dict[str, list[str]]


def prompt_of(benchmark: QuestionSet, chosen: str) -> str:
    return benchmark.scorer.prompt if chosen == "default" else chosen


def make_plan(
    benchmarks: Sequence[QuestionSet], prompt: str, blind: bool, deduplicate: bool
) -> Plan:
    content_of = cache(image_digest)
    paths: dict[str | None, Path | None] = {}
    queries: dict[str | None, dict[str, Query]] = {}
    keys: dict[str, list[str]] = {}
    times_asked: Counter[str] = Counter()
    for benchmark in benchmarks:
        keys[benchmark.name] = []
        for question in benchmark.questions:
            path = None if blind else benchmark.image_path(question)
            content = content_of(path) if path else None
            text = build_prompt(question, prompt_of(benchmark, prompt))
            free_text = benchmark.scorer.free_text
            key = digest(
                [content, text, question.question, question.options, *["free"] * free_text]
            )
            if not deduplicate:
                times_asked[key] += 1
                key = f"{key}-{times_asked[key]}"
            paths.setdefault(content, path)
            query = Query(key, text, question.question, question.options, free_text)
            queries.setdefault(content, {}).setdefault(key, query)
            keys[benchmark.name].append(key)

    looks = []
    for content, of_image in queries.items():
        # Sorted, so that the order of the rows cannot change even the rounding within an image.
        ordered = sorted(of_image.values(), key=lambda query: (query.prompt, query.key))
        for start in range(0, len(ordered), MAX_QUESTIONS_A_LOOK):
            looks.append(Look(paths[content], ordered[start : start + MAX_QUESTIONS_A_LOOK]))
    return Plan(looks, keys)


def batches_of(looks: Sequence[Look], batch_size: int) -> list[list[Look]]:
    """Take whole images together until they have `batch_size` questions."""
    batches: list[list[Look]] = []
    for look in looks:
        if not batches or sum(len(other.queries) for other in batches[-1]) >= batch_size:
            batches.append([])
        batches[-1].append(look)
    return batches
