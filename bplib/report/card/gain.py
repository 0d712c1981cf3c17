"""The card's test of a run against its baseline, which is that of `bplib compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bplib.benchmarks.catalogue import CATALOGUE, benchmark_title, scorer_of
from bplib.report.card.card import Card, main_row
from bplib.report.card.subject import Subject
from bplib.scoring.compare import compare_runs
from bplib.scoring.evaluator import by_kind
from bplib.scoring.named_runs import unlike_conditions


def show_gain(card: Card, subject: Subject, metric: str, **boot: Any) -> None:
    if not subject.baseline:
        return
    card.heading("Against the baseline")
    named = {"this run": subject.runs, "the baseline": subject.baseline}
    named = {name: [replace(run, model=name) for run in runs] for name, runs in named.items()}
    by_metric: dict[str, set[str]] = {}
    for run in subject.baseline:
        headline = scorer_of(run).headline
        by_metric.setdefault(metric if metric in headline else headline[0], set()).add(
            run.benchmark
        )
    tests = []
    for own, names in by_metric.items():
        paired = {name: [r for r in runs if r.benchmark in names] for name, runs in named.items()}
        results = compare_runs(paired, subject.official, "the baseline", [own], **boot)
        tests += [test for test in results.pairs if test["n_compared"]]
    rescored = {CATALOGUE[t["benchmark"]].relabels: t for t in tests if t["rescored"]}
    gains = card.keep(
        "gain", [_gain(t, rescored.get(t["benchmark"])) for t in tests if not t["rescored"]]
    )
    if not gains:
        return card.say("The two runs have no question in common.")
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
    table = pd.DataFrame(gains)
    repope = ["repope_gain"] * bool(rescored)
    headings = {"gain": "Difference", "repope_gain": "On RePOPE"}
    card.table(table, "benchmark", "metric", "n", "gain", "p_holm", *repope, **headings)
    changes = [
        name for name in ("yes_rate_change", "matched_gain", "recall_change") if name in table
    ]
    card.table(table, "benchmark", "fixed", "broken", *changes, matched_gain="At matched length")


def _gain(test: dict[str, Any], rescored: dict[str, Any] | None) -> dict[str, Any]:
    row = {"benchmark": test["benchmark"], "n": test["n_compared"], "p_holm": test["p_value"]}
    for end in ("", "_low", "_high"):
        row[f"gain{end}"] = test[f"delta{end}"]
        row[f"repope_gain{end}"] = rescored and rescored[f"delta{end}"]
        if "matched_delta" in test:
            row[f"matched_gain{end}"] = test[f"matched_delta{end}"]
    row |= {"metric": test["metric"], "verdict": test["verdict"]}
    row["significant"] = test["verdict"] != "no_evidence"
    row["beyond_brevity"] = test.get("beyond_brevity")
    row["survives_repope"] = rescored and rescored["verdict"] == "better"
    row["beyond_yes_rate"] = test.get("beyond_threshold")
    return row | {key: test[key] for key in test if "_change" in key or key in ("fixed", "broken")}


def _verdict_on_gain(row: dict[str, Any]) -> str:
    if not row["significant"]:
        return "there is no significant difference."
    if row["verdict"] == "worse":
        return "it is significantly worse."
    repope = {True: "; it survives RePOPE", False: "; it does not survive RePOPE"}
    sight = {
        True: "; it is more than a shift in yes rate",
        False: "; the data cannot tell it from a shift in yes rate",
    }
    more = repope.get(row["survives_repope"], "") + sight.get(row["beyond_yes_rate"], "")
    brevity = {True: "; it is more than brevity", False: "; it may be only brevity"}
    return f"the gain is significant{more}{brevity.get(row['beyond_brevity'], '')}."
