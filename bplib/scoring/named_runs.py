"""The files that a comparison is given by name, and what speaks against comparing them."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from bplib.errors import InputError
from bplib.predictions.load import Paths, load_runs, prediction_files
from bplib.predictions.native import names_in, read_manifest
from bplib.runs import Run, grouped
from bplib.scoring.evaluator import findings_of
from bplib.scoring.rescore import official_tables

Note = tuple[str, str]  # A kind, and a message.
# A run's prompt and decoding are compared with the others' below.
_TOLD_OTHERWISE = ("inconsistent answers", "mixed prompts")
# Rounding flips a few answers of a greedy run between splits; sampling flips 5% or more.
_SAMPLED_ABOVE = 0.01
_ENOUGH_REPEATS = 200
_SEEMS_SAMPLED, _SEEMS_GREEDY = (
    f"{kind} (judging by repeated questions)" for kind in ("sampling", "greedy")
)
_SETTINGS = ("dtype", "quantization", "tiling", "max_image_size", "max_new_tokens", "blind")


@dataclass(frozen=True, eq=False)
class NamedRuns:
    """`errors` has a message for each file that could not be read."""

    runs: dict[str, list[Run]]
    official: dict[str, pd.DataFrame]
    notes: list[Note]
    errors: list[str]


def load_named(
    paths: Mapping[str, Paths],
    benchmark: str | PathLike[str] | None,
    columns: Mapping[str, str] | None,
    rule: str,
) -> NamedRuns:
    runs: dict[str, list[Run]] = {}
    errors = []
    with caught_warnings() as notes:
        for name, given in paths.items():
            own: dict[Path, list[Run]] = {}
            items = [given] if isinstance(given, str | PathLike) else list(given)
            if not items:
                errors.append(f"{name}: no file was given.")
            for item in items:
                try:
                    files = prediction_files(item)
                except InputError as error:
                    errors.append(f"{name}: {error}")
                    continue
                for file in files:
                    try:
                        own[file.resolve()] = load_runs(file, benchmark, columns)
                    except InputError as error:
                        errors.append(f"{name}: {error}")
            if own:
                runs[name] = _titled(name, [run for found in own.values() for run in found])
        everyone = [run for own_runs in runs.values() for run in own_runs]
        official = official_tables(everyone)
    findings = findings_of(everyone, official, rule)
    notes += [(f.check, f.message) for f in findings if f.check not in _TOLD_OTHERWISE]
    return NamedRuns(runs, official, notes, list(dict.fromkeys(errors)))


def _titled(name: str, runs: list[Run]) -> list[Run]:
    """So that a message tells which seed it means."""
    return [
        replace(run, model=name if len(seeds) == 1 else f"{name} ({Path(run.file).name})")
        for seeds in grouped(runs, lambda run: run.benchmark)
        for run in seeds
    ]


@contextmanager
def caught_warnings() -> Iterator[list[Note]]:
    """The readers warn of each file by itself. A message's template is its kind."""
    notes: list[Note] = []

    class Catch(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append((str(record.msg), record.getMessage()))

    readers, catch = logging.getLogger("bplib.predictions"), Catch(logging.WARNING)
    readers.addHandler(catch)
    readers.propagate = False
    try:
        yield notes
    finally:
        readers.propagate = True
        readers.removeHandler(catch)


def unlike_conditions(named: Mapping[str, Sequence[Run]], baseline: str | None) -> Iterator[Note]:
    """How the runs differ apart from their methods, as far as their files show."""
    conditions = {name: _conditions(runs) for name, runs in named.items()}
    for name, runs in named.items():
        for seeds in grouped(runs, lambda run: run.benchmark):
            alone = [_conditions([run]) | _weights(run) for run in seeds]
            if unlike := [k for k in alone[0] if len({c.get(k, alone[0][k]) for c in alone}) > 1]:
                what = " and ".join(unlike)
                yield "seeds", f"The runs of {name} count as its seeds, but differ in {what}."
    # Whatever differs between two runs differs between one of them and any third.
    second = baseline if baseline and baseline in named else next(iter(named), "")
    for first in (name for name in named if name != second):
        ours, theirs = conditions[first], conditions[second]
        for key in (key for key in ours if key in theirs):
            # What is only inferred fits any temperature.
            both = ours[key], theirs[key]
            fits = any("judging" in one for one in both) and len({one[:6] for one in both}) == 1
            if ours[key] != theirs[key] and not fits:
                yield key, f"The {key} differs: {first} has {ours[key]}, {second} {theirs[key]}."
        yield from _unlike_questions(first, named[first], second, named[second])


def _conditions(runs: Sequence[Run]) -> dict[str, str]:
    made = runs[0].manifest.provenance if runs[0].manifest else {}
    found = {f"setting {name}": str(made[name]) for name in _SETTINGS if name in made}
    if made.get("temperature"):
        found["decoding"] = f"sampling at {made['temperature']} with top-p {made.get('top_p', 1)}"
    elif made.get("decoding") in ("greedy", "sampling"):
        found["decoding"] = made["decoding"]
    elif inferred := _decoding_from_repeats(runs):
        found["decoding"] = inferred
    return found


def _weights(run: Run) -> dict[str, str]:
    """Training seeds rightly differ in their weights' revision, so only these tell."""
    made = run.manifest.provenance if run.manifest else {}
    own = {"prompt": run.variant and run.variant.prompt, "architecture": made.get("architecture")}
    own |= {"method": str(made.get("method", {}).get("changes"))} if made.get("engine") else {}
    return {key: value for key, value in own.items() if value}


def _decoding_from_repeats(runs: Sequence[Run]) -> str | None:
    """POPE's splits share questions, and a greedy run answers those alike."""
    if any(len(seeds) > 1 for seeds in grouped(runs, lambda run: run.benchmark)):
        return None
    answers = pd.concat(run.table[["item", "answer"]] for run in runs).groupby("item")["answer"]
    repeated = answers.nunique()[answers.size() > 1]
    if len(repeated) < _ENOUGH_REPEATS:
        return None
    return _SEEMS_SAMPLED if (repeated > 1).mean() > _SAMPLED_ABOVE else _SEEMS_GREEDY


def _unlike_questions(
    first: str, ours: Sequence[Run], second: str, theirs: Sequence[Run]
) -> Iterator[Note]:
    others = {run.benchmark: run for run in theirs}
    for run in {run.benchmark: run for run in ours}.values():
        if (other := others.get(run.benchmark)) is None:
            yield "no run", f"{second} has no run on {run.benchmark} to set {first} against."
            continue
        shared = run.table["item"].isin(other.table["item"])
        if not shared.all() or len(run.table) != len(other.table):
            message = (
                f"{first} and {second} share {shared.sum():,} of their {len(run.table):,} and "
                f"{len(other.table):,} questions on {run.benchmark}, and are compared on those. "
                "Gaps in a run count against it, unless it only stops early."
            )
            yield "other questions", message
        if shared.any():
            yield from _unlike_prompts(run, other, run.table["item"][shared].iloc[0])


def _unlike_prompts(first: Run, second: Run, item: str) -> Iterator[Note]:
    ours, theirs = (_instruction(run, item) for run in (first, second))
    named = [run.variant.prompt for run in (first, second) if run.variant]
    if ours != theirs:
        both = f"{first.model} has {ours!r}, {second.model} {theirs!r}"
        yield "prompt", f"The prompt differs, as far as the files show: {both}."
    elif len(set(named)) > 1:
        message = (
            f"{first.model} and {second.model} name different prompts, but got the same wording on "
            f"{first.benchmark}, so they do not test a change of prompt."
        )
        yield "same prompt", message


def _instruction(run: Run, item: str) -> str:
    """What was asked, with {question} in place of the question itself."""
    prompt = run.manifest.provenance.get("prompt") if run.manifest else None
    if isinstance(prompt, dict) and "first" in prompt:
        question, asked = run.table["question"].iloc[0], prompt["first"]
    else:
        question = asked = run.table["question"][run.table["item"] == item].iloc[0]
    own = "".join(question.partition("?")[:2])
    return " ".join(asked.replace(own, "{question}").replace("<image>", "").split())


def methods_in(folder: str | PathLike[str]) -> dict[str, list[Path]]:
    """A folder's prediction files by their model's name, with its seeds together."""
    found: dict[str, list[Path]] = {}
    for file in sorted(Path(folder).glob("[!.]*.jsonl")):
        manifest = read_manifest(file)
        name = manifest.model if manifest else names_in(file)[0]
        found.setdefault(re.sub(r"_seed\d+$", "", name), []).append(file)
    return found
