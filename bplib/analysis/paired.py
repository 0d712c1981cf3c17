"""Paired tests between methods, which withheld answers, lucky seeds and thresholds cannot win."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from bplib.analysis.bootstrap import N_BOOT, RARE, allow_for_unseen, resampled, score_bounds
from bplib.analysis.captions import at_matched_length
from bplib.analysis.scorers import Scorer, Tallies, unknown_as_wrong
from bplib.parsing import UNKNOWN

# Two runs that differ on fewer images than this may differ on others that were not drawn.
_FEW_DIFFERENCES = 2 * RARE
_MOST_FREEDOM = 1e6
_ENOUGH_PROBABILITIES = 0.9


@dataclass(frozen=True)
class Difference:
    """An estimate with its standard error and degrees of freedom."""

    estimate: float
    error: float
    freedom: float = _MOST_FREEDOM

    @property
    def p(self) -> float:
        """Two-sided."""
        if self.error == 0:
            return float(self.estimate == 0)
        return float(2 * stdtr(self.freedom, -abs(self.estimate) / self.error))

    def interval(self, name: str) -> dict[str, float]:
        half = stdtrit(self.freedom, 0.975) * (self.error or np.nan)
        low, high = self.estimate - half, self.estimate + half
        return {name: self.estimate, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True, eq=False)
class _Reading:
    """One name's runs, each with a row for every question of the lineup, and their scorer."""

    tables: Sequence[pd.DataFrame]
    scorer: Scorer


class Lineup:
    """Answer tables of one benchmark, by name. Several of one name are its seeds.

    A question that a run lacks counts as withheld, unless the run simply stops early or its name
    is among `whole`. With a `rule`, estimates are the rule's, and must hold under `scorer` too.
    """

    def __init__(
        self,
        runs: Mapping[str, Sequence[pd.DataFrame]],
        scorer: Scorer,
        rule: Scorer | None = None,
        whole: Collection[str] = (),
        n_boot: int = N_BOOT,
        seed: int = 0,
    ) -> None:
        self.scorer, self._rule = scorer, rule
        self._whole, self._n_boot, self._seed = whole, n_boot, seed
        keyed = {name: [_keyed(table) for table in tables] for name, tables in runs.items()}
        longest_first = sorted((t for own in keyed.values() for t in own), key=len, reverse=True)
        asked = pd.concat(longest_first)
        self.questions = asked = asked[~asked.index.duplicated()]
        self._unit, self._units = pd.factorize(asked[scorer.unit].astype(str), sort=True)
        self._has = {n: [asked.index.isin(t.index) for t in own] for n, own in keyed.items()}
        tables = {name: [_aligned(t, asked) for t in own] for name, own in keyed.items()}
        self._own = {name: _Reading(own, scorer) for name, own in tables.items()}
        self._ruled = rule and {
            name: _Reading([*map(rule.reread, own)], rule) for name, own in tables.items()
        }
        self._answered = {
            name: np.all([table["answer"] != UNKNOWN for table in own], axis=0)
            for name, own in tables.items()
        }
        self._tallies = lru_cache(maxsize=256)(self._tallies_within)

    def tables(self, name: str) -> Sequence[pd.DataFrame]:
        """In the order of `questions`."""
        return self._own[name].tables

    def scores(self, name: str, metrics: Sequence[str]) -> dict[str, dict[str, float]]:
        """For each metric, the mean over the runs, each on its own questions, and their sd."""
        reading = (self._ruled or self._own)[name]
        draws = [
            self._draws(reading, has, run=number)[0] for number, has in enumerate(self._has[name])
        ]
        found = {}
        for metric in metrics:
            seeds = np.array([one[metric] for one in draws])
            found[metric] = _difference(seeds).interval("mean")
            found[metric]["sd"] = seeds[:, 0].std(ddof=1) if len(seeds) > 1 else np.nan
            if len(seeds) == 1:
                found[metric]["mean_low"], found[metric]["mean_high"] = score_bounds(seeds[0])
        return found

    def standing(self, name: str, metric: str) -> float:
        """The mean score with all that was withheld counted wrong; higher is better."""
        asked = self._has[name][0] if name in self._whole else np.ones(len(self._unit), bool)
        reading = self._strict[name]
        if self._ruled and (asked <= self._answered[name]).all():
            reading = self._ruled[name]
        tallies = self._tallies(reading, asked.tobytes())
        scores = [reading.scorer.metrics(tally.sum())[metric] for tally in tallies]
        return self._sign(metric) * float(np.mean(scores))

    def both_answered(self, first: str, second: str) -> np.ndarray:
        return self._answered[first] & self._answered[second]

    def compared(self, first: str, second: str) -> np.ndarray:
        """The questions behind `differences`. A rule has its own way with unknown answers."""
        if self._ruled:
            return np.all([*self._has[first], *self._has[second]], axis=0)
        return self.both_answered(first, second)

    def differences(self, first: str, second: str, of: Sequence[str]) -> dict[str, Difference]:
        """The first's metrics or counts minus the second's."""
        readings = self._ruled or self._own
        return self._between(readings[first], readings[second], self.compared(first, second), of)

    def p_values(
        self, first: str, second: str, found: Mapping[str, Difference]
    ) -> dict[str, float]:
        """A difference counts only if it is there on the questions that both answered, and also
        with the withheld ones counted wrong. So its p-value is the largest of them."""
        both, due, checks = self.both_answered(first, second), self._due(first, second), [found]
        if self._ruled:
            checks.append(self._between(self._own[first], self._own[second], both, [*found]))
        if (due != both).any():
            checks.append(self._between(self._strict[first], self._strict[second], due, [*found]))
        return {metric: _largest_p([check[metric] for check in checks]) for metric in found}

    def p_beyond_threshold(self, method: str, baseline: str) -> float:
        """Of the claim that the baseline could not have got there by saying yes more or less."""
        ours, theirs = self._own[method], self._own[baseline]
        both = self.both_answered(method, baseline)
        known = both & np.all([table["p_yes"].notna() for table in theirs.tables], axis=0)
        if both.any() and known.sum() >= _ENOUGH_PROBABILITIES * both.sum():
            n_yes = np.mean([(table["answer"][known] == "yes").sum() for table in ours.tables])
            moved = [_with_yes_count(table, known, round(n_yes)) for table in theirs.tables]
            gains = self._between(ours, replace(theirs, tables=moved), known, ["accuracy"])
        else:
            # No concave ROC curve through the baseline's point is better in both ratios.
            scorer = replace(self.scorer, metrics=_likelihood_ratios)
            ours, theirs = replace(ours, scorer=scorer), replace(theirs, scorer=scorer)
            gains = self._between(ours, theirs, both, ["of_yes", "of_no"])
        return max(gain.p if gain.estimate > 0 else 1.0 for gain in gains.values())

    def at_matched_length(self, first: str, second: str) -> "Lineup":
        """Of the descriptions that both gave, cut to the same number of words."""
        both, n_first = self.both_answered(first, second), len(self.tables(first))
        cut = at_matched_length([t[both] for name in (first, second) for t in self.tables(name)])
        runs = {first: cut[:n_first], second: cut[n_first:]}
        return Lineup(runs, self.scorer, self._rule, (), self._n_boot, self._seed)

    def changes(self, method: str, baseline: str) -> np.ndarray:
        """For each question that both answered: 1 if fixed, -1 if broken. Seeds vote."""
        ours, theirs = (
            np.sign(np.mean([*map(self.scorer.right, self.tables(name))], axis=0) - 0.5)
            for name in (method, baseline)
        )
        return np.where(self.both_answered(method, baseline) & (ours * theirs < 0), ours, 0)

    @cached_property
    def _strict(self) -> dict[str, _Reading]:
        return {
            name: replace(own, tables=[*map(unknown_as_wrong, own.tables)])
            for name, own in self._own.items()
        }

    def _sign(self, metric: str) -> int:
        return -1 if metric in self.scorer.lower_is_better else 1

    def _due(self, first: str, second: str) -> np.ndarray:
        """The questions that both should have answered."""
        due = either = np.any([*self._has[first], *self._has[second]], axis=0)
        for name in (first, second):
            for has in self._has[name]:
                if name in self._whole or has[either][: has.sum()].all():
                    due = due & has
        return due

    def _between(
        self, first: _Reading, second: _Reading, rows: np.ndarray, of: Sequence[str]
    ) -> dict[str, Difference]:
        if not rows.any():
            return dict.fromkeys(of, Difference(np.nan, np.nan))
        ours, theirs = (self._tallies(side, rows.tobytes()) for side in (first, second))
        differing = (ours[0].to_numpy() != theirs[0].to_numpy()).any(axis=1).sum()
        rare = np.inf if differing < _FEW_DIFFERENCES else RARE
        draws = [self._draws(one, rows, rare, side) for side, one in enumerate((first, second))]
        found = {}
        for metric in of:
            a, b = (np.array([run[metric] for run in side]) for side in draws)
            found[metric] = _difference(a, b, self._sign(metric))
        return found

    def _draws(
        self,
        reading: _Reading,
        rows: np.ndarray,
        rare: float = RARE,
        side: int = 0,
        run: int | None = None,
    ) -> list[dict[str, np.ndarray]]:
        """Each run's metrics and counts, or one's. Each `side` has unseen images of its own."""
        tallies = self._tallies(reading, rows.tobytes())
        units, found = self._units[tallies[0].index].tolist(), []
        for tally in tallies if run is None else [tallies[run]]:
            drawn = resampled(counts := tally.to_numpy(float), units, self._n_boot, self._seed)
            sums, per_unit = (dict(zip(tally, part.T, strict=True)) for part in (drawn, counts))
            allow_for_unseen(sums, per_unit, reading.scorer, self._seed + side, rare)
            found.append(sums | reading.scorer.metrics(sums))
        return found

    def _tallies_within(self, reading: _Reading, rows: bytes) -> list[pd.DataFrame]:
        units = np.where(np.frombuffer(rows, bool), self._unit, -1)
        tallies = (reading.scorer.tally(table, units) for table in reading.tables)
        return [tally[tally.index >= 0].astype(float) for tally in tallies]


def _keyed(table: pd.DataFrame) -> pd.DataFrame:
    """Indexed by a number that is the same for one question in any run."""
    asked = pd.Series(
        [*map(hash, zip(table["item"].tolist(), table["label"].tolist(), strict=True))]
    )
    return table.set_axis(asked + asked.groupby(asked).cumcount())


def _aligned(table: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    lacking = asked[~asked.index.isin(table.index)]
    if len(lacking):
        table = pd.concat([table, lacking.assign(raw_answer="", answer=UNKNOWN, p_yes=np.nan)])
    return table.reindex(asked.index).reset_index(drop=True)


def _difference(first: np.ndarray, second: np.ndarray | None = None, sign: int = 1) -> Difference:
    """From draws of shape (seeds, 1 + n_boot). The images' and the seeds' variances add up."""
    sides = [first] if second is None else [first, second]
    draws = first.mean(axis=0) - (0 if second is None else second.mean(axis=0))
    defined = draws[1:][np.isfinite(draws[1:])]
    if len(defined) < 2 or np.isnan(draws[0]):
        return Difference(float(draws[0]), np.nan)
    # A copy of a run is no further seed.
    seeds = [np.unique(np.nan_to_num(side[:, :8]), axis=0)[:, 0] for side in sides]
    parts = [(own.var(ddof=1) / len(own), len(own) - 1) for own in seeds if len(own) > 1]
    if second is not None and parts and len(seeds[int(sign * draws[0] < 0)]) == 1:
        # A single run that leads may be a lucky seed, so it is taken to vary as the others do.
        ((of_mean, n_others),) = parts
        parts = [(of_mean * (n_others + 2), n_others)]
    total = defined.var(ddof=1) + sum(variance for variance, _ in parts)
    vagueness = sum(variance**2 / freedom for variance, freedom in parts)
    # Welch and Satterthwaite's degrees of freedom.
    freedom = min(total**2 / vagueness, _MOST_FREEDOM) if vagueness else _MOST_FREEDOM
    return Difference(float(draws[0]), float(np.sqrt(total)), float(freedom))


def _largest_p(tests: Sequence[Difference]) -> float:
    p = float(np.max([test.p for test in tests]))
    return p if np.isnan(p) or len({np.sign(test.estimate) for test in tests}) == 1 else 1.0


def _with_yes_count(table: pd.DataFrame, rows: np.ndarray, n_yes: int) -> pd.DataFrame:
    """Yes to the likeliest of the rows. Ties go by the run's own answer, and then by chance."""
    chance = np.random.default_rng(0).random(len(table))
    order = np.lexsort((chance, table["answer"] == "yes", table["p_yes"].where(rows, -1)))
    return table.assign(answer=np.where(order.argsort() >= len(table) - n_yes, "yes", "no"))


def _likelihood_ratios(tallies: Tallies) -> dict[str, np.ndarray]:
    """The logs of TPR/FPR and of TNR/FNR. Half an answer keeps them finite."""
    tp, fp, tn, fn = (tallies[cell] + 0.5 for cell in ("tp", "fp", "tn", "fn"))
    odds = (tp + fn) / (tn + fp)
    return {"of_yes": np.log(tp / fp / odds), "of_no": np.log(tn / fn * odds)}
