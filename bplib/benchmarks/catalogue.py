"""Every benchmark that bplib knows, and the one resolver of their names."""

from collections.abc import Iterable
from pathlib import Path

from bplib.analysis.scorers import CHOICE, CIRCULAR, YES_NO, Scorer
from bplib.benchmarks import amber, chair, dashb, hallusionbench, mme, pope, xpope
from bplib.benchmarks.declaration import Benchmark
from bplib.errors import InputError
from bplib.runs import Run

_DECLARED = (
    *pope.ON_COCO,
    *pope.RELABELLED,
    *pope.ON_AOKVQA,
    *pope.ON_GQA,
    dashb.DASHB,
    *xpope.BY_DIMENSION,
    mme.MME,
    mme.HALLUCINATION,
    amber.DISCRIMINATIVE,
    amber.GENERATIVE,
    hallusionbench.HALLUSIONBENCH,
    chair.CHAIR,
)
CATALOGUE = {benchmark.name: benchmark for benchmark in _DECLARED}
# Scripts count on `all`, so it does not grow with the catalogue.
ALL = (*pope.POPE, *pope.REPOPE, "dashb", *xpope.XPOPE)
ALIASES = {"dashb_adversarial": "dashb"}
GROUPS = {
    group: tuple(benchmark.name for benchmark in _DECLARED if benchmark.group == group)
    for benchmark in _DECLARED
    if (group := benchmark.group)
} | {"all": ALL}
# Marks a run that bears a benchmark's name without being shown to ask its questions.
CUSTOM = "custom_"


def resolve(requested: Iterable[str | Path], also: Iterable[str] = ()) -> list[Benchmark | Path]:
    """Each item is a name, a group, a file of questions, or several of these with commas between.

    `also` are names that the caller knows, for the message.
    """
    found: list[Benchmark | Path] = []
    for item in map(str, requested):
        if (name := ALIASES.get(item, item)) in CATALOGUE or name in GROUPS:
            found += [CATALOGUE[member] for member in GROUPS.get(name, [name])]
        elif (path := Path(item).expanduser()).is_file():
            found.append(path)
        elif "," in item:
            found += resolve((part.strip() for part in item.split(",") if part), also)
        else:
            raise InputError(
                f"Unknown benchmark {item!r}, and no such file. Valid values: "
                f"{', '.join([*CATALOGUE, *GROUPS, *also])}, or a .jsonl or .tsv file."
            )
    if not found:
        raise InputError("Name at least one benchmark.")
    return list(dict.fromkeys(found))


def benchmark_names(*requested: str) -> list[str]:
    """As an answer table has them, where re-scored answers have names and a group of their own."""
    rescored = [benchmark.rescored_name for benchmark in relabellings()]
    own = {"rescored": rescored} | {name: [name] for name in rescored}
    names = []
    for item in requested:
        names += own.get(item) or [
            b.stem if isinstance(b, Path) else b.name for b in resolve([item], own)
        ]
    return list(dict.fromkeys(names))


def stands_for(name: str) -> str:
    """The benchmark that a run claims to be on, shown or not."""
    return claimed if (claimed := name.removeprefix(CUSTOM)) in CATALOGUE else name


def relabellings() -> list[Benchmark]:
    return [benchmark for benchmark in CATALOGUE.values() if benchmark.relabels]


def has_matcher(name: str) -> bool:
    """Then only that gives a run the name, and its questions are the official ones."""
    return name in CATALOGUE and CATALOGUE[name].wording is None


def looks_official(run: Run) -> bool:
    """False for a stand-in, such as the drawn scenes under POPE's names."""
    benchmark = CATALOGUE.get(run.benchmark)
    if has_matcher(run.benchmark):
        return True
    rows = run.table[["question", "image"]].head(100).to_numpy()
    return benchmark is not None and any(benchmark.may_ask(*row) for row in rows)


def scorer_of(run: Run) -> Scorer:
    scorer = CATALOGUE[run.benchmark].scorer if run.benchmark in CATALOGUE else YES_NO
    if scorer is not YES_NO or run.is_yes_no:
        return scorer
    return CIRCULAR if "rotation_of" in run.table else CHOICE


def benchmark_title(name: str) -> str:
    """The name as the paper writes it. Other people's names stay as they are."""
    rescored = {b.rescored_name: f"Re-scored {b.split or b.title}" for b in relabellings()}
    return CATALOGUE[name].title if name in CATALOGUE else rescored.get(name, name)
