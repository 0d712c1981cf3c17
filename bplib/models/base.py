"""What every back end takes and gives, and their one rule for when a reply has said enough."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from PIL.Image import Image

from bplib.parsing import UNKNOWN, read_answer
from bplib.parsing.text import THINKING_ALOUD, reply_of

_SENTENCE_END = re.compile(r"[.!\n。！][\s*\"')]*\Z")
_LEAD_IN = re.compile(r"\W*(?:(?:the )?(?:correct )?(?:answer|option)(?: is)?\W*)?", re.I)


@dataclass(frozen=True, slots=True)
class Query:
    """`prompt` is what the model reads. The question and options tell when it has answered."""

    key: str
    prompt: str
    question: str
    options: Mapping[str, str] | None = None
    free_text: bool = False

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.options or ("yes", "no"))


@dataclass(frozen=True, slots=True)
class Answer:
    """`probabilities` covers the query's choices and sums to 1, where the back end has them."""

    text: str
    probabilities: dict[str, float] | None


@dataclass(frozen=True)
class View:
    """One image with its queries. `inputs` is what the back end made of the image."""

    image: Image
    queries: Sequence[Query]
    inputs: Any = None


class Model(Protocol):
    name: str
    # Images are taken together until they have this many questions.
    batch_size: int

    @property
    def engine(self) -> str:
        """shared, plain, or deduplicated: a call for each distinct question."""

    @property
    def provenance(self) -> dict[str, Any]:
        """Everything about the model that can change an answer. Loads no weights."""

    def check(self, prompt: str) -> None:
        """Raise InputError for a prompt that the model would not read as it is written."""

    def load(self) -> None:
        """Get ready to answer, or raise an error that says what to do."""

    def prepare(self, image: Image, queries: Sequence[Query]) -> View:
        """The work that needs no weights, which another thread can do ahead."""

    def answer(self, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
        """Yield answers by their query's key, as they arrive."""

    def generate(
        self,
        prompt: str,
        images: Sequence[Image] = (),
        *,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> str:
        """Free text about the images. Greedy at temperature 0."""


@dataclass(frozen=True, slots=True)
class Step:
    """A generated token, and the log-probability that each choice had in its place."""

    token: str
    log_probabilities: Mapping[str, float]


def is_settled(text: str, query: Query) -> bool:
    """Whether a sentence has ended with a readable answer. "No" may still become "Nobody"."""
    if query.free_text or not _SENTENCE_END.search(text):
        return False
    if THINKING_ALOUD.search(reply_of(text)) and not re.search(r"\banswer(?: is|:)", text, re.I):
        return False
    return read_answer(text, query.question, query.options) != UNKNOWN


def spellings(choice: str) -> set[str]:
    # A lower-case "a" is an article, so letters keep their case.
    return {choice, choice.title(), choice.upper()} if choice in ("yes", "no") else {choice}


def choice_probabilities(steps: Sequence[Step], query: Query) -> dict[str, float] | None:
    """The choices' shares at the token that gives the verdict ("Answer: B"), else the first."""
    if not steps:
        return None
    scores = _verdict_step(steps, query).log_probabilities
    best = max(scores.values(), default=-math.inf)
    if not math.isfinite(best):
        return None
    weights = {choice: math.exp(scores.get(choice, -math.inf) - best) for choice in query.choices}
    total = sum(weights.values())
    # Six significant digits, not decimals: a ranking by P(yes) needs the small ones apart.
    return {choice: float(f"{weight / total:.6g}") for choice, weight in weights.items()}


def _verdict_step(steps: Sequence[Step], query: Query) -> Step:
    verdicts = {spelling for choice in query.choices for spelling in spellings(choice)}
    before = ""
    for step in steps:
        if step.token.strip() in verdicts:
            return step if _LEAD_IN.fullmatch(before) else steps[0]
        before += step.token
    return steps[0]
