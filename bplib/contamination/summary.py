"""A detection in plain sentences."""

import math

from bplib.contamination.detect import Detection
from bplib.contamination.statistics import POWER

_MEANINGS = {
    "contaminated": "The score drops, and by more than that of every reference.",
    "significant_drop": (
        "The score drops by more than chance. The perturbed set may just be harder: add a clean "
        "model's runs as a reference to tell."
    ),
    "no_evidence": "This does not show that the model never saw the benchmark.",
}


def describe(found: Detection) -> list[str]:
    lines = [
        f"{found.model}: {found.n} paired questions on {found.n_images} images.",
        f"Accuracy goes from {found.original_accuracy:.1%} to {found.perturbed_accuracy:.1%}, a "
        f"change of {_points(found.delta, found.delta_low, found.delta_high)}.",
        f"{found.lost} answers are lost and {found.gained} gained (exact paired test, "
        f"p = {found.p_drop:.2g}).",
    ]
    lines += [
        f"Against {other.model}, which changes by {100 * other.delta:+.1f}: "
        f"{_points(other.difference, other.difference_low, other.difference_high)}, "
        f"p = {other.p_value:.2g}."
        for other in found.references
    ]
    lines.append(f"Verdict: {found.verdict} (p = {found.p_value:.2g}). {_MEANINGS[found.verdict]}")
    if math.isnan(found.detectable_drop):
        return [*lines, "This set is too small to detect a drop of any size reliably."]
    return [
        *lines,
        f"The smallest drop that this set would detect {POWER:.0%} of the time is "
        f"{100 * found.detectable_drop:.1f} points.",
    ]


def _points(estimate: float, low: float, high: float) -> str:
    return f"{100 * estimate:+.1f} points (95% interval {100 * low:+.1f} to {100 * high:+.1f})"
