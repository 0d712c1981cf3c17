"""Metrics from confusion counts, with yes as the positive class."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bplib.parsing import UNKNOWN
from bplib.parsing.rules import Unknowns

CELLS = ("tp", "fp", "tn", "fn", "unknown_yes", "unknown_no")
RANKING_METRICS = ("f1", "accuracy")
METRIC_TITLES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "tpr": "TPR",
    "tnr": "TNR",
    "yes_rate": "Yes rate",
    "yes_bias": "Yes-bias",
    "d_prime": "d′",
    "criterion": "Criterion",
}


def cell_of(answers: pd.DataFrame) -> np.ndarray:
    """Each row's index into CELLS. A multiple-choice row is tp when right and fn when wrong."""
    negative = (answers["label"] == "no").to_numpy(bool)
    right = (answers["answer"] == answers["label"]).to_numpy(bool)
    unknown = (answers["answer"] == UNKNOWN).to_numpy(bool)
    return np.select([unknown, right], [4 + negative, 2 * negative], np.where(negative, 1, 3))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def metrics_from_counts(
    counts: np.ndarray, unknowns: Unknowns = "left_out"
) -> dict[str, np.ndarray]:
    """Counts of shape (..., 6), in the order of CELLS, to metrics of shape (...)."""
    tp, fp, tn, fn, unknown_yes, unknown_no = np.moveaxis(np.asarray(counts, float), -1, 0)
    read = tp + fp + tn + fn
    asked = read if unknowns == "left_out" else read + unknown_yes + unknown_no
    missed = fn + unknown_yes if unknowns == "wrong_in_accuracy_and_recall" else fn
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
