"""The model that a card is about, lined up with the study's models on the same questions."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bplib.analysis.checks import Finding
from bplib.analysis.relabel import relabel, with_rescored
from bplib.datasets.names import BENCHMARKS, REPOPE, RESCORED, benchmark_title
from bplib.errors import InputError, require_one_of
from bplib.evaluator import Evaluator, runs_of
from bplib.paths import locate
from bplib.runs import Run, stack
from bplib.study import Study

# Below this share of common questions a run is on another benchmark, whatever its name.
_MIN_SHARED = 0.9


@dataclass(frozen=True, eq=False)
class Subject:
    """`own` is the model's answer table. `lineup` adds the study's models, where they pair."""

    model: str
    is_example: bool
    runs: list[Run]
    own: pd.DataFrame
    lineup: pd.DataFrame
    baseline: pd.DataFrame | None
    notes: list[str]
    caveats: list[str]
    warnings: list[str]


def paths_in(text: str | list[str]) -> list[Path]:
    """A parameter that names one path, or several separated by commas."""
    if not isinstance(text, list) and locate(str(text)).exists() and str(text).strip():
        return [locate(str(text))]
    parts = text if isinstance(text, list) else str(text).split(",")
    return [locate(part.strip()) for part in parts if part.strip()]


def load_subject(
    study: Study, predictions: str = "", baseline: str = "", model: str = ""
) -> Subject:
    """Without `predictions`, the subject is one of the study's own models, as an example."""
    peers, findings, notes = stack(study.compared), study.findings(*BENCHMARKS), []
    if predictions:
        runs, warnings = _one_model(predictions, model)
        name = runs[0].model
        if name in {*study.titles, *study.titles.values()}:
            name = f"{name}_yours"
    else:
        name = str(model) or study.groups["All"][0]
        require_one_of("model", name, study.groups["All"])
        runs = [run for run in study.compared if run.model == name]
        warnings = [f.message for f in findings if any(run.model == name for run in f.runs)]
        peers = peers[peers["model"] != name]
        notes.append("No predictions were given, so this example is one of the study's own models.")
    own = _answers(runs, name, study)
    lineup = _lineup(own, with_rescored(peers, study.questions), notes)
    caveats = [
        f"Take {run.model} on {run.benchmark} with care: it contradicts that model's other runs."
        for run in _odd_runs_out(findings)
        if run.model != name and (lineup["benchmark"] == run.benchmark).any()
    ]
    before = None
    if baseline:
        baseline_runs, more = _one_model(baseline, "")
        files = ", ".join(dict.fromkeys(Path(run.file).name for run in baseline_runs))
        before = _answers(baseline_runs, f"{baseline_runs[0].model}, from {files}", study)
        warnings += [f"Baseline: {warning}" for warning in more]
    return Subject(name, not predictions, runs, own, lineup, before, notes, caveats, warnings)


def _odd_runs_out(findings: list[Finding]) -> list[Run]:
    """Where one run disagrees with several others of its model, that one is in doubt."""
    clashes = Counter(run for f in findings if f.check == "inconsistent answers" for run in f.runs)
    return [run for run, count in clashes.items() if count > 1]


def _one_model(files: str, model: str) -> tuple[list[Run], list[str]]:
    evaluator = Evaluator(paths_in(files))
    runs = runs_of(evaluator)
    names = list(dict.fromkeys(run.model for run in runs))
    if model in names:
        runs = [run for run in runs if run.model == model]
    elif model:
        runs = [replace(run, model=str(model)) for run in runs]
    elif len(names) > 1:
        raise InputError(
            f"{files} holds the models {', '.join(names)}. Set `model` to one of them, or to a new "
            "name if they are all the same model."
        )
    if len({run.benchmark for run in runs}) < len(runs):
        raise InputError(
            f"{files} holds several runs on one benchmark (models: {', '.join(names)}). "
            "Give one run for each."
        )
    others = [f"{name} " for name in names if model in names and name != model]
    return runs, [text for text in evaluator.warnings if not text.startswith(tuple(others))]


def _answers(runs: list[Run], name: str, study: Study) -> pd.DataFrame:
    """With POPE re-scored, which then takes the place of a separate RePOPE run."""
    answers = with_rescored(stack(runs), study.questions).assign(model=name)
    rescored = set(answers["benchmark"])
    answers = answers[
        ~answers["benchmark"].isin(
            r for r, s in zip(REPOPE, RESCORED, strict=True) if s in rescored
        )
    ]
    order = [*BENCHMARKS[:3], *RESCORED, *BENCHMARKS[3:]]
    position = answers["benchmark"].map(lambda name: (order + [name]).index(name))  # noqa: RUF005
    return answers.iloc[position.argsort(kind="stable")].reset_index(drop=True)


def _lineup(own: pd.DataFrame, peers: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    parts = [own.iloc[:0]]
    for benchmark, mine in own.groupby("benchmark", sort=False):
        theirs, title = peers[peers["benchmark"] == benchmark], benchmark_title(benchmark)
        shared = relabel(mine, theirs)
        if len(shared) < _MIN_SHARED * len(mine):
            notes.append(f"{title}: the study's models did not answer these questions, so no rank.")
            continue
        common = theirs[theirs["item"].isin(shared["item"])]
        if len(common) < len(theirs):
            notes.append(
                f"{title}: this run has {shared['item'].nunique():,} of the study's "
                f"{theirs['item'].nunique():,} questions, so every model is scored on those alone."
            )
        parts += [shared, common]
    return pd.concat(parts, ignore_index=True)
