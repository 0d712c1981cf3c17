"""H_total: the weighted harmonic mean of a model's F1 on existence, attributes and relations."""

from collections.abc import Mapping
from itertools import product
from numbers import Real

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import N_BOOT, interval, metric_draws
from bplib.analysis.ranking import ranks_of
from bplib.analysis.scorers import unknown_as_wrong
from bplib.benchmarks.xpope import DIMENSIONS, XPOPE
from bplib.errors import InputError, require_one_of

_GRID_STEPS = 20


def weight_vector(weights: Mapping[str, float] | None) -> np.ndarray:
    """Equal by default. A dimension that is not named gets no weight."""
    if weights is None:
        return np.ones(len(DIMENSIONS))
    for dimension in weights:
        require_one_of("dimension", dimension, DIMENSIONS)
    values = [weights.get(dimension, 0) for dimension in DIMENSIONS]
    if not all(isinstance(v, Real) and 0 <= float(v) < np.inf for v in values) or not any(values):
        raise InputError(f"Bad weights {values}. Valid values: numbers from 0 up, not all zero.")
    return np.array(values, float)


def parse_weights(text: str) -> dict[str, float]:
    """From "2,1,1", in the order existence, attribute, relation."""
    try:
        weights = dict(zip(DIMENSIONS, map(float, str(text).strip("[]()").split(",")), strict=True))
    except ValueError:
        raise InputError(
            f"Bad weights {text!r}. Valid values: three numbers, as in 2,1,1."
        ) from None
    weight_vector(weights)
    return weights


def h_total(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the last axis. A missing (NaN) score is dropped and the weights renormalised."""
    scores = np.asarray(scores, float)
    weights = np.where(np.isnan(scores), 0, weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        return weights.sum(-1) / np.where(weights > 0, weights / scores, 0).sum(-1)


def dimension_draws(
    answers: pd.DataFrame, metric: str = "f1", n_boot: int = N_BOOT, seed: int = 0
) -> tuple[list[str], np.ndarray]:
    """The models, and their scores with shape (1 + n_boot, models, dimensions)."""
    answers = answers[answers["benchmark"].isin(XPOPE)]
    draws = metric_draws(answers, metric, ("model", "benchmark"), n_boot, seed)
    models = answers["model"].unique().tolist()
    full = draws.reindex(columns=pd.MultiIndex.from_product([models, XPOPE])).to_numpy(float)
    return models, full.reshape(len(draws), len(models), len(XPOPE))


def h_total_ranking(
    models: list[str], scores: np.ndarray, weights: Mapping[str, float] | None = None
) -> pd.DataFrame:
    """Models by H_total, best first, from scores of shape (draws, models, dimensions)."""
    totals = pd.DataFrame(h_total(scores, weight_vector(weights)), columns=models)
    columns = ["h_total", "h_total_low", "h_total_high"]
    table = pd.DataFrame([interval(totals[m], "h_total") for m in models], models, columns)
    table[list(DIMENSIONS)] = scores[0]
    table["n_dimensions"] = (~np.isnan(scores[0])).sum(axis=1)
    table = table.join(ranks_of(totals)).sort_values("rank", kind="stable")
    return table.rename_axis("model").reset_index()


def h_total_table(
    answers: pd.DataFrame,
    metric: str = "f1",
    weights: Mapping[str, float] | None = None,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    table, strict = (
        h_total_ranking(*dimension_draws(rows, metric, n_boot, seed), weights).set_index("model")
        for rows in (answers, unknown_as_wrong(answers))
    )
    # As in a leaderboard, withholding answers wins no rank.
    table = table.loc[strict.index].assign(**strict.filter(like="rank")).reset_index()
    xpope = answers[answers["benchmark"].isin(XPOPE)]
    unknown = (xpope["answer"] == "unknown").groupby(xpope["model"]).sum()
    return table.assign(metric=metric, n_unknown=table["model"].map(unknown))


def weight_sensitivity(
    answers: pd.DataFrame, metric: str = "f1", n_boot: int = N_BOOT, seed: int = 0
) -> pd.DataFrame:
    """How the ranking moves over all weightings in steps of 0.05 that leave no dimension out.

    `share_first` is the share of those weightings under which a model leads; ties split it.
    """
    models, scores = dimension_draws(unknown_as_wrong(answers), metric, n_boot, seed)
    if len(models) < 2:
        return pd.DataFrame()
    steps = range(1, _GRID_STEPS)
    grid = [w for w in product(steps, repeat=len(DIMENSIONS)) if sum(w) == _GRID_STEPS]
    first, observed = np.zeros(scores.shape[:2]), []
    for weights in grid:
        totals = np.nan_to_num(h_total(scores, np.array(weights)), nan=-1)
        leads = totals == totals.max(axis=1, keepdims=True)
        first += leads / leads.sum(axis=1, keepdims=True)
        observed.append(totals[0])
    ranks = pd.DataFrame(observed, columns=models).rank(axis=1, ascending=False, method="min")
    rows = [
        {"model": model, "n_weightings": len(grid)}
        | interval(first[:, column] / len(grid), "share_first")
        | {"best_rank": int(ranks[model].min()), "worst_rank": int(ranks[model].max())}
        for column, model in enumerate(models)
    ]
    return pd.DataFrame(rows).sort_values("share_first", ascending=False, kind="stable")
