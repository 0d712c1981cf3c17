"""The benchmarks that a run asks for, with the folder that holds each one's images."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bplib.datasets import names
from bplib.datasets.benchmarks import official_questions, read_questions
from bplib.datasets.image_sources import coco_folder, dashb_folder
from bplib.errors import InputError, require_integer
from bplib.records import Question

log = logging.getLogger(__name__)

GROUPS = {"all": names.BENCHMARKS, "pope": names.POPE, "repope": names.REPOPE, "xpope": names.XPOPE}
_LISTED = 10


@dataclass(frozen=True)
class Benchmark:
    """`n_expected` is the whole benchmark's size, where `questions` is only a part of it."""

    name: str
    questions: Sequence[Question]
    image_dir: Path
    n_expected: int | None = None

    def image_path(self, question: Question) -> Path:
        return self.image_dir / question.image


def load_benchmarks(
    requested: Iterable[str | Path], image_dir: str | Path | None = None
) -> list[Benchmark]:
    """Each is a name, a group of names (pope, repope, xpope, all) or a file, named by its stem."""
    chosen = Path(image_dir).expanduser() if image_dir else None
    if chosen and not chosen.is_dir():
        raise InputError(f"{image_dir}: no such image folder")
    sources = dict.fromkeys(source for item in requested for source in _sources(str(item)))
    if not sources:
        raise InputError("Name at least one benchmark.")
    return [_load(source, chosen) for source in sources]


def _sources(item: str) -> list[str | Path]:
    if item in GROUPS:
        return list(GROUPS[item])
    if item in names.BENCHMARKS or item in names.ALIASES:
        return [names.canonical_benchmark(item)]
    if (path := Path(item).expanduser()).is_file():
        return [path]
    if "," in item:
        return [source for part in item.split(",") if part for source in _sources(part.strip())]
    raise InputError(
        f"Unknown benchmark {item!r}, and no such file. "
        f"Valid values: {', '.join([*names.BENCHMARKS, *GROUPS])}, or a .jsonl or .tsv file."
    )


def _load(source: str | Path, chosen: Path | None) -> Benchmark:
    if isinstance(source, Path) and source.suffix.lower() == ".tsv":
        from bplib.datasets.tsv import read_tsv

        return Benchmark(source.stem, *read_tsv(source, chosen))
    if isinstance(source, Path):
        name, questions = source.stem, read_questions(source)
        fetched = [coco_folder(), coco_folder("train2014")]
        usual = [] if chosen else [source.parent, source.parent / "images", *fetched]
    else:
        name, questions = source, official_questions(source)
        usual = [dashb_folder() if name == "dashb" else coco_folder()]
    # One folder for all of a benchmark's images: a gap in the user's is never filled silently.
    folders = [chosen, chosen / "val2014", *usual] if chosen else usual
    images = {question.image for question in questions}
    folder = next((f for f in folders if any((f / i).is_file() for i in images)), folders[0])
    if chosen and folder != chosen and folder in usual:
        log.warning("%s holds no image of %s; using those in %s.", chosen, name, folder)
    return Benchmark(name, questions, folder)


def select_rows(
    benchmarks: Sequence[Benchmark], limit: int | None, skip_missing: bool, blind: bool
) -> list[Benchmark]:
    """The rows to run. Raises InputError for whatever would stop the run later."""
    if limit is not None:
        require_integer("limit", limit, 1)
    _require_distinct("Two benchmarks are named", (benchmark.name for benchmark in benchmarks))
    selected, missing = [], set()
    for benchmark in benchmarks:
        ids = (str(question.question_id) for question in benchmark.questions)
        _require_distinct(f"{benchmark.name}: two rows have the question_id", ids)
        questions = benchmark.questions if skip_missing else benchmark.questions[:limit]
        paths = set() if blind else set(map(benchmark.image_path, questions))
        absent = {path for path in paths if not path.is_file()}
        missing |= absent
        present = [q for q in questions if benchmark.image_path(q) not in absent][:limit]
        whole = benchmark.n_expected or len(benchmark.questions)
        selected.append(replace(benchmark, questions=present, n_expected=whole))

    runnable = [benchmark for benchmark in selected if benchmark.questions]
    if missing and not (skip_missing and runnable):
        listed = "".join(f"\n  {path}" for path in sorted(missing)[:_LISTED])
        more = f"\n  and {len(missing) - _LISTED} more" if len(missing) > _LISTED else ""
        count = "1 image is" if len(missing) == 1 else f"{len(missing)} images are"
        raise InputError(
            f"{count} missing:{listed}{more}\nGet them with `bplib fetch "
            "BENCHMARK` or name their folder with --image-dir."
            + (" --skip-missing runs the rest." if runnable else "")
        )
    if missing:
        log.warning("Skipping %d missing images, such as %s.", len(missing), min(missing))
    for benchmark in selected:
        if not benchmark.questions:
            log.warning("Skipping %s: it has no row to run.", benchmark.name)
    return runnable


def _require_distinct(complaint: str, values: Iterable[str]) -> None:
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise InputError(f"{complaint} {repeated[0]!r}.")
