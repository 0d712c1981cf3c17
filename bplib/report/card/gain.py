"""The card's test of a run against its baseline, which is that of `bplib compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bplib.benchmarks.catalogue import CATALOGUE, benchmark_title, scorer_of
from bplib.report.card.card import Card, main_row
from bplib.report.card.subject import Subject
from bplib.report.formats import format_value
from bplib.scoring.compare import compare_runs
from bplib.scoring.evaluator import by_kind
from bplib.scoring.named_runs import unlike_conditions


def show_gain(card: Card, subject: Subject, metric: str, **boot: Any) -> None:
    if not subject.baseline:
        return
    card.heading("Against the baseline")
    named = {"this run": subject.runs, "the baseline": subject.baseline}
    named = {name: [replace(run, model=name) for run in runs] for name, runs in named.items()}
    shared = {run.benchmark for run in subject.baseline if metric in scorer_of(run).headline}
    paired = {name: [r for r in runs if r.benchmark in shared] for name, runs in named.items()}
    tests = compare_runs(
        paired, subject.official, "the baseline", [metric] * bool(shared), **boot
    ).pairs
    tests = [test for test in tests if test["n_compared"]]
    rescored = {CATALOGUE[t["benchmark"]].relabels: t for t in tests if t["rescored"]}
    gains = card.keep(
        "gain", [_gain(t, rescored.get(t["benchmark"])) for t in tests if not t["rescored"]]
    )
    if not gains:
        return card.say("The two runs have no question in common on which this metric applies.")
    files = ", ".join(dict.fromkeys(Path(run.file).name for run in subject.baseline))
    card.say(
        f"The baseline is {files}. A gain counts only if it is significant on the questions that",
        "both answered, and also with unknown answers counted wrong.",
    )
    for row in gains:
        card.say(f"{benchmark_title(row['benchmark'])}:", _verdict_on_gain(row))
    main = main_row(gains)
    card.verdicts.append(
        f"Against the baseline on {benchmark_title(main['benchmark'])}, {_verdict_on_gain(main)}"
    )
    card.doubts += map(card.in_titles, by_kind(unlike_conditions(named, "the baseline"), most=1))
    table, title = pd.DataFrame(gains), f"{format_value('metric', metric)} gain"
    card.table(
        table,
        "benchmark",
        "n",
        "gain",
        "p_holm",
        "repope_gain",
        gain=title,
        repope_gain="On RePOPE",
    )
    card.table(
        table, "benchmark", "fixed", "broken", *["yes_rate_change"] * ("yes_rate_change" in table)
    )


def _gain(test: dict[str, Any], rescored: dict[str, Any] | None) -> dict[str, Any]:
    row = {"benchmark": test["benchmark"], "n": test["n_compared"], "p_holm": test["p_value"]}
    for end in ("", "_low", "_high"):
        row[f"gain{end}"] = test[f"delta{end}"]
        row[f"repope_gain{end}"] = rescored and rescored[f"delta{end}"]
    row["significant"] = test["verdict"] != "no_evidence"
    row["survives_repope"] = rescored and rescored["verdict"] == "better"
    row["beyond_yes_rate"] = test.get("beyond_threshold")
    return row | {key: test[key] for key in test if "_change" in key or key in ("fixed", "broken")}


def _verdict_on_gain(row: dict[str, Any]) -> str:
    if not row["significant"]:
        return "there is no significant difference."
    if row["gain"] < 0:
        return "it is significantly worse."
    repope = {True: "; it survives RePOPE", False: "; it does not survive RePOPE"}
    sight = {
        True: "; it is more than a shift in yes rate",
        False: "; the data cannot tell it from a shift in yes rate",
    }
    more = repope.get(row["survives_repope"], "") + sight.get(row["beyond_yes_rate"], "")
    return f"the gain is significant{more}."
