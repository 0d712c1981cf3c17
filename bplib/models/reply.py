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
        self._guess: list[int] = []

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

    def next_input(self) -> list[int]:
        """The last token, then a guess at the ones after it, which the same pass can check."""
        self._guess = self.guess()[: min(_LONGEST_GUESS, self._limit - len(self.tokens) - 1)]
        return [self.tokens[-1], *self._guess]

    def follow(self, logits: torch.Tensor) -> int:
        """Extend by the logits after each input token, while the guess is what the model chose.

        Returns the index of the last input token that belongs to the reply.
        """
        for index, scores in enumerate(logits):
            self.extend(scores)
            if self.finished or self._guess[index : index + 1] != self.tokens[-1:]:
                break
        return index

    def guess(self) -> list[int]:
        """Long replies tend to restate the question: "Yes, there is a dog in the image."

        A wrong guess costs a few tokens of work, and never changes the reply.
        """
        words = self.query.question.partition("?")[0].split()
        if self.query.options or len(self.tokens) < 2 or len(words) < 3:
            return []
        statement = self._formatter.encode(
            f", {words[1]} {words[0].lower()} {' '.join(words[2:])}."
        )
        return (
            statement[statement.index(last) + 1 :] if (last := self.tokens[-1]) in statement else []
        )

    def answer(self) -> Answer:
        text = self._formatter.decode(self.tokens).strip()
        return Answer(text, choice_probabilities(self._steps, self.query))
