"""The records that are stored: a question, a prediction and a run's manifest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

MANIFEST_VERSION = 1

_QUESTION_FIELDS = ("question_id", "image", "question", "label", "options")
_ANSWER_FIELDS = ("raw_answer", "answer", "p_yes", "p_options", "correct", "latency_ms")
_NOT_EXTRA = frozenset(_QUESTION_FIELDS + _ANSWER_FIELDS)
_YES_NO_LABELS = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}


@dataclass(frozen=True, slots=True)
class Question:
    """One benchmark row. `label` is "yes" or "no", or a key of `options`."""

    question_id: int | str
    image: str
    question: str
    label: str
    options: dict[str, str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Question":
        """Raises ValueError with the cause; the reader adds the file and line."""
        question_id = _required(row, "question_id")
        if isinstance(question_id, bool) or not isinstance(question_id, int | str):
            raise ValueError(f"'question_id' must be text or a whole number, not {question_id!r}")
        options = _options(row.get("options"))
        return cls(
            question_id,
            _filled_text(row, "image"),
            _filled_text(row, "question"),
            _label(_required(row, "label"), options),
            options,
            {name: value for name, value in row.items() if name not in _NOT_EXTRA},
        )

    def to_row(self) -> dict[str, Any]:
        row = {name: getattr(self, name) for name in _QUESTION_FIELDS}
        if self.options is None:
            del row["options"]
        return row | self.extra


@dataclass(frozen=True, slots=True)
class Prediction:
    """A model's response. `answer` is as it was stored; scoring parses `raw_answer` again."""

    question: Question
    raw_answer: str
    answer: str | None = None
    p_yes: float | None = None
    p_options: dict[str, float] | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Prediction":
        question = Question.from_row(row)
        raw_answer = _required(row, "raw_answer")
        if not isinstance(raw_answer, str):
            raise ValueError(f"'raw_answer' must be text, not {raw_answer!r}")
        answer, p_yes, p_options = row.get("answer"), row.get("p_yes"), row.get("p_options")
        if p_yes is not None and not _is_probability(p_yes):
            raise ValueError(f"'p_yes' must be a number from 0 to 1, not {p_yes!r}")
        if p_options is not None and not (
            isinstance(p_options, dict) and all(map(_is_probability, p_options.values()))
        ):
            raise ValueError("'p_options' must map each letter to a number from 0 to 1")
        return cls(question, raw_answer, None if answer is None else str(answer), p_yes, p_options)

    def to_row(self) -> dict[str, Any]:
        row = self.question.to_row() | {"raw_answer": self.raw_answer, "answer": self.answer}
        if self.question.options is None:
            return row | {"p_yes": self.p_yes}
        return row | {"p_options": self.p_options}


@dataclass(frozen=True)
class Manifest:
    """What made a run, stored beside its predictions.

    `n_expected` is the size of the whole benchmark and `n_rows` that of the file. `provenance`
    holds the checkpoint revision, prompt, dtype, image settings, device and library versions.
    """

    model: str
    benchmark: str
    n_rows: int
    n_expected: int
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def partial(self) -> bool:
        return self.n_rows < self.n_expected

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Manifest":
        version = _required(row, "format_version")
        if version != MANIFEST_VERSION:
            raise ValueError(
                f"format version {version!r} is not known to this bplib, which reads version "
                f"{MANIFEST_VERSION}; upgrade bplib"
            )
        for name in ("n_rows", "n_expected"):
            if type(_required(row, name)) is not int:
                raise ValueError(f"{name!r} must be a whole number, not {row[name]!r}")
        provenance = row.get("provenance", {})
        if not isinstance(provenance, dict):
            raise ValueError("'provenance' must be a JSON object")
        model, benchmark = _filled_text(row, "model"), _filled_text(row, "benchmark")
        return cls(model, benchmark, row["n_rows"], row["n_expected"], provenance)

    def to_row(self) -> dict[str, Any]:
        return {
            "format_version": MANIFEST_VERSION,
            "model": self.model,
            "benchmark": self.benchmark,
            "n_rows": self.n_rows,
            "n_expected": self.n_expected,
            "partial": self.partial,
            "provenance": self.provenance,
        }


def _required(row: Mapping[str, Any], name: str) -> Any:
    if name not in row:
        raise ValueError(f"the field {name!r} is missing")
    return row[name]


def _filled_text(row: Mapping[str, Any], name: str) -> str:
    value = _required(row, name)
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name!r} must be text that is not empty, not {value!r}")
    return value


def _options(value: Any) -> dict[str, str] | None:
    if value is None:
        return None
    if not isinstance(value, dict) or not all(isinstance(text, str) for text in value.values()):
        raise ValueError("'options' must map each letter to its text")
    return value or None


def _label(value: Any, options: dict[str, str] | None) -> str:
    valid = {key.lower(): key for key in options} if options else _YES_NO_LABELS
    if (label := valid.get(str(value).strip().lower())) is None:
        expected = " or ".join(options or ("yes", "no"))
        raise ValueError(f"'label' must be {expected}, not {value!r}")
    return label


def _is_probability(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1
