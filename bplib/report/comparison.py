"""`compare`, and the ways to look at what it finds."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bplib.analysis.bootstrap import N_BOOT
from bplib.errors import InputError, printable, require_extra, require_one_of
from bplib.files import plain
from bplib.parsing.rules import CONSERVATIVE
from bplib.predictions.load import Paths
from bplib.report.formats import format_value, heading_of, in_points
from bplib.report.gallery import Gallery, image_folder, picture_in, question_caption, thumbnail
from bplib.report.method_table import MethodTable, title_of
from bplib.scoring.atlas import base_model_of, describe_place, is_weak, places_in_atlas
from bplib.scoring.compare import Named, Results, compare_runs
from bplib.scoring.evaluator import by_kind, check_rule
from bplib.scoring.named_runs import load_named, unlike_conditions

log = logging.getLogger(__name__)

_CHANGES = {1: "fixed", -1: "broken"}


class Comparison:
    """Made by `compare`. It iterates over the rows that `bplib compare --json` prints."""

    def __init__(
        self, results: Results, runs: Named, baseline: str | None, warnings: list[str]
    ) -> None:
        self._results, self._runs, self._names = results, runs, list(runs)
        self._table = MethodTable(results.rows, baseline, self._names)
        self.baseline, self.warnings = baseline, warnings

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(plain(self._results.rows))

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each name, benchmark and metric."""
        return pd.DataFrame(self._results.rows)

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each test, of `name` against `other`."""
        return pd.DataFrame(self._results.pairs)

    @property
    def tests(self) -> pd.DataFrame:
        """The tests as text, the way that `bplib compare` prints them."""
        rows = []
        for row in self._results.rows:
            shown = {"Benchmark": title_of(row), "Metric": heading_of(row["metric"])}
            shown["Method"] = row["name"]
            if row.get("better_than"):
                rows.append(shown | {"Better than": ", ".join(row["better_than"])})
            elif row.get("delta") is not None:
                rows.append(shown | describe_test(row))
        return pd.DataFrame(rows).fillna("")

    def atlas(self, base_model: str | None = None) -> pd.DataFrame:
        """Each name's place among other people's POPE runs, above all those of `base_model`.

        Without that, it is taken from the files' names and manifests, where they tell.
        """
        rows = [
            {"name": name} | place
            for name, runs in self._runs.items()
            for place in places_in_atlas(runs, base_model_of(runs, base_model))
        ]
        if not rows:
            raise InputError("The atlas places only whole runs of POPE's splits on COCO.")
        for row in [row for row in rows if row["name"] == self.baseline and is_weak(row)][-1:]:
            log.warning("Warning: The baseline may be weak. %s", describe_place(row))
        return pd.DataFrame(rows)

    def save_table(self, path: str | PathLike[str]) -> None:
        """As .tex, .pdf, .md or .csv."""
        self._table.write(Path(path).expanduser())

    def changes(self, name: str, benchmark: str | None = None) -> pd.DataFrame:
        """The questions that the method fixed or broke, on one benchmark or on all."""
        if self.baseline is None:
            raise InputError("Fixed and broken questions need a baseline.")
        require_one_of("name", name, (one for one in self._names if one != self.baseline))
        tests = [test for test in self._results.pairs if test["name"] == name]
        chosen = dict.fromkeys(t["benchmark"] for t in tests if benchmark or not t["rescored"])
        if not chosen:
            raise InputError(f"{name} and {self.baseline} have no benchmark in common.")
        require_one_of("benchmark", benchmark or next(iter(chosen)), chosen)
        parts = []
        for one in [benchmark] if benchmark else chosen:
            lineup = self._results.lineups[one]
            change = pd.Series(lineup.changes(name, self.baseline)).map(_CHANGES)
            table = lineup.tables(name)[0][["image", "question", "label"]].assign(change=change)
            for column, who, right in (
                ("before", self.baseline, "broken"),
                ("after", name, "fixed"),
            ):
                # Of several seeds, the response of one that voted with the majority.
                for seed in lineup.tables(who):
                    agrees = lineup.scorer.right(seed) == (change == right)
                    table.loc[agrees, column] = seed["raw_answer"]
            parts.append(table.dropna(subset="change").assign(benchmark=one))
        table = pd.concat(parts, ignore_index=True)
        return table.reindex(
            columns=["benchmark", "image", "question", "label", "change", "before", "after"]
        )

    def gallery(
        self, name: str, image_dir: str | PathLike[str] | None = None, top: int = 4
    ) -> Gallery:
        """The first `top` fixed and the first `top` broken questions whose pictures are at hand.

        Without `image_dir`, they are looked for where `bplib fetch` puts them.
        """
        changes = self.changes(name).drop_duplicates(["image", "question"])
        shown: dict[str, list[tuple[bytes, str]]] = {"fixed": [], "broken": []}
        for row in changes.to_dict("records"):
            folder = image_folder(row["benchmark"], image_dir)
            own = shown[row["change"]]
            if len(own) < top and folder and (path := picture_in(folder, row["image"])):
                said = {"Before": row["before"], "After": row["after"]}
                caption = question_caption(row["question"], row["label"], **said)
                own.append((thumbnail(path), f"{row['change'].title()}. {caption}"))
        pictures, counts = [*shown["fixed"], *shown["broken"]], changes["change"].value_counts()
        note = f"{name} fixed {counts.get('fixed', 0)} distinct questions and broke "
        note += f"{counts.get('broken', 0)}."
        note += " None of their pictures was found: give `image_dir`." * (
            len(changes) > 0 and not pictures
        )
        return Gallery(pictures, note)

    def plot(self, metric: str | None = None, ax: Any = None) -> Any:
        """The score over the names, taken as a series such as checkpoints. Returns the axes."""
        require_extra("notebooks", "matplotlib", "seaborn")
        from bplib.report.plots.profiles import plot_series

        scores = self.scores
        require_one_of("metric", metric := metric or scores["metric"][0], scores["metric"].unique())
        scores["series"] = [title_of(row) for row in self._results.rows]
        numbers = [re.findall(r"\d+(?:\.\d+)?", name) for name in self._names]
        steps = [float(found[-1]) for found in numbers if found]
        # Names such as step500 and step2000 are spaced by their numbers.
        alike = len({re.sub(r"[\d.]+", "", name) for name in self._names}) == 1
        spaced = alike and len(set(steps)) == len(self._names)
        places = dict(zip(self._names, steps if spaced else range(len(self._names)), strict=True))
        return plot_series(scores[(scores["metric"] == metric) & ~scores["rescored"]], places, ax)

    def __repr__(self) -> str:
        tests = self.tests.map(printable)
        listed = tests.to_markdown(index=False, tablefmt="simple", disable_numparse=True)
        return self._table.markdown(plain=True) + (f"\n{listed}\n" if len(tests) else "")

    def _repr_html_(self) -> str:
        return self._table.html()

    def _repr_markdown_(self) -> str:
        return self._table.markdown()


def describe_test(row: Mapping[str, Any]) -> dict[str, str]:
    """A method's row against the baseline, as text."""
    shown = {"Difference": _with_interval(row, "delta")}
    shown["p (Holm)"] = format_value("p", row["p_value"])
    shown["Verdict"] = (row["verdict"] or "–").replace("_", " ")
    shown["Fixed/broken"] = f"{row['fixed']}/{row['broken']}"
    if row.get("beyond_threshold") is not None:
        change = row["false_positives_change"]
        shown["FP"] = "n/a" if pd.isna(change) else f"{change:+z.0f}".replace("-", "−")
        shown["Yes rate"] = in_points("yes_rate", row["yes_rate_change"], "+")
        beyond = "yes" if row["beyond_threshold"] else "cannot tell"
        shown["Beyond threshold"] = beyond if row["verdict"] == "better" else ""
    if row.get("beyond_brevity") is not None:
        shown["At matched length"] = _with_interval(row, "matched_delta")
        changes = (
            in_points("recall", row[f"{kind}recall_change"], "+") for kind in ("", "matched_")
        )
        shown["Recall (matched)"] = "{} ({})".format(*changes)
        beyond = "yes" if row["beyond_brevity"] else "not shown"
        shown["Beyond brevity"] = beyond if row["verdict"] == "better" else ""
    return shown


def _with_interval(row: Mapping[str, Any], key: str) -> str:
    ends = (in_points(row["metric"], row[key + end], "+") for end in ("", "_low", "_high"))
    return "{} [{}, {}]".format(*ends)


def compare(
    runs: Mapping[str, Paths],
    baseline: str | None = None,
    *,
    metrics: str | Sequence[str] = (),
    rule: str = CONSERVATIVE,
    benchmark: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> Comparison:
    """As `bplib compare`. `runs` maps each name to its files, folders or globs.

    Several runs of one name on one benchmark are its seeds. Without `metrics`, each benchmark
    has its usual ones. The other options are `Evaluator`'s.
    """
    comparison, errors = compare_readable(**locals())
    if errors or comparison is None:
        raise InputError("\n".join(errors))
    return comparison


def compare_readable(
    runs: Mapping[str, Paths],
    baseline: str | None,
    metrics: str | Sequence[str],
    rule: str,
    benchmark: str | PathLike[str] | None,
    columns: Mapping[str, str] | None,
    n_boot: int,
    seed: int,
) -> tuple[Comparison | None, list[str]]:
    """The comparison of what can be read, and a message for each file that cannot."""
    if not isinstance(runs, Mapping) or not runs:
        raise InputError('Name each method\'s files: compare({"base": paths, "ours": paths}).')
    check_rule(rule)
    runs = {str(name): paths for name, paths in runs.items()}
    if baseline is not None:
        require_one_of("baseline", baseline := str(baseline), runs)
    named = load_named(runs, benchmark, columns, rule)
    if not named.runs:
        return None, named.errors
    metrics = [metrics] if isinstance(metrics, str) else metrics
    results = compare_runs(named.runs, named.official, baseline, metrics, rule, n_boot, seed)
    notes = [*unlike_conditions(named.runs, baseline), *named.notes]
    for line in by_kind(notes, most=1):
        log.warning("Warning: %s", printable(line))
    warnings = list(dict.fromkeys(message for _, message in notes))
    return Comparison(results, named.runs, baseline, warnings), named.errors
