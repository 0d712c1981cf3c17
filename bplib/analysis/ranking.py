"""Telling models apart: ranks with intervals, paired tests, and saturation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bplib.analysis.bootstrap import (
    BY_RUN,
    N_BOOT,
    bounds,
    interval,
    lacks_its_own,
    metric_draws,
    p_value,
    paired_draws,
)
from bplib.analysis.paired import Lineup
from bplib.analysis.scorers import RANKING_METRICS, YES_NO, Scorer, ratio, unknown_as_wrong
from bplib.analysis.scores import score_table

ALPHA = 0.05
_TEST_COLUMNS = ["difference", "difference_low", "difference_high", "p"]
CV_THRESHOLD = 0.02


def ranks_of(draws: pd.DataFrame) -> pd.DataFrame:
    """`rank`, `rank_low` and `rank_high` of each column. The best is 1; ties share the better."""
    ranks = rankdata(-draws.to_numpy(float), method="min", axis=1, nan_policy="omit")
    low, high = bounds(ranks, "nearest")
    return pd.DataFrame({"rank": ranks[0], "rank_low": low, "rank_high": high}, index=draws.columns)


def leaderboard(
    answers: pd.DataFrame,
    metric: str = "",
    n_boot: int = N_BOOT,
    seed: int = 0,
    scorer: Scorer = YES_NO,
) -> pd.DataFrame:
    """The score table with each model's rank on each benchmark, best first.

    Ranks count an unknown answer as wrong, so that withholding answers wins nothing.
    """
    metric = metric or scorer.headline[0]
    draws = metric_draws(unknown_as_wrong(answers), metric, n_boot=n_boot, seed=seed, scorer=scorer)
    draws = -draws if metric in scorer.lower_is_better else draws
    scores = score_table(answers, n_boot=n_boot, seed=seed, scorer=scorer)
    scores[["rank", "rank_low", "rank_high"]] = np.nan
    for _, rows in scores.groupby("benchmark"):
        ranks = ranks_of(draws.iloc[:, rows.index])
        scores.loc[rows.index, ranks.columns] = ranks.to_numpy()
    order = np.lexsort((scores["rank"], pd.factorize(scores["benchmark"])[0]))
    return scores.iloc[order].reset_index(drop=True)


def holm_tests(
    differences: Iterable[tuple[Mapping[str, Any], pd.Series]], keys: Sequence[str]
) -> pd.DataFrame:
    """One family of paired tests, from (labels, draws of a difference), with Holm's correction."""
    rows = [{**labels, **interval(d, "difference"), "p": p_value(d)} for labels, d in differences]
    return _corrected(pd.DataFrame(rows, columns=[*keys, *_TEST_COLUMNS]))


def holm(p_values: Iterable[float]) -> np.ndarray:
    """An undefined p-value stays so, but counts in the family's size."""
    p = np.array(list(p_values), float)
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)[np.argsort(order)]


def _corrected(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.assign(p_holm=(adjusted := holm(tests["p"])), significant=adjusted <= ALPHA)


def separated_pairs(draws: pd.DataFrame) -> np.ndarray:
    """For every pair of columns, whether they differ after Holm's correction."""
    pairs = combinations(draws.to_numpy(float).T, 2)
    return holm(p_value(first - second) for first, second in pairs) <= ALPHA


def score_changes(
    answers: pd.DataFrame,
    steps: Sequence[tuple[str, str]],
    metric: str = "f1",
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    """Each model's score on `benchmark` minus that on `baseline`, for each (baseline, benchmark).

    All the rows are one family for Holm's correction.
    """
    draws = metric_draws(answers, metric, n_boot=n_boot, seed=seed)
    differences = []
    for baseline, benchmark in steps:
        before, after = paired_draws(draws, [baseline, benchmark])
        labels = {"baseline": baseline, "benchmark": benchmark}
        differences += [(labels | {"model": m}, after[m] - before[m]) for m in before]
    return holm_tests(differences, ["baseline", "benchmark", "model"])


def differences_from(
    answers: pd.DataFrame, reference: str, metric: str = "f1", n_boot: int = N_BOOT, seed: int = 0
) -> pd.DataFrame:
    """Each model's score minus the reference model's, with Holm's correction in each benchmark."""
    families = []
    for benchmark, rows in answers.groupby("benchmark", sort=False):
        runs = {model: [table] for model, table in rows.groupby("model", sort=False)}
        lineup, tests = Lineup(runs, YES_NO, n_boot=n_boot, seed=seed), []
        for model in (name for name in runs if name != reference and reference in runs):
            found = lineup.differences(model, reference, [metric])
            p = lineup.p_values(model, reference, found)[metric]
            labels = {"benchmark": benchmark, "model": model}
            tests.append(labels | found[metric].interval("difference") | {"p": p})
        families += [_corrected(pd.DataFrame(tests))] if tests else []
    return pd.concat(families or [holm_tests([], ["benchmark", "model"])], ignore_index=True)


def ranks_across(
    answers: pd.DataFrame,
    benchmarks: Sequence[str],
    metric: str = "f1",
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    """The leaderboard of the models that took every one of these benchmarks that anyone took."""
    answers = answers[[*BY_RUN, "image", "label", "answer"]]
    taken = [rows for name in benchmarks if len(rows := answers[answers["benchmark"] == name])]
    models = [set(rows["model"].unique()) for rows in taken]
    complete = set.intersection(*models) if len(taken) > 1 else set()
    rows = pd.concat([answers.iloc[:0], *(rows[rows["model"].isin(complete)] for rows in taken)])
    return leaderboard(rows, metric, n_boot, seed)


def coefficient_of_variation(scores: np.ndarray | pd.DataFrame | Sequence[float]) -> np.ndarray:
    """Standard deviation (ddof 0) over mean, along the last axis."""
    values = np.asarray(scores, float)
    return ratio(values.std(axis=-1), values.mean(axis=-1))


def saturation_of(draws: pd.DataFrame, strict: pd.DataFrame) -> dict[str, float | int | bool]:
    """From draws of one benchmark's scores, with a column for each of two or more models.

    Pairs are separated on `strict`, which counts an unknown answer as wrong.
    """
    cv = interval(coefficient_of_variation(draws), "cv")
    separated = separated_pairs(strict)
    return {
        "n_models": draws.shape[1],
        **interval(draws.mean(axis=1), "mean"),
        **cv,
        "saturated": cv["cv"] <= CV_THRESHOLD,
        "pairs": len(separated),
        "pairs_separated": int(separated.sum()),
    }


def saturation_table(
    answers: pd.DataFrame,
    groups: Mapping[str, Sequence[str]] | None = None,
    metrics: Sequence[str] = RANKING_METRICS,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    """The CV and the pairs separated, for each group, benchmark and metric with two models."""
    draws, strict = (
        {metric: metric_draws(table, metric, n_boot=n_boot, seed=seed) for metric in metrics}
        for table in (answers, unknown_as_wrong(answers))
    )
    rows = []
    groups = groups or {"all": answers["model"].unique()}
    for group, models in groups.items():
        for benchmark in answers["benchmark"].unique():
            for metric in metrics:
                (scores,) = paired_draws(draws[metric], [benchmark], models)
                if scores.shape[1] >= 2 and not lacks_its_own(groups, group, scores):
                    labels = {"group": group, "benchmark": benchmark, "metric": metric}
                    rows.append(
                        labels | saturation_of(scores, strict[metric][benchmark][scores.columns])
                    )
    return pd.DataFrame(rows)
