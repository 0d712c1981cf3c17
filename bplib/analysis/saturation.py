"""Whether a benchmark still tells models apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import N_BOOT, interval, metric_draws, paired_draws
from bplib.analysis.metrics import RANKING_METRICS, ratio
from bplib.analysis.ranking import pairwise_tests

CV_THRESHOLD = 0.02


def coefficient_of_variation(scores: np.ndarray | pd.DataFrame | Sequence[float]) -> np.ndarray:
    """Standard deviation (ddof 0) over mean, along the last axis."""
    values = np.asarray(scores, float)
    return ratio(values.std(axis=-1), values.mean(axis=-1))


def saturation_of(draws: pd.DataFrame) -> dict[str, float | int | bool]:
    """From draws of one benchmark's scores, with a column for each of two or more models."""
    cv = interval(coefficient_of_variation(draws), "cv")
    tests = pairwise_tests(draws)
    return {
        "n_models": draws.shape[1],
        **interval(draws.mean(axis=1), "mean"),
        **cv,
        "saturated": cv["cv"] <= CV_THRESHOLD,
        "pairs": len(tests),
        "pairs_separated": int(tests["significant"].sum()),
    }


def saturation_table(
    answers: pd.DataFrame,
    groups: Mapping[str, Sequence[str]] | None = None,
    metrics: Sequence[str] = RANKING_METRICS,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    """The CV and the pairs separated, for each group, benchmark and metric with two models."""
    draws = {m: metric_draws(answers, m, n_boot=n_boot, seed=seed) for m in metrics}
    rows = []
    for group, models in (groups or {"all": answers["model"].unique()}).items():
        for benchmark in answers["benchmark"].unique():
            for metric in metrics:
                (scores,) = paired_draws(draws[metric], [benchmark], models)
                if scores.shape[1] >= 2:
                    labels = {"group": group, "benchmark": benchmark, "metric": metric}
                    rows.append(labels | saturation_of(scores))
    return pd.DataFrame(rows)
