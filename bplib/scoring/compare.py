"""Named runs side by side: each method against a baseline, or every pair."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import N_BOOT
from bplib.analysis.paired import Difference, Lineup
from bplib.analysis.ranking import ALPHA, holm
from bplib.benchmarks.catalogue import CATALOGUE, looks_official, scorer_of
from bplib.errors import InputError, require_one_of
from bplib.parsing import UNKNOWN
from bplib.parsing.rules import CONSERVATIVE
from bplib.runs import Run
from bplib.scoring.evaluator import rule_for
from bplib.scoring.rescore import rescored_runs

_OF_YES_AND_NO = {"fp": "false_positives", "yes_rate": "yes_rate", "d_prime": "d_prime"}
_MOST_COVERAGE_LOST = 0.05
Named = Mapping[str, Sequence[Run]]


@dataclass(frozen=True, eq=False)
class Results:
    """`rows` has one for each name, benchmark and metric, and `pairs` one for each test."""

    rows: list[dict[str, Any]]
    pairs: list[dict[str, Any]]
    lineups: dict[str, Lineup]


def compare_runs(
    named: Named,
    official: Mapping[str, pd.DataFrame],
    baseline: str | None = None,
    metrics: Sequence[str] = (),
    rule: str = CONSERVATIVE,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> Results:
    """`official` holds the questions with which runs are re-scored."""
    results = Results([], [], {})
    valid: dict[str, Any] = {}
    for benchmark, runs in _by_benchmark(named, official).items():
        first = next(iter(runs.values()))[0]
        tables = {name: [run.table for run in own] for name, own in runs.items()}
        whole = [n for n, own in runs.items() if all(r.n_expected and not r.partial for r in own)]
        lineup = Lineup(tables, scorer_of(first), rule_for(first, rule), whole, n_boot, seed)
        results.lineups[benchmark] = lineup
        offered = lineup.scorer.scores(first.table)
        valid |= offered
        # Accuracy before F1, as papers print them.
        wanted = metrics or [name for name in offered if name in lineup.scorer.headline]
        chosen = [metric for metric in dict.fromkeys(wanted) if metric in offered]
        results.rows.extend(_scores(lineup, runs, chosen))
        rescored = any(run.rescored for own in runs.values() for run in own)
        labels = {"benchmark": benchmark, "rescored": rescored}
        pairs = combinations(runs, 2)
        for name, other in [(n, baseline) for n in runs if baseline in runs] if baseline else pairs:
            if name != other and chosen:
                tests = _tests(lineup, name, other, chosen, against_baseline=bool(baseline))
                results.pairs.extend({"name": name, "other": other} | labels | t for t in tests)
    for metric in metrics:
        require_one_of("metric", metric, valid)
    _judge(results)
    (_add_differences if baseline else _add_who_differs)(results)
    return results


def _by_benchmark(
    named: Named, official: Mapping[str, pd.DataFrame]
) -> dict[str, dict[str, list[Run]]]:
    """In the catalogue's order. A name's own run takes the place of its re-scored answers."""
    found: dict[str, dict[str, list[Run]]] = {}
    for name, runs in named.items():
        own = {run.benchmark for run in runs}
        rescored = [run for run in rescored_runs(runs, official) if run.benchmark not in own]
        for run in (*runs, *rescored):
            alike = found.setdefault(run.benchmark, {})
            first = next(iter(alike.values()), [run])[0]
            if scorer_of(first) is not scorer_of(run):
                raise InputError(f"{first.file} and {run.file} ask different kinds of question.")
            seeds = alike.setdefault(name, [])
            if seeds and not run.table["item"].isin(seeds[0].table["item"]).any():
                raise InputError(
                    f"{seeds[0].file} and {run.file} would be seeds of {name} on {run.benchmark}, "
                    "but share no question. Give each benchmark its own file name, or join a "
                    "run's parts into one file."
                )
            seeds.append(run)
    places = {name: place for place, name in enumerate(CATALOGUE)}
    return dict(sorted(found.items(), key=lambda item: places.get(item[0], len(places))))


def _scores(lineup: Lineup, runs: Named, metrics: Sequence[str]) -> Iterator[dict[str, Any]]:
    standing = {m: {name: lineup.standing(name, m) for name in runs} for m in metrics}
    for name, own in runs.items():
        about = {
            "n": min(len(run.table) for run in own),
            "n_unknown": max(int((run.table["answer"] == UNKNOWN).sum()) for run in own),
            "partial": any(run.partial for run in own),
            "rescored": any(run.rescored for run in own),
            "stand_in": own[0].benchmark in CATALOGUE and not looks_official(own[0]),
        }
        for metric, scores in lineup.scores(name, metrics).items():
            rivals = [score for score in standing[metric].values() if not np.isnan(score)]
            best = len(rivals) > 1 and np.isclose(standing[metric][name], max(rivals), 0, 1e-12)
            row = {
                "name": name,
                "benchmark": own[0].benchmark,
                "metric": metric,
                "n_runs": len(own),
            }
            yield (
                row | scores | about | {"best": bool(best) and metric not in lineup.scorer.neutral}
            )


def _tests(
    lineup: Lineup, name: str, other: str, metrics: Sequence[str], against_baseline: bool
) -> Iterator[dict[str, Any]]:
    yes_no = against_baseline and "yes_rate" in lineup.scorer.neutral
    found = lineup.differences(name, other, [*metrics, *(_OF_YES_AND_NO if yes_no else ())])
    p = lineup.p_values(name, other, {metric: found[metric] for metric in metrics})
    more: dict[str, Any] = {"n_compared": int(lineup.compared(name, other).sum())}
    if against_baseline:
        changes = lineup.changes(name, other)
        more |= {"fixed": int((changes > 0).sum()), "broken": int((changes < 0).sum())}
    if yes_no:
        more |= {"p_threshold": lineup.p_beyond_threshold(name, other)}
        for quantity, title in _OF_YES_AND_NO.items():
            more |= found[quantity].interval(f"{title}_change")
    described = against_baseline and lineup.scorer.coverage
    matched = _at_matched_length(lineup, name, other, metrics) if described else {}
    for metric in metrics:
        test = {"metric": metric} | found[metric].interval("delta") | {"p_unadjusted": p[metric]}
        yield test | more | matched.get(metric, {})


def _at_matched_length(
    lineup: Lineup, name: str, other: str, metrics: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """A gain is more than brevity if it is there at equal length, where little less is found."""
    coverage, faults = lineup.scorer.coverage, lineup.scorer.lower_is_better
    whole = lineup.differences(name, other, [coverage, "length"])
    matched = whole | dict.fromkeys(faults, Difference(np.nan, np.nan))
    if lineup.both_answered(name, other).any():
        matched = lineup.at_matched_length(name, other).differences(
            name, other, [coverage, *faults]
        )
    # Words that name nothing would otherwise make a short caption long.
    finds_less = matched[coverage].estimate < -_MOST_COVERAGE_LOST
    changes = whole[coverage].interval("recall_change") | whole["length"].interval("length_change")
    changes |= matched[coverage].interval("matched_recall_change")
    return {
        metric: changes
        | matched[metric].interval("matched_delta")
        | {"p_brevity": matched[metric].p if matched[metric].estimate < 0 and not finds_less else 1}
        for metric in metrics
        if metric in faults
    }


def _judge(results: Results) -> None:
    """A metric's tests are one family for Holm's correction; re-scored answers have their own."""
    families: dict[tuple[str, bool], list[dict[str, Any]]] = {}
    for test in results.pairs:
        families.setdefault((test["metric"], test["rescored"]), []).append(test)
    for (metric, _), family in families.items():
        for test, p in zip(family, holm(test["p_unadjusted"] for test in family), strict=True):
            scorer = results.lineups[test["benchmark"]].scorer
            ahead = (test["delta"] > 0) != (metric in scorer.lower_is_better)
            verdict = ("better" if ahead else "worse") if p <= ALPHA else "no_evidence"
            test |= {"p_value": p, "verdict": None if metric in scorer.neutral else verdict}
        for excuse in ("threshold", "brevity"):
            own = [test for test in family if f"p_{excuse}" in test]
            for test, p in zip(own, holm([t.pop(f"p_{excuse}") for t in own]), strict=True):
                test[f"beyond_{excuse}"] = bool(p <= ALPHA) and test["verdict"] == "better"


def _add_differences(results: Results) -> None:
    """The baseline's own rows, and those of a benchmark that it lacks, get empty fields."""
    tests = {(test["name"], test["benchmark"], test["metric"]): test for test in results.pairs}
    empty = dict.fromkeys(key for test in results.pairs for key in test)
    empty = dict.fromkeys(["delta", "delta_low", "delta_high", "p_value", "verdict", *empty])
    for row in results.rows:
        test = empty | tests.get((row["name"], row["benchmark"], row["metric"]), {})
        row |= {key: value for key, value in test.items() if key not in (*row, "other")}


def _add_who_differs(results: Results) -> None:
    rows = {(row["name"], row["benchmark"], row["metric"]): row for row in results.rows}
    for row in results.rows:
        row |= {"better_than": [], "worse_than": []}
    for test in results.pairs:
        if test["verdict"] in ("better", "worse"):
            names = test["name"], test["other"]
            winner, loser = names if test["verdict"] == "better" else names[::-1]
            rows[winner, test["benchmark"], test["metric"]]["better_than"].append(loser)
            rows[loser, test["benchmark"], test["metric"]]["worse_than"].append(winner)
