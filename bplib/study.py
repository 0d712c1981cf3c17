"""A study: whose predictions the notebooks compare, with the reader's own runs joined in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from bplib.analysis.checks import Finding, check_runs, fingerprint, split_comparable
from bplib.analysis.relabel import with_rescored
from bplib.datasets.benchmarks import official_questions
from bplib.datasets.download import fetch
from bplib.datasets.names import BENCHMARKS
from bplib.datasets.sources import published_predictions
from bplib.errors import UnavailableError, require_one_of
from bplib.paths import embedded, locate, results_dir
from bplib.predictions.load import load_runs, prediction_files
from bplib.predictions.naming import names_in
from bplib.runs import Run, question_table, stack
from bplib.scoring import with_size

STUDIES = ("auto", "published", "scenes")
PUBLISHED_MODELS = {
    "llava_ov_7b": "LLaVA-OV-7B",
    "qwen2vl_7b": "Qwen2-VL-7B",
    "llama32v_11b": "Llama-3.2-11B",
    "internvl2_8b": "InternVL2.5-8B",
    "phi35v_4b": "Phi-3.5-Vision",
    "paligemma2_3b": "PaliGemma2-3B",
}
_PUBLISHED_7B_PLUS = ("llava_ov_7b", "qwen2vl_7b", "llama32v_11b", "internvl2_8b")
_DESCRIPTIONS = {
    "published": "the predictions that Beyond-POPE released, on real photographs",
    "scenes": "our own runs of small models on drawn scenes, which stand in for each benchmark",
}


@dataclass(frozen=True, eq=False)
class Study:
    """`compared` runs all answer the same questions; `apart` maps the others to the reason.

    `set_aside` are further files that came with the study; only the run checks look at them.
    The first of `groups` is the one that the paper's claims are about.
    """

    name: str
    compared: list[Run]
    apart: dict[Run, str]
    set_aside: list[Run]
    questions: dict[str, pd.DataFrame]
    groups: dict[str, list[str]]
    titles: dict[str, str]
    notes: list[str]

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.name]

    @cached_property
    def _answers(self) -> pd.DataFrame:
        return with_rescored(stack(self.compared), self.questions)

    def answers(self, *benchmarks: str) -> pd.DataFrame:
        """The answer table of the compared runs on these benchmarks, in this order."""
        table = self._answers
        return pd.concat([table[table["benchmark"] == b] for b in benchmarks], ignore_index=True)

    def findings(self, *benchmarks: str) -> list[Finding]:
        runs = [*self.compared, *self.apart, *self.set_aside]
        return check_runs([run for run in runs if run.benchmark in benchmarks], self.questions)


def resolve_study(name: str) -> tuple[str, str | None]:
    """The study to use, and the reason if `auto` had to fall back."""
    require_one_of("study", name, STUDIES)
    if name == "scenes":
        return name, None
    try:
        _files_of("published")
        _official_questions()
    except UnavailableError as error:
        if name == "published":
            raise
        return "scenes", f"The published predictions are out of reach. {error}"
    return "published", None


def load_study(
    study: str = "auto",
    predictions_dir: str | Path = "",
    models: str | Sequence[str] = "",
    group: str | Sequence[str] = "",
    with_yours: bool = True,
) -> Study:
    """`models` and `group` are lists of names, or names separated by commas."""
    name, fallback = resolve_study(study)
    notes = [f"{fallback} The embedded study is used instead."] if fallback else []
    own = [run for file in _files_of(name) for run in load_runs(file)]
    if name == "published":
        titles, questions = dict(PUBLISHED_MODELS), _official_questions()
    else:
        titles = scenes_titles()
        questions = {run.benchmark: run.table for run in own}
    members = list(titles)

    theirs = _runs_in(predictions_dir) if with_yours else []
    theirs = _joinable(theirs, {run.model for run in own} | set(titles.values()), notes)
    joined = sorted({run.model for run in theirs})
    titles |= {model: model for model in joined}
    known = [*members, *joined, *sorted({run.model for run in own} - set(members))]
    chosen = _names("model", models, known) or members + joined
    titles |= {model: titles.get(model, model) for model in chosen}

    runs = [with_size(run, questions) for run in own + theirs]
    selected = sorted((r for r in runs if r.model in chosen), key=lambda r: chosen.index(r.model))
    compared, apart = split_comparable(selected, questions)
    notes += _own_question_notes(compared, questions)
    set_aside = [run for run in runs if run.model not in titles and not models]
    groups = _groups(name, members, chosen, _names("group member", group, chosen))
    return Study(name, compared, apart, set_aside, questions, groups, titles, notes)


def scenes_titles() -> dict[str, str]:
    models = sorted({names_in(file)[0] for file in _files_of("scenes")})
    return {m: m.upper().replace("SMOLVLM_", "SmolVLM-").replace("_4BIT", " 4-bit") for m in models}


def _files_of(study: str) -> list[Path]:
    if study == "published":
        return [fetch(remote) for remote in published_predictions()]
    return prediction_files(embedded("results/scenes/predictions"))


def _official_questions() -> dict[str, pd.DataFrame]:
    return {benchmark: question_table(official_questions(benchmark)) for benchmark in BENCHMARKS}


def _runs_in(predictions_dir: str | Path) -> list[Run]:
    if predictions_dir:
        files = prediction_files(locate(str(predictions_dir)))
    else:
        default = results_dir() / "predictions"
        files = prediction_files(default) if any(default.glob("*.jsonl")) else []
    return [run for file in files for run in load_runs(file)]


def _joinable(runs: list[Run], taken: set[str], notes: list[str]) -> list[Run]:
    """The reader's runs on the study's benchmarks, under names that the study does not use."""
    if unused := [Path(run.file).name for run in runs if run.benchmark not in BENCHMARKS]:
        notes.append(
            f"Not used, as they are on none of the paper's benchmarks: {', '.join(unused)}."
        )
    runs = [run for run in runs if run.benchmark in BENCHMARKS]
    names = {run.model: run.model for run in runs}
    for clash in sorted(taken & set(names)):
        while names[clash] in taken or (names[clash] != clash and names[clash] in names):
            names[clash] += "_yours"
        notes.append(f"Your {clash} is shown as {names[clash]}, since the study has that name.")
    return [replace(run, model=names[run.model]) for run in runs]


def _names(what: str, given: str | Sequence[str], valid: Sequence[str]) -> list[str]:
    parts = given if isinstance(given, list | tuple) else str(given or "").split(",")
    names = list(dict.fromkeys(filter(None, (str(part).strip() for part in parts))))
    for name in names:
        require_one_of(what, name, valid)
    return names


def _own_question_notes(compared: list[Run], questions: dict[str, pd.DataFrame]) -> list[str]:
    return [
        f"No selected run has exactly the study's {name} questions, so its scores are on the "
        f"runs' own {len(run.table):,} rows."
        for name, run in {run.benchmark: run for run in compared}.items()
        if fingerprint(run.table, ["item", "label"])
        != fingerprint(questions[name], ["item", "label"])
    ]


def _groups(
    study: str, members: list[str], chosen: list[str], custom: list[str]
) -> dict[str, list[str]]:
    if study == "published":
        label, subset = "7B+", list(_PUBLISHED_7B_PLUS)
    else:
        label, subset = "Full precision", [name for name in members if not name.endswith("4bit")]
    everyone_and_more = set(chosen) > set(members)
    groups = {"All": members if everyone_and_more else chosen}
    if custom:
        groups["Your group"] = custom
    elif set(subset) < set(chosen):
        groups[label] = subset
    if everyone_and_more:
        groups["With yours"] = chosen
    return groups
