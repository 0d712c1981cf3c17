"""When a reply has said enough, and how sure it was. Every engine uses these same rules."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bplib.models.base import Query
from bplib.parsing import UNKNOWN, parse_choice, parse_yes_no

_SENTENCE_END = re.compile(r"[.!\n。！][\s*\"')]*\Z")
_LEAD_IN = re.compile(r"\W*(?:(?:the )?(?:correct )?(?:answer|option)(?: is)?\W*)?", re.I)


@dataclass(frozen=True, slots=True)
class Step:
    """A generated token, and the log-probability that each choice had in its place."""

    token: str
    log_probabilities: Mapping[str, float]


def read_answer(text: str, question: str, options: Mapping[str, str] | None) -> str:
    return parse_choice(text, options) if options else parse_yes_no(text, question)


def is_settled(text: str, query: Query) -> bool:
    """Whether a sentence has ended with a readable answer. "No" may still become "Nobody"."""
    if not _SENTENCE_END.search(text):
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
