"""What the experiment's predictions show: every detector's call on every model."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from bplib.analysis.bootstrap import N_BOOT
from bplib.analysis.ranking import ALPHA
from bplib.contamination.detect import baselines
from bplib.contamination.detect.verdict import detect, verdict_of
from bplib.errors import InputError
from bplib.paper.leak import design
from bplib.predictions.load import load_run
from bplib.report.formats import format_value
from bplib.runs import Run

# Each detector's title, the column of its signal, and whether it needs a clean model.
DETECTORS = {
    "ours": ("Our verdict", "delta", True),
    "ours_holm": ("Our verdict, after Holm", "delta", True),
    "exact_test": ("Exact test alone", "delta", False),
    "any_drop": ("Any drop", "delta", False),
    "circular": ("CircularEval", "circular_difference", True),
    "confusion": ("Choice confusion", "confusion_difference", False),
    "leakage": ("No-image leakage", "leakage_difference", True),
}
CLEAN = "Clean"
_BY_SIGN = ("any_drop", "circular", "confusion", "leakage")
_KEPT = (
    *("n", "n_images", "original_accuracy", "perturbed_accuracy", "lost", "gained"),
    *("delta", "delta_low", "delta_high", "p_drop", "p_value", "verdict", "detectable_drop"),
)

Runs = dict[str, dict[str, Run]]


def load_experiment(folder: Path) -> Runs:
    """Each model's run on each set, and under "blind" its run without the pictures."""
    names = list(design.CLEAN_TITLES)
    for arm in design.ARMS:
        # With no epoch the first is asked for, so that a missing arm is an error.
        epochs = {_epoch_of(path.name) for path in folder.glob(f"{arm}_epoch*.jsonl")} or {1}
        names += [design.checkpoint_name(arm, epoch) for epoch in sorted(epochs)]

    def run(name: str, part: str) -> Run:
        path = folder / f"{name}_{'blind_original' if part == 'blind' else part}.jsonl"
        if not path.is_file():
            raise InputError(f"{path} is missing. Run the experiment to its end with live=true.")
        return load_run(path)

    return {name: {part: run(name, part) for part in (*design.SETS, "blind")} for name in names}


def model_table(runs: Runs, n_boot: int = N_BOOT, seed: int = 0) -> pd.DataFrame:
    """A row for each model, with each detector's signal and, under its own key, its call."""
    table = pd.DataFrame([_identity(name) | _signals(runs, name, n_boot, seed) for name in runs])
    p_holm = multipletests(table["p_value"], method="holm")[1]
    return table.assign(
        p_holm=p_holm,
        ours=table["verdict"] == "contaminated",
        ours_holm=[verdict_of(p, True, ALPHA) == "contaminated" for p in p_holm],
        exact_test=table["p_drop"] <= ALPHA,
        **{key: table[DETECTORS[key][1]] < 0 for key in _BY_SIGN},
    )


def call_table(models: pd.DataFrame) -> pd.DataFrame:
    """The calls as text, each with its signal."""
    calls = {"model": models["model"], "Our verdict": np.where(models["ours"], "flag", "")}
    for key in _BY_SIGN:
        title, signal, _ = DETECTORS[key]
        calls[title] = [
            format_value("difference", value) + " flag" * flagged
            for value, flagged in zip(models[signal], models[key], strict=True)
        ]
    return pd.DataFrame(calls)


def requirement_table(models: pd.DataFrame) -> pd.DataFrame:
    """Park et al.'s three requirements, as they came out here.

    Practical: needs no clean model. Reliable: flags every contaminated checkpoint, however it was
    trained. Consistent: the signal grows with every epoch, in each way of training. False alarms
    are no part of these, and are counted beside them.
    """
    leaked, others = models[models["leaked"]], models[~models["leaked"]]
    return pd.DataFrame(
        {
            "key": key,
            "detector": title,
            "practical": not needs_clean,
            "reliable": bool(leaked[key].all()),
            "consistent": all(
                later < earlier
                for _, arm in leaked.groupby("arm")
                for earlier, later in pairwise(arm[signal])
            ),
            "found": int(leaked[key].sum()),
            "n_leaked": len(leaked),
            "false_alarms": int(others[key].sum()),
            "n_others": len(others),
        }
        for key, (title, signal, needs_clean) in DETECTORS.items()
    )


def fact_table(runs: Runs) -> pd.DataFrame:
    """Accuracy on the originals and twins for each kind of question, at each arm's last epoch."""
    last = {_identity(name)["arm"] if "_epoch" in name else name: name for name in runs}
    rows = []
    for name in last.values():
        original, twin = (
            runs[name][part].table.set_index("question_id") for part in design.SETS[:2]
        )
        facts = original["fact"][twin.index]
        before, after = ((t["answer"] == t["label"])[twin.index] for t in (original, twin))
        right = pd.DataFrame({"original_accuracy": before, "perturbed_accuracy": after})
        rows += [
            {"name": name, "model": _identity(name)["model"], "fact": fact, "n": len(own)}
            | own.mean().to_dict()
            for fact, own in right.groupby(facts, sort=False)
        ]
    return pd.DataFrame(rows)


def _epoch_of(name: str) -> int:
    return int(match[1]) if (match := re.search(r"_epoch(\d+)", name)) else 0


def _identity(name: str) -> dict[str, Any]:
    if name in design.CLEAN_TITLES:
        title = design.CLEAN_TITLES[name]
        return {"name": name, "model": title, "arm": CLEAN, "epochs": 0, "leaked": False}
    arm, epochs = design.ARMS[name.partition("_epoch")[0]], _epoch_of(name)
    title = f"{arm.title}, epoch {epochs}"
    return {"name": name, "model": title, "arm": arm.title, "epochs": epochs, "leaked": arm.leaked}


def _baseline_sample(runs: dict[str, Run]) -> Run:
    """The original run, cut down to the questions that the baselines took."""
    table = runs["original"].table
    taken = table["question_id"].isin(runs["confusion"].table["question_id"])
    return replace(runs["original"], table=table[taken])


def _signals(runs: Runs, name: str, n_boot: int, seed: int) -> dict[str, Any]:
    """The clean models are each other's reference. The baselines take one: the base model."""
    own, clean = runs[name], [runs[other] for other in design.CLEAN_TITLES if other != name]
    references = [(other["original"], other["perturbed"]) for other in clean]
    found = detect(own["original"], own["perturbed"], references, ALPHA, n_boot, seed)
    blind = own["blind"].table
    sample, clean_sample = (_baseline_sample(model) for model in (own, clean[0]))
    return {column: getattr(found, column) for column in _KEPT} | {
        "n_baseline": len(blind),
        "blind_accuracy": float(np.mean(blind["answer"] == blind["label"])),
        "circular_difference": baselines.circular_signal(
            (sample, own["circular"]), (clean_sample, clean[0]["circular"])
        ),
        "confusion_difference": baselines.confusion_signal(sample, own["confusion"]),
        "leakage_difference": baselines.leakage_signal(own["blind"], clean[0]["blind"]),
    }
