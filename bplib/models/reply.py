"""Greedy decoding of one answer, the same for both engines."""

import torch

from bplib.models.base import Answer, Query
from bplib.models.text import Formatter
from bplib.models.verdict import Step, choice_probabilities, is_settled

_LONGEST_GUESS = 12


class Reply:
    """A greedy reply that grows by a token at a time."""

    def __init__(self, query: Query, formatter: Formatter, end_tokens: set[int], limit: int):
        self.query = query
        self.tokens: list[int] = []
        self.finished = False
        self._formatter, self._end_tokens, self._limit = formatter, end_tokens, limit
        self._steps: list[Step] = []

    def extend(self, logits: torch.Tensor) -> None:
        """Take the likeliest token of `logits`, shaped [vocabulary]."""
        token = int(logits.argmax())
        if not logits[token].isfinite():
            raise FloatingPointError("the logits are not numbers; try --dtype bfloat16 or float32")
        choices = {choice: self._formatter.choice_tokens(choice) for choice in self.query.choices}
        scores = {}
        if all(choices.values()):
            scores = {c: float(logits[ids].float().logsumexp(0)) for c, ids in choices.items()}
        self._steps.append(Step(self._formatter.piece(token), scores))
        if token in self._end_tokens:
            self.finished = True
            return
        self.tokens.append(token)
        text = self._formatter.decode(self.tokens)
        self.finished = len(self.tokens) >= self._limit or is_settled(text, self.query)

    def guesses(self) -> list[list[int]]:
        """Likely continuations, which the coming pass can check along the way.

        A wrong guess costs a few tokens of work, and never changes the reply.
        """
        if self.query.options:
            return []
        if not self.tokens:
            return [[token] for token in self._formatter.usual_verdicts]
        return [self._rest_of_restatement()[:_LONGEST_GUESS]] if len(self.tokens) > 1 else []

    def _rest_of_restatement(self) -> list[int]:
        """Long replies tend to restate the question: "No, there is no dog in the image." """
        words = self.query.question.partition("?")[0].split()
        if len(words) < 3:
            return []
        verb, subject, *rest = words
        if rest[0] in ("a", "an") and self._steps[0].token.strip().lower() == "no":
            rest[0] = "no"
        statement = self._formatter.encode(f", {subject} {verb.lower()} {' '.join(rest)}.")
        # The token before the last too, in case the model slipped in a word of its own.
        for token in reversed(self.tokens[-2:]):
            if token in statement:
                return statement[statement.index(token) + 1 :]
        return []

    def answer(self) -> Answer:
        text = self._formatter.decode(self.tokens).strip()
        return Answer(text, choice_probabilities(self._steps, self.query))
