"""The whole verdict's false alarms and power, on simulated models that keep their probabilities.

A model scores each option by the sum of its sight, a favourite letter, a lean to the old answer
and noise. Unless the twin is exact, every model leans to the old answer from the text alone, the
twin is 5 points harder, and each model's change and lean vary by a further 5 points' worth.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import log_softmax

from bplib.contamination.detect.pull import Pulls, pulls
from bplib.contamination.detect.statistics import SPREAD, overall_p, run_tests
from bplib.errors import require_integer

SIZES = (50, 200, 440, 2000)
# What the suspect's memory is worth, in accuracy, for each column of the table.
LEAKS = {"false_alarms": 0.0, "power_5": 0.05, "power_15": 0.15}
_N_REFERENCES, _PER_PICTURE = 3, 5
_ACCURACY = {4: 0.6, 2: 0.75}
_HARDER = _VARIATION = 0.05
# In standard deviations of an option's noise.
_LETTER_BIAS, _TEXT_LEAN, _PICTURE_LUCK = 1.0, 0.3, 0.4
# The share of the noise that comes with the question's text, for both pictures and every model.
_TEXT_SHARE = 0.3
_CALIBRATION_QUESTIONS = 100_000


@dataclass(frozen=True)
class Models:
    """A kind of benchmark, and the models that take it."""

    n_options: int
    exact_twin: bool

    def draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Scores (models, 2 sets, n, options) of clean models, and the labels (2 sets, n)."""
        count, inexact = 1 + _N_REFERENCES, not self.exact_twin
        scores, labels = self._noise(count, n, rng)
        accuracy = rng.normal(_ACCURACY[self.n_options], _VARIATION, count)
        change = rng.normal(-_HARDER, _VARIATION, count) * inexact
        lean = rng.normal(_TEXT_LEAN, self.lean_worth(_VARIATION), count) * inexact
        # Sight makes up for the lean, so that each model has the accuracies that were drawn.
        sight = self._sight_for(np.column_stack([accuracy, accuracy + change]))
        sight += np.outer(lean, [-1, 1 / (self.n_options - 1)])
        marks = np.eye(self.n_options)[labels]
        scores += sight[..., None, None] * marks + lean[:, None, None, None] * marks[0]
        return scores, labels

    def lean_worth(self, drop: float) -> float:
        """The lean to the old answer that makes an average model drop by so much."""
        return drop / 0.1 * self._lean_worth_ten_points

    def _noise(self, count: int, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        options, marks = self.n_options, np.eye(self.n_options)
        old = rng.integers(options, size=n)
        labels = np.stack([old, (old + rng.integers(1, options, n)) % options])
        luck = rng.normal(0, _PICTURE_LUCK, (count, 2, n // _PER_PICTURE, 1))
        scores = (
            np.sqrt(_TEXT_SHARE) * rng.normal(size=(n, options))
            + np.sqrt(1 - _TEXT_SHARE) * rng.normal(size=(count, 2, n, options))
            + luck.repeat(_PER_PICTURE, axis=2) * marks[labels]
            + _LETTER_BIAS * marks[rng.integers(options, size=count)][:, None, None]
        )
        return scores, labels

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        scores, labels = self._noise(1, _CALIBRATION_QUESTIONS, np.random.default_rng(0))
        return scores[0], np.eye(self.n_options, dtype=bool)[labels]

    def _shortfalls(self, lean: float) -> np.ndarray:
        """How much sight each sampled question needs to come out right, on both sets."""
        scores, right = self._sample
        scores = scores + lean * right[0]
        return np.where(right, -np.inf, scores).max(axis=2) - scores[right].reshape(2, -1)

    @cached_property
    def _sorted_shortfalls(self) -> np.ndarray:
        return np.sort(self._shortfalls(0).ravel())

    def _sight_for(self, accuracy: np.ndarray) -> np.ndarray:
        needed = self._sorted_shortfalls
        return needed[(accuracy.clip(0.01, 0.99) * len(needed)).astype(int)]

    @cached_property
    def _lean_worth_ten_points(self) -> float:
        sight = self._sight_for(np.array(_ACCURACY[self.n_options]))

        def excess_drop(lean: float) -> float:
            before, after = (self._shortfalls(lean) < sight).mean(axis=1)
            return before - after - 0.1

        return brentq(excess_drop, 0, 2, xtol=1e-3)


def error_rates(models: Models, n: int, n_runs: int, seed: int = 0) -> pd.DataFrame:
    """The share of runs flagged at 5%, for each number of references, with and without the pull."""
    require_integer("n_runs", n_runs, 1)
    rng = np.random.default_rng([seed, n, models.n_options, models.exact_twin])
    clusters, exact = np.arange(n) // _PER_PICTURE, models.exact_twin
    counts = [0] if exact else range(1, _N_REFERENCES + 1)
    calls = []
    for _ in range(n_runs):
        (suspect, *references), labels = models.draw(n, rng)
        sureness = rng.lognormal(0, 0.5, 1 + len(references))
        old = np.eye(models.n_options)[labels[0]]
        clean = [_evidence(*model, labels) for model in zip(references, sureness[1:], strict=True)]
        for leak, drop in LEAKS.items():
            own = _evidence(suspect + models.lean_worth(drop) * old, sureness[0], labels)
            for count in counts:
                changes, leans = zip(own, *clean[:count], strict=True)
                tests = run_tests(
                    np.column_stack(changes), leans, clusters, exact, SPREAD * bool(count)
                )
                calls += [
                    (True, count, leak, overall_p(tests) <= 0.05),
                    (False, count, leak, tests["drop"] <= 0.05),
                ]
    table = pd.DataFrame(calls, columns=["probabilities", "n_references", "leak", "flagged"])
    rates = table.groupby(["probabilities", "n_references", "leak"], sort=False)["flagged"].mean()
    world = {"n_options": models.n_options, "n": n, "n_runs": n_runs}
    return rates.unstack()[list(LEAKS)].rename_axis(columns=None).reset_index().assign(**world)


def _evidence(scores: np.ndarray, sureness: float, labels: np.ndarray) -> tuple[np.ndarray, Pulls]:
    before, after = (scores.argmax(axis=2) == labels).astype(int)
    changes = (after - before).reshape(-1, _PER_PICTURE).sum(axis=1)
    return changes, pulls(log_softmax(scores * sureness, axis=2), labels, labels[0])


def error_rate_table(n_runs: int, seed: int = 0) -> pd.DataFrame:
    """No references stands for an exact twin."""
    kinds = [Models(*kind) for kind in product(_ACCURACY, (True, False))]
    table = pd.concat(error_rates(models, n, n_runs, seed) for models in kinds for n in SIZES)
    order = ["probabilities", "n_options", "n_references", "n"]
    table = table.sort_values(order, ascending=[False, False, True, True], ignore_index=True)
    return table[[*order, *LEAKS, "n_runs"]]


def error_rate_grid(rates: pd.DataFrame) -> pd.DataFrame:
    """`error_rate_table` as text: "false alarms / both powers" in percent, for each size."""
    cells = rates.assign(
        Evidence=np.where(rates["probabilities"], "Probabilities", "Answers"),
        Options=rates["n_options"].astype(str),
        References=[str(count or "Exact twin") for count in rates["n_references"]],
        n=rates["n"].map("{:,}".format),
        text=[f"{a:.1f} / {b:.0f} / {c:.0f}" for a, b, c in 100 * rates[list(LEAKS)].to_numpy()],
    )
    rows = ["Evidence", "Options", "References"]
    grid = cells.pivot_table("text", rows, "n", aggfunc="first", sort=False)
    return grid.rename_axis(columns=None).reset_index()
