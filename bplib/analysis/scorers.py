"""How answers become numbers: what a scorer is, and those of yes/no and multiple choice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bplib.parsing import UNKNOWN, read_answer
from bplib.parsing.rules import RIGHT, RULES, WRONG, Rule, Unknowns

Tallies = Mapping[str, np.ndarray]
RANKING_METRICS = ("f1", "accuracy")


@dataclass(frozen=True, eq=False)
class Scorer:
    """Tallies add up, so weights times tallies is the one bootstrap for every benchmark."""

    # From a response, its question and that question's options, to the answer.
    read: Callable[[str, str, Mapping[str, str] | None], str]
    # From an answer table and a number for each row's unit, to counts indexed by those numbers.
    tally: Callable[[pd.DataFrame, np.ndarray], pd.DataFrame]
    # From summed tallies, an array for each column, to named numbers.
    metrics: Callable[[Tallies], dict[str, np.ndarray]]
    # The metrics that a table shows, the main one first.
    headline: tuple[str, ...]
    lower_is_better: tuple[str, ...] = ()
    # Metrics that describe a run, and have no better side.
    neutral: tuple[str, ...] = ()
    # Pairs of the tally's columns between which one answer decides, such as right and wrong.
    outcomes: tuple[tuple[str, str], ...] = ()
    # The tally's columns that are reported beside the metrics.
    counts: tuple[str, ...] = ("n", "n_unknown")
    # The column whose values are resampled whole.
    unit: str = "image"
    # A preset, or text with {question}; used unless the user chooses another.
    prompt: str = "default"
    # Whether a reply must run to its end, and not stop at its first verdict.
    free_text: bool = False
    # Other tools' ways of scoring the same responses, by the name that --rule takes.
    rules: Mapping[str, "Scorer"] = field(default_factory=dict)

    def scores(self, answers: pd.DataFrame) -> dict[str, np.ndarray]:
        """Of the whole table, without intervals."""
        return self.metrics(self.tally(answers, np.zeros(len(answers))).sum())

    def reread(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The table with this scorer's own reading of each response."""
        without_options = cache(self.read)
        rows = zip(
            *(answers[c].tolist() for c in ("raw_answer", "question", "options")), strict=True
        )
        read = [(self.read if row[2] else without_options)(*row) for row in rows]
        table = answers.assign(answer=read)
        right = table["answer"].mask(table["answer"] == RIGHT, table["label"])
        return table.assign(answer=right.mask(right == WRONG, _wrong_answers(table)))


def unknown_as_wrong(answers: pd.DataFrame) -> pd.DataFrame:
    """No score of this table can be raised by withholding an answer."""
    if not (unknown := answers["answer"] == UNKNOWN).any():
        return answers
    return answers.assign(answer=answers["answer"].mask(unknown, _wrong_answers(answers)))


def _wrong_answers(answers: pd.DataFrame) -> np.ndarray:
    return np.where(answers["label"] == "no", "yes", "no")


def confusion_tally(answers: pd.DataFrame, units: np.ndarray) -> pd.DataFrame:
    """Yes is the positive class. A multiple-choice row is tp when right and fn when wrong."""
    negative = (answers["label"] == "no").to_numpy(bool)
    unknown = (answers["answer"] == UNKNOWN).to_numpy(bool)
    right = (answers["answer"] == answers["label"]).to_numpy(bool)
    right, wrong = right & ~unknown, ~right & ~unknown
    cells: dict[str, object] = {"n": True, "n_unknown": unknown, "unknown_yes": unknown & ~negative}
    cells |= {"tp": right & ~negative, "fp": wrong & negative}
    cells |= {"tn": right & negative, "fn": wrong & ~negative}
    return pd.DataFrame(cells).groupby(units).sum()


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def confusion_metrics(tallies: Tallies, unknowns: Unknowns = "left_out") -> dict[str, np.ndarray]:
    tp, fp, tn, fn = (tallies[cell] for cell in ("tp", "fp", "tn", "fn"))
    read = tp + fp + tn + fn
    asked = read if unknowns == "left_out" else tallies["n"]
    missed = fn + tallies["unknown_yes"] if unknowns == "wrong_in_accuracy_and_recall" else fn
    recall = ratio(tp, tp + missed)
    z_hit, z_false_alarm = _z_score(tp, tp + fn), _z_score(fp, fp + tn)
    return {
        "accuracy": ratio(tp + tn, asked),
        "precision": ratio(tp, tp + fp),
        "recall": recall,
        "f1": ratio(2 * tp, 2 * tp + fp + missed),
        "tpr": recall,
        "tnr": ratio(tn, tn + fp),
        "yes_rate": ratio(tp + fp, read),
        "yes_bias": ratio(fp - fn, read),
        "d_prime": z_hit - z_false_alarm,
        "criterion": -(z_hit + z_false_alarm) / 2,
    }


def _z_score(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    # A rate of 0 or 1 has an infinite z, so it moves in by half an answer.
    return ndtri(ratio(np.clip(count, 0.5, total - 0.5), total))


def _accuracy(tallies: Tallies, unknowns: Unknowns = "left_out") -> dict[str, np.ndarray]:
    return {"accuracy": confusion_metrics(tallies, unknowns)["accuracy"]}


def _circular_tally(answers: pd.DataFrame, units: np.ndarray) -> pd.DataFrame:
    """A question is right if it is in every rotation of its options, so an unknown is wrong."""
    right = (answers["answer"] == answers["label"]).groupby([units, answers["rotation_of"]]).all()
    questions = right.groupby(level=0).agg(n_questions="size", always_right="sum")
    questions["ever_wrong"] = questions.pop("n_questions") - questions["always_right"]
    return confusion_tally(answers, units).join(questions)


def _circular(tallies: Tallies, unknowns: Unknowns = "left_out") -> dict[str, np.ndarray]:
    always = ratio(tallies["always_right"], tallies["always_right"] + tallies["ever_wrong"])
    return _accuracy(tallies, unknowns) | {"circular_accuracy": always}


def _with_rules(scorer: Scorer, rules: Mapping[str, Rule]) -> Scorer:
    metrics: Callable[..., dict[str, np.ndarray]] = scorer.metrics
    variants = {
        name: replace(scorer, read=rule.read, metrics=partial(metrics, unknowns=rule.unknowns))
        for name, rule in rules.items()
    }
    return replace(scorer, rules=variants)


_COUNTS = ("n", "n_unknown", "tp", "fp", "tn", "fn")
_OUTCOMES = (("tp", "fn"), ("tn", "fp"))
_CHOICE = Scorer(read_answer, confusion_tally, _accuracy, ("accuracy",), outcomes=_OUTCOMES)
_CIRCULAR = replace(
    _CHOICE,
    tally=_circular_tally,
    metrics=_circular,
    outcomes=(*_OUTCOMES, ("always_right", "ever_wrong")),
)
_YES_NO = replace(
    _CHOICE,
    metrics=confusion_metrics,
    headline=RANKING_METRICS,
    neutral=("yes_rate", "yes_bias", "criterion"),
    counts=_COUNTS,
)
YES_NO = _with_rules(_YES_NO, RULES)
_CHOICE_RULES = {name: rule for name, rule in RULES.items() if rule.choice}
CHOICE, CIRCULAR = (_with_rules(scorer, _CHOICE_RULES) for scorer in (_CHOICE, _CIRCULAR))
