"""Score prediction files, ours or another tool's."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from bplib.analysis.bootstrap import N_BOOT
from bplib.analysis.checks import check_runs
from bplib.analysis.scores import accuracy_only, category_scores, with_objects
from bplib.errors import InputError, require_one_of
from bplib.files import plain
from bplib.formatting import printable
from bplib.parsing import UNKNOWN
from bplib.parsing.rules import CONSERVATIVE, RULES
from bplib.predictions.load import load_runs, prediction_files
from bplib.runs import Run, stack
from bplib.scoring import (
    official_tables,
    rescored_runs,
    rule_disagreement,
    summarise,
    under_rule,
    with_size,
)

log = logging.getLogger(__name__)

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


class Evaluator:
    """The scores of a prediction file, or of several files and folders.

    `benchmark` is a name or a question file, for when the file does not tell. `columns` maps a
    role (response, label, question, image, ...) to a column of a home-made file, and `model`
    renames the model. What the run checks find is logged, and kept in `warnings`.
    """

    def __init__(
        self,
        path: Paths,
        benchmark: str | PathLike[str] | None = None,
        *,
        rule: str = CONSERVATIVE,
        columns: Mapping[str, str] | None = None,
        model: str | None = None,
        n_boot: int = N_BOOT,
        seed: int = 0,
    ) -> None:
        require_one_of("rule", rule, [CONSERVATIVE, *RULES])
        self._rule, self._n_boot, self._seed = rule, n_boot, seed
        given = [path] if isinstance(path, str | PathLike) else list(path)
        files = dict.fromkeys(file for item in given for file in prediction_files(Path(item)))
        if not files:
            raise InputError("No prediction file was given.")
        name = None if benchmark is None else str(benchmark)
        runs = [run for file in files for run in load_runs(file, name, columns, model)]
        official = official_tables(runs)
        self._runs = [with_size(run, official) for run in runs]
        self._rescored = rescored_runs(self._runs, official)

        self.warnings = [finding.message for finding in check_runs(self._runs, official)]
        if rule == CONSERVATIVE:
            self.warnings += filter(None, map(rule_disagreement, self._runs))
        for warning in self.warnings:
            log.warning("Warning: %s", printable(warning))

    def summaries(self) -> list[dict[str, Any]]:
        """One for each model and benchmark, then one for each POPE run re-scored on RePOPE."""
        return [self._summary(run) for run in self._runs + self._rescored]

    def summary(self, benchmark: str | None = None) -> dict[str, Any]:
        """Counts, metrics and 95% intervals. Name the benchmark if the file holds several."""
        return self._summary(self._one(benchmark))

    def per_category(self, column: str = "object") -> list[dict[str, Any]]:
        """Scores for each value of a column: `object`, or a field such as `attribute_type`."""
        rows = []
        for run in self._runs:
            answers, unknowns = under_rule(run, self._rule)
            answers = answers if "object" in answers else with_objects(answers)
            if column in answers:
                by = ("benchmark", "model")
                scores = category_scores(answers, column, by, self._n_boot, self._seed, unknowns)
                rows += [row if run.is_yes_no else accuracy_only(row) for row in plain(scores)]
        if not rows:
            raise InputError(f"No row of {self._runs[0].file} has a value for {column!r}.")
        return rows

    def unknowns(self) -> list[dict[str, Any]]:
        """Every response that the conservative parser could not read."""
        answers = stack(self._runs)
        columns = ["model", "benchmark", "question_id", "image", "question", "raw_answer"]
        return plain(answers.loc[answers["answer"] == UNKNOWN, columns])

    def _summary(self, run: Run) -> dict[str, Any]:
        return summarise(run, self._rule, self._n_boot, self._seed)

    def _one(self, benchmark: str | None) -> Run:
        runs = self._runs
        if benchmark is not None:
            everything = self._runs + self._rescored
            require_one_of("benchmark", benchmark, dict.fromkeys(r.benchmark for r in everything))
            runs = [r for r in self._runs if r.benchmark == benchmark] or [
                r for r in self._rescored if r.benchmark == benchmark
            ]
        if len(runs) > 1:
            names = "; ".join(run.name for run in runs)
            raise InputError(f"There are several runs ({names}). Name one, or use summaries().")
        return runs[0]


def runs_of(evaluator: Evaluator, rescored: bool = False) -> list[Run]:
    """For bplib's own use: runs are not part of the public interface."""
    return evaluator._runs + (evaluator._rescored if rescored else [])


def batch_evaluate(
    paths: Paths, *, rule: str = CONSERVATIVE, n_boot: int = N_BOOT, seed: int = 0
) -> list[dict[str, Any]]:
    """The summaries of every run in these files or folders, as `bplib score --json` prints them."""
    return Evaluator(paths, rule=rule, n_boot=n_boot, seed=seed).summaries()
