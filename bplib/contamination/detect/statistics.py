"""The tests behind the verdict. Questions that share a picture count as one cluster.

`changes` always has the shape (clusters, 1 + references): for the suspect and then each reference,
the answers gained minus those lost in each cluster. `sizes` counts each cluster's questions.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy import special, stats

from bplib.contamination.detect.pairing import MIN_IMAGES
from bplib.contamination.detect.pull import Pulls

POWER = 0.8
# How far one clean model's change in accuracy lies from the next one's: a standard deviation.
SPREAD = 0.05
# A normal score must move by this many standard deviations for each unit of accuracy near 50%.
_SCATTER_PER_ACCURACY = np.sqrt(2 * np.pi)


def sign_flip_p(changes: np.ndarray) -> float:
    """The exact one-sided p of one model's drop, if each cluster could as well have gone up.

    With one question in each cluster this is McNemar's exact test.
    """
    sizes, counts = np.unique(np.abs(changes[changes != 0]).astype(int), return_counts=True)
    chance_of_losing = np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        step = np.zeros(size * count + 1)
        step[::size] = _fair_binomial(count)
        chance_of_losing = np.convolve(chance_of_losing, step)
    lost = int(-changes[changes < 0].sum())
    return min(1.0, float(chance_of_losing[lost:].sum())) if lost else 1.0


@lru_cache(maxsize=1024)
def _fair_binomial(count: int) -> np.ndarray:
    """Cached, since a simulation asks for the same few thousands of times."""
    return stats.binom.pmf(np.arange(count + 1), count, 0.5)


def contrasts(sums: np.ndarray) -> np.ndarray:
    """The suspect's column, then its excess over the references' mean if there are any."""
    if sums.shape[1] == 1:
        return sums
    return np.column_stack([sums[:, 0], sums[:, 0] - sums[:, 1:].mean(axis=1)])


def standard_errors(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Cluster-robust errors of the mean for each question, for each column."""
    clusters, total = len(sizes), sizes.sum()
    residuals = sums - np.outer(sizes, sums.sum(axis=0) / total)
    return np.sqrt((residuals**2).sum(axis=0) * clusters / (clusters - 1)) / total


def contrast_errors(sums: np.ndarray, sizes: np.ndarray, spread: float) -> np.ndarray:
    """More questions do not shrink `spread`: the suspect and each reference are one draw of it."""
    errors = standard_errors(contrasts(sums), sizes)
    if n_references := sums.shape[1] - 1:
        errors[1] = np.sqrt(errors[1] ** 2 + spread**2 * (1 + 1 / n_references))
    return errors


def excess_p(sums: np.ndarray, sizes: np.ndarray, spread: float = 0.0) -> float:
    """A one-sided t-test that the suspect's mean is above the references', or alone, above 0."""
    mean = contrasts(sums)[:, -1].sum() / sizes.sum()
    error = contrast_errors(sums, sizes, spread)[-1]
    return float(special.stdtr(len(sizes) - 1, -mean / error)) if error else float(mean <= 0)


def drop_test(changes: np.ndarray, sizes: np.ndarray, spread: float) -> float:
    """The score must drop, and by more than the references'.

    That is an intersection-union test, whose p-value is the larger, with no correction.
    """
    alone = sign_flip_p(changes[:, 0])
    return max(alone, excess_p(-changes, sizes, spread)) if changes.shape[1] > 1 else alone


def cluster_sums(values: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Sums and sizes, over the rows of `values` that hold no NaN. None if too few pictures do."""
    whole = np.isfinite(values).all(axis=1)
    _, numbers, sizes = np.unique(clusters[whole], return_inverse=True, return_counts=True)
    if len(sizes) < MIN_IMAGES:
        return None
    return np.column_stack([np.bincount(numbers, column) for column in values[whole].T]), sizes


def pull_test(
    pulls: Sequence[Pulls], clusters: np.ndarray, exact_twin: bool, spread: float
) -> float | None:
    """`pulls` are the suspect's and then the references'. None where the pull cannot be judged.

    Unless the twin is exact, the old answer may be the likeliest from the text alone and pull at
    clean models too. So there the pull must also be above the references'.
    """
    if not (own := cluster_sums(pulls[0].raw[:, None], clusters)):
        return None
    if exact_twin:
        return excess_p(*own)
    shared = cluster_sums(np.column_stack([each.standardised for each in pulls]), clusters)
    if len(pulls) == 1 or not shared:
        return None
    return max(excess_p(*own), excess_p(*shared, spread * _SCATTER_PER_ACCURACY))


def run_tests(
    changes: np.ndarray,
    pulls: Sequence[Pulls],
    clusters: np.ndarray,
    exact_twin: bool,
    spread: float,
) -> dict[str, float]:
    """The p-value of each test that these runs allow."""
    tests = {"drop": drop_test(changes, np.bincount(clusters), spread)}
    pull = pull_test(pulls, clusters, exact_twin, spread) if pulls else None
    return tests if pull is None else tests | {"pull": pull}


def overall_p(tests: Mapping[str, float]) -> float:
    """Any one test may raise the alarm, so they share the 5% (Bonferroni's correction)."""
    return min(1.0, len(tests) * min(tests.values()))


def detectable_drop(
    changes: np.ndarray, sizes: np.ndarray, draws: np.ndarray, alpha: float, spread: float
) -> float:
    """The smallest true drop that would pass the drop's test four times in five; NaN if none would.

    `draws` are bootstrap draws of the mean changes, the observed ones first. The noise, and the
    references' own changes, are taken to be as observed.
    """
    clusters = len(sizes)
    margins = stats.t.isf(alpha, clusters - 1) * contrast_errors(changes, sizes, spread)
    margins[0] += 1 / sizes.sum()  # An exact test needs about one loss more than a normal one.
    without_own_change = draws - draws[0, 0] * (np.arange(draws.shape[1]) == 0)
    needed = (contrasts(without_own_change[1:]) + margins).max(axis=1)
    # Where no answer changed there is no noise to go by, but the exact test still needs so many
    # clusters to lose.
    fewest = int(np.ceil(-np.log2(alpha)))
    floor = stats.beta.ppf(POWER, fewest, clusters - fewest + 1)
    drop = float(np.maximum(floor, np.quantile(needed, POWER)))
    return drop if drop <= 1 else np.nan
