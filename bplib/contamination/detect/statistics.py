"""The tests behind the verdict. Questions that share a picture count as one cluster.

`changes` always has the shape (clusters, 1 + references): for the suspect and then each reference,
the answers gained minus those lost in each cluster. `sizes` counts each cluster's questions.
"""

import numpy as np
from scipy import special, stats

POWER = 0.8


def sign_flip_p(changes: np.ndarray) -> float:
    """The exact one-sided p of one model's drop, if each cluster could as well have gone up.

    With one question in each cluster this is McNemar's exact test.
    """
    sizes, counts = np.unique(np.abs(changes[changes != 0]).astype(int), return_counts=True)
    chance_of_losing = np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        step = np.zeros(size * count + 1)
        step[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chance_of_losing = np.convolve(chance_of_losing, step)
    lost = int(-changes[changes < 0].sum())
    return min(1.0, float(chance_of_losing[lost:].sum())) if lost else 1.0


def contrasts(changes: np.ndarray) -> np.ndarray:
    """The suspect's change, then its excess over each reference's: one column for each test."""
    return np.column_stack([changes[:, 0], changes[:, :1] - changes[:, 1:]])


def standard_errors(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Cluster-robust errors of the mean for each question, for each column."""
    clusters, total = len(sizes), sizes.sum()
    residuals = sums - np.outer(sizes, sums.sum(axis=0) / total)
    return np.sqrt((residuals**2).sum(axis=0) * clusters / (clusters - 1)) / total


def p_values(changes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """That of the drop, then a paired t-test of the difference in differences for each reference.

    The verdict needs every one to be small. That is an intersection-union test, whose p-value is
    the largest, with no correction for their number.
    """
    excess = contrasts(changes)[:, 1:]
    means, errors = excess.sum(axis=0) / sizes.sum(), standard_errors(excess, sizes)
    t = np.divide(means, errors, out=np.where(means < 0, -np.inf, np.inf), where=errors > 0)
    return np.array([sign_flip_p(changes[:, 0]), *special.stdtr(len(sizes) - 1, t)])


def detectable_drop(
    changes: np.ndarray, sizes: np.ndarray, draws: np.ndarray, alpha: float
) -> float:
    """The smallest true drop that would pass every test four times in five; NaN if none would.

    `draws` are bootstrap draws of the mean changes, the observed ones first. The noise, and each
    reference's own change, are taken to be as observed.
    """
    clusters = len(sizes)
    margins = stats.t.isf(alpha, clusters - 1) * standard_errors(contrasts(changes), sizes)
    margins[0] += 1 / sizes.sum()  # An exact test needs about one loss more than a normal one.
    noise = contrasts(draws[1:] - draws[0])
    needed = (noise + margins - np.array([0, *draws[0, 1:]])).max(axis=1)
    # Where no answer changed there is no noise to go by, but the exact test still needs so many
    # clusters to lose.
    fewest = int(np.ceil(-np.log2(alpha)))
    floor = stats.beta.ppf(POWER, fewest, clusters - fewest + 1)
    drop = float(np.maximum(floor, np.quantile(needed, POWER)))
    return drop if drop <= 1 else np.nan
