"""Saturation and H_total, from models' files or from their scores alone."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import N_BOOT
from bplib.analysis.comparable import split_comparable
from bplib.analysis.ranking import saturation_of, saturation_table
from bplib.analysis.scorers import RANKING_METRICS
from bplib.benchmarks.xpope import DIMENSIONS, XPOPE
from bplib.errors import InputError, require_one_of
from bplib.files import plain
from bplib.predictions.load import Paths
from bplib.runs import stack
from bplib.scoring.evaluator import Evaluator, runs_of
from bplib.scoring.h_total import h_total_ranking, h_total_table

log = logging.getLogger(__name__)

Summaries = Iterable[Mapping[str, Any]]


def saturation_report(
    runs: Paths | Summaries | Mapping[str, float],
    metric: str = "f1",
    *,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """For each benchmark with two or more models: their CV, and whether it is at most 0.02.

    `runs` are files or folders, `batch_evaluate`'s result, or {model: score}. Only files give
    intervals and the number of model pairs separated.
    """
    require_one_of("metric", metric, RANKING_METRICS)
    source = _sorted_out(runs)
    if isinstance(source, pd.DataFrame):
        table = saturation_table(source, metrics=[metric], n_boot=n_boot, seed=seed)
        return plain(table.drop(columns="group", errors="ignore"))
    scores = {None: source} if isinstance(source, Mapping) else _nested(source, "benchmark", metric)
    rows = []
    for benchmark, by_model in scores.items():
        if len(by_model) > 1:
            draws = pd.DataFrame([{m: _score(s) for m, s in by_model.items()}]).dropna(axis=1)
            labels = {"benchmark": benchmark, "metric": metric}
            rows.append(labels | saturation_of(draws, draws) | {"pairs_separated": None})
    return plain(rows)


def rank_models_by_h_total(
    runs: Paths | Summaries | Mapping[str, Mapping[str, float]],
    weights: Mapping[str, float] | None = None,
    metric: str = "f1",
    *,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """Models by H_total, best first. `weights` maps existence, attribute and relation to numbers.

    `runs` are files or folders, `batch_evaluate`'s result, or {model: {dimension: score}}. Only
    files give intervals.
    """
    require_one_of("metric", metric, RANKING_METRICS)
    source = _sorted_out(runs)
    if isinstance(source, pd.DataFrame):
        return plain(h_total_table(source, metric, weights, n_boot, seed))
    if not isinstance(source, Mapping):
        source = _nested([row for row in source if row["benchmark"] in XPOPE], "model", metric)
    scores = np.full((1, len(source), len(DIMENSIONS)), np.nan)
    for row, by_dimension in enumerate(source.values()):
        for name, score in by_dimension.items():
            require_one_of("dimension", dimension := name.removeprefix("xpope_"), DIMENSIONS)
            scores[0, row, DIMENSIONS.index(dimension)] = _score(score)
    return plain(h_total_ranking(list(source), scores, weights))


def _sorted_out(runs: Any) -> pd.DataFrame | Mapping[str, Any] | list[Mapping[str, Any]]:
    """An answer table if `runs` names files; else the scores as they were given."""
    if isinstance(runs, Mapping):
        return runs
    given: list[Any] = [runs] if isinstance(runs, str | PathLike) else list(runs)
    if all(isinstance(item, Mapping) for item in given):
        return given
    compared, apart = split_comparable(runs_of(Evaluator(given)))
    for run, reason in apart.items():
        log.warning("%s is left out of the comparison (%s).", run.name, reason)
    return stack(compared)


def _nested(summaries: Summaries, outer: str, metric: str) -> dict[Any, dict[str, Any]]:
    inner = "model" if outer == "benchmark" else "benchmark"
    scores: dict[Any, dict[str, Any]] = defaultdict(dict)
    for row in summaries:
        if not (row.get("rescored") or row.get("partial")):
            scores[row[outer]][row[inner]] = row.get(metric)
    return scores


def _score(value: Any) -> float:
    if value is None:
        return np.nan
    if not isinstance(value, int | float | np.number) or value < 0:
        raise InputError(f"Bad score {value!r}. Valid values: numbers from 0 up.")
    return float(value)
