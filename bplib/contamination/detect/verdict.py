"""The verdict: did the score drop on the perturbed set, and by more than a clean model's?"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import N_BOOT, image_weights, interval
from bplib.contamination.detect import statistics
from bplib.contamination.detect.pairing import MIN_IMAGES, aligned, image_clusters, pair_runs
from bplib.errors import InputError
from bplib.runs import Run

FORMAT_VERSION = 1
_MEANINGS = {
    "contaminated": "The score drops, and by more than that of every reference.",
    "significant_drop": (
        "The score drops by more than chance. The perturbed set may just be harder: add a clean "
        "model's runs as a reference to tell."
    ),
    "no_evidence": "This does not show that the model never saw the benchmark.",
}


@dataclass(frozen=True)
class Comparison:
    """Against one clean reference. `difference` is the suspect's delta minus the reference's."""

    model: str
    delta: float
    difference: float
    difference_low: float
    difference_high: float
    p_value: float


@dataclass(frozen=True)
class Detection:
    """`delta` is perturbed minus original accuracy, over the `n` paired questions.

    `p_drop` tests the drop alone; `p_value` is the largest of it and the references' p-values.
    `detectable_drop` is the true drop that this set finds four times in five, or NaN.
    """

    model: str
    verdict: str
    p_value: float
    alpha: float
    n: int
    n_images: int
    original_accuracy: float
    perturbed_accuracy: float
    delta: float
    delta_low: float
    delta_high: float
    lost: int
    gained: int
    p_drop: float
    references: list[Comparison]
    detectable_drop: float
    lost_ids: list[str]
    gained_ids: list[str]
    warnings: list[str]

    def to_row(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | asdict(self)


def verdict_of(p_value: float, has_references: bool, alpha: float) -> str:
    """Never "clean": a small or partial leak can always hide in the noise."""
    if p_value > alpha:
        return "no_evidence"
    return "contaminated" if has_references else "significant_drop"


def detect(
    original: Run,
    perturbed: Run,
    references: Sequence[tuple[Run, Run]] = (),
    alpha: float = 0.05,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> Detection:
    """`references` are the (original, perturbed) runs of models believed to be clean."""
    if not 0 < alpha < 0.5:
        raise InputError(f"Bad alpha {alpha!r}. Valid values: above 0 and below 0.5.")
    pairs = pair_runs(original, perturbed)
    table, warnings = pairs.table, list(pairs.warnings)
    clusters = image_clusters(table)
    sizes = np.bincount(clusters)
    if len(sizes) < MIN_IMAGES:
        raise InputError(
            f"Too few items: {original.file} and {perturbed.file} pair {len(table)} questions on "
            f"{len(sizes)} images. A test needs at least {MIN_IMAGES} images, and some hundreds "
            "of questions to find a drop of 15 points."
        )

    tables = [table]
    for before, after in references:
        reference = pair_runs(before, after)
        tables.append(aligned(reference, pairs, f"{before.file} and {after.file}"))
        warnings += reference.warnings
        if tables[-1].equals(table):
            warnings.append(
                f"The reference {before.file} gave the suspect's own answers, so the two cannot "
                "differ. A reference must be another model."
            )
    changes = np.column_stack([np.bincount(clusters, _changes(rows)) for rows in tables])
    p_values = statistics.p_values(changes, sizes)
    chunks = image_weights([str(number) for number in range(len(sizes))], n_boot, seed)
    draws = np.vstack([weights @ changes / (weights @ sizes)[:, None] for weights in chunks])

    comparisons = [
        Comparison(
            model=before.model,
            delta=float(draws[0, column]),
            p_value=float(p_values[column]),
            **interval(draws[:, 0] - draws[:, column], "difference"),
        )
        for column, (before, _) in enumerate(references, start=1)
    ]
    lost, gained = (table.index[_changes(table) == step].tolist() for step in (-1, 1))
    return Detection(
        model=original.model,
        verdict=verdict_of(p_values.max(), bool(references), alpha),
        p_value=float(p_values.max()),
        alpha=alpha,
        n=len(table),
        n_images=len(sizes),
        original_accuracy=float(table["right_0"].mean()),
        perturbed_accuracy=float(table["right_1"].mean()),
        lost=len(lost),
        gained=len(gained),
        p_drop=float(p_values[0]),
        references=comparisons,
        detectable_drop=statistics.detectable_drop(changes, sizes, draws, alpha),
        lost_ids=lost,
        gained_ids=gained,
        warnings=list(dict.fromkeys(warnings)),
        **interval(draws[:, 0], "delta"),
    )


def _changes(table: pd.DataFrame) -> np.ndarray:
    return table["right_1"].to_numpy(int) - table["right_0"].to_numpy(int)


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
        f"The smallest drop that this set would detect {statistics.POWER:.0%} of the time is "
        f"{100 * found.detectable_drop:.1f} points.",
    ]


def _points(estimate: float, low: float, high: float) -> str:
    return f"{100 * estimate:+.1f} points (95% interval {100 * low:+.1f} to {100 * high:+.1f})"
