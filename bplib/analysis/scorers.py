"""How answers become numbers: what a scorer is, and those of yes/no and multiple choice."""

from collections.abc import Callable, Mapping, Sequence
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
    # For free text: from an image and its description, to the things named that are not there.
    false_mentions: Callable[[str, str], Sequence[str]] | None = None
    # For free text: the metric that falls when a model simply says less.
    coverage: str = ""
    # Metrics of the benchmark's parts, which a table shows apart.
    details: tuple[str, ...] = ()
    # Metrics that are no rates, but in units of their own.
    in_units: tuple[str, ...] = ()
    # What a reader must know to take the scores rightly, by its key in `score --json`.
    facts: Mapping[str, str] = field(default_factory=dict)
    # A column in which a judge's RIGHT, WRONG or UNKNOWN outranks `read`.
    judged_in: str = ""
    # Other tools' ways of scoring the same responses, by the name that --rule takes.
    rules: Mapping[str, "Scorer"] = field(default_factory=dict)

    def scores(self, answers: pd.DataFrame) -> dict[str, np.ndarray]:
        """Of the whole table, without intervals."""
        return self.metrics(self.tally(answers, np.zeros(len(answers))).sum())

    def right(self, answers: pd.DataFrame) -> pd.Series:
        """A description is right if it names nothing that is not there."""
        right = answers["answer"] == answers["label"]
        if self.false_mentions is None:
            return right
        found = map(self.false_mentions, answers["image"], answers["raw_answer"])
        return right & np.array([not mentions for mentions in found], bool)

    def reread(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The table with this scorer's own reading of each response."""
        without_options = cache(self.read)
        rows = zip(
            *(answers[c].tolist() for c in ("raw_answer", "question", "options")), strict=True
        )
        read = [(self.read if row[2] else without_options)(*row) for row in rows]
        table = answers.assign(answer=read)
        if self.judged_in in table:
            table["answer"] = table[self.judged_in].fillna(table["answer"])
        right = table["answer"].mask(table["answer"] == RIGHT, table["label"])
        return _made_wrong(table.assign(answer=right), WRONG)


def unknown_as_wrong(answers: pd.DataFrame) -> pd.DataFrame:
    """No score of this table can be raised by withholding an answer."""
    return _made_wrong(answers, UNKNOWN)


def _made_wrong(answers: pd.DataFrame, answer: str) -> pd.DataFrame:
    if not (given := answers["answer"] == answer).any():
        return answers
    wrong = answers["answer"].mask(given, "no").mask(given & (answers["label"] == "no"), "yes")
    return answers.assign(answer=wrong)


def confusion_tally(answers: pd.DataFrame, units: np.ndarray) -> pd.DataFrame:
    """Yes is the positive class. A multiple-choice row is tp when right and fn when wrong."""
    negative = (answers["label"] == "no").to_numpy(bool)
    unknown = (answers["answer"] == UNKNOWN).to_numpy(bool)
    right = (answers["answer"] == answers["label"]).to_numpy(bool)
    right, wrong = right & ~unknown, ~right & ~unknown
    cells = {"n": np.ones_like(right), "n_unknown": unknown, "unknown_yes": unknown & ~negative}
    cells |= {"tp": right & ~negative, "fp": wrong & negative}
    cells |= {"tn": right & negative, "fn": wrong & ~negative}
    names, unit = np.unique(units, return_inverse=True)
    counts = [np.bincount(unit[cell], minlength=len(names)) for cell in cells.values()]
    return pd.DataFrame(np.column_stack(counts), names, list(cells))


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


def whole_groups(right: pd.Series, units: np.ndarray, groups: pd.Series, name: str) -> pd.DataFrame:
    """For each unit, its groups that are right throughout, NAME_right, and the rest, NAME_wrong.

    A row without a group is in none.
    """
    whole = right.groupby([units, groups]).all().groupby(level=0)
    return pd.DataFrame({f"{name}_right": whole.sum(), f"{name}_wrong": whole.size() - whole.sum()})


def share_right(tallies: Tallies, name: str) -> np.ndarray:
    return ratio(tallies[f"{name}_right"], tallies[f"{name}_right"] + tallies[f"{name}_wrong"])


def right_and_wrong(*names: str) -> tuple[tuple[str, str], ...]:
    return tuple((f"{name}_right", f"{name}_wrong") for name in names)


def _accuracy(tallies: Tallies, unknowns: Unknowns = "left_out") -> dict[str, np.ndarray]:
    return {"accuracy": confusion_metrics(tallies, unknowns)["accuracy"]}


def _circular_tally(answers: pd.DataFrame, units: np.ndarray) -> pd.DataFrame:
    """A question is right if it is in every rotation of its options, so an unknown is wrong."""
    right = answers["answer"] == answers["label"]
    questions = whole_groups(right, units, answers["rotation_of"], "always")
    return confusion_tally(answers, units).join(questions)


def _circular(tallies: Tallies, unknowns: Unknowns = "left_out") -> dict[str, np.ndarray]:
    return _accuracy(tallies, unknowns) | {"circular_accuracy": share_right(tallies, "always")}


def with_rules(scorer: Scorer, rules: Mapping[str, Rule]) -> Scorer:
    """The scorer's `metrics` must take `unknowns`."""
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
    outcomes=(*_OUTCOMES, *right_and_wrong("always")),
)
_YES_NO = replace(
    _CHOICE,
    metrics=confusion_metrics,
    headline=RANKING_METRICS,
    neutral=("yes_rate", "yes_bias", "criterion"),
    counts=_COUNTS,
)
YES_NO = with_rules(_YES_NO, RULES)
_CHOICE_RULES = {name: rule for name, rule in RULES.items() if rule.choice}
CHOICE, CIRCULAR = (with_rules(scorer, _CHOICE_RULES) for scorer in (_CHOICE, _CIRCULAR))
