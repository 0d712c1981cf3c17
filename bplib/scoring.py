"""Score runs: the summary of each, its RePOPE counterpart, and the warnings that go with them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bplib.analysis.calibration import probability_scores
from bplib.analysis.checks import fingerprint
from bplib.analysis.metrics import CELLS, cell_of, metrics_from_counts
from bplib.analysis.relabel import relabel
from bplib.analysis.scores import accuracy_only, score_table
from bplib.datasets.benchmarks import official_questions
from bplib.datasets.names import BENCHMARKS, POPE
from bplib.errors import InputError, UnavailableError, require_one_of
from bplib.files import plain
from bplib.parsing.rules import CONSERVATIVE, RULES, Unknowns
from bplib.runs import Run, question_table

log = logging.getLogger(__name__)

_RULES_MAY_DIFFER_BY = 0.01


def official_tables(runs: Sequence[Run]) -> dict[str, pd.DataFrame]:
    """The official questions that bear on these runs, as far as they can be had."""
    wanted = []
    for run in runs:
        official_images = run.table["image"].str.match(r"COCO_val2014_|neg/|pos/").any()
        if run.benchmark in BENCHMARKS and official_images:
            wanted += [run.benchmark, *([f"re{run.benchmark}"] if run.benchmark in POPE else [])]
    tables = {}
    try:
        for name in dict.fromkeys(wanted):
            tables[name] = question_table(official_questions(name))
    except UnavailableError as error:
        log.warning("No RePOPE scores and no check against the official labels. %s", error)
    return tables


def with_size(run: Run, official: dict[str, pd.DataFrame]) -> Run:
    """A run whose questions are all official is partial if it lacks any."""
    questions = official.get(run.benchmark)
    if run.n_expected or questions is None or not run.table["item"].isin(questions["item"]).all():
        return run
    return replace(run, n_expected=len(questions))


def rescored_runs(runs: Sequence[Run], official: dict[str, pd.DataFrame]) -> list[Run]:
    """Each POPE run's answers under RePOPE's labels, unless it asked other questions than POPE."""
    rescored = []
    for run in runs:
        name = f"re{run.benchmark}"
        if run.benchmark not in POPE or name not in official:
            continue
        named = run.table[~run.table["image"].str.startswith("unnamed-")]
        if not named["item"].isin(official[run.benchmark]["item"]).all():
            log.warning("%s has other questions than POPE's, so it gets no RePOPE score.", run.file)
        elif len(table := relabel(run.table, official[name])):
            size = len(official[name])
            rescored.append(
                replace(run, benchmark=name, table=table, n_expected=size, rescored=True)
            )
    return rescored


def under_rule(run: Run, rule: str) -> tuple[pd.DataFrame, Unknowns]:
    """The run's answer table as the rule reads it, and what the rule does with unknowns."""
    require_one_of("rule", rule, [CONSERVATIVE, *RULES])
    if rule == CONSERVATIVE:
        return run.answers, "left_out"
    chosen, responses = RULES[rule], run.table["raw_answer"]
    if run.is_yes_no:
        read = responses.map({text: chosen.yes_no(text) for text in responses.unique()})
    elif chosen.choice:
        pairs = zip(responses, run.table["options"], strict=True)
        read = [chosen.choice(t, options) if options else chosen.yes_no(t) for t, options in pairs]
    else:
        raise InputError(f"{run.file}: the rule {rule!r} does not read multiple-choice answers.")
    return run.answers.assign(answer=read), chosen.unknowns


def summarise(run: Run, rule: str, n_boot: int, seed: int) -> dict[str, Any]:
    answers, unknowns = under_rule(run, rule)
    (scores,) = score_table(answers, n_boot=n_boot, seed=seed, unknowns=unknowns).to_dict("records")
    scores["n_correct"] = scores["tp"] + scores["tn"]
    scores = scores if run.is_yes_no else accuracy_only(scores)
    for extra in probability_scores(answers, n_boot, seed).to_dict("records"):
        scores |= extra
    return plain(
        {"model": run.model}
        | scores
        | {
            "n_images": answers["image"].nunique(),
            "n_expected": run.n_expected,
            "partial": run.partial,
            "rescored": run.rescored,
            "rule": rule,
            "edition": run.edition,
            "questions_digest": f"{fingerprint(run.table, ['item', 'label'])[1] % 2**64:016x}",
            "file": run.file,
        }
    )


def rule_disagreement(run: Run) -> str | None:
    """A warning if another tool would report a score more than a point away."""
    metrics = ("accuracy", "f1") if run.is_yes_no else ("accuracy",)
    scores = {}
    for rule in [CONSERVATIVE, *(r for r in RULES if run.is_yes_no or RULES[r].choice)]:
        answers, unknowns = under_rule(run, rule)
        found = metrics_from_counts(np.bincount(cell_of(answers), minlength=len(CELLS)), unknowns)
        scores[rule] = np.array([found[metric] for metric in metrics])
    for column, metric in enumerate(metrics):
        ours = scores[CONSERVATIVE][column]
        others = [
            f"{values[column]:.3f} under --rule {rule}"
            for rule, values in scores.items()
            if abs(values[column] - ours) > _RULES_MAY_DIFFER_BY
        ]
        if others:
            return f"{run.name} has {metric} {ours:.3f}, but {' and '.join(others)}."
    return None
