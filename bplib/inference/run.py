"""One model over some benchmarks: plan, answer what is not yet answered, write the files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

import bplib
from bplib.errors import BplibError, InputError
from bplib.inference.answering import answer_batches, unanswered
from bplib.inference.benchmarks import Benchmark, select_rows
from bplib.inference.plan import Look, batches_of, make_plan
from bplib.inference.prompts import PRESETS, build_prompt, template_of
from bplib.inference.sharding import Shard, current_shard
from bplib.inference.store import AnswerStore, digest, set_aside
from bplib.models.base import Answer, Model
from bplib.models.verdict import read_answer
from bplib.predictions.native import manifest_path, read_manifest, write_run
from bplib.records import Manifest, Prediction, Question

log = logging.getLogger(__name__)


def run_inference(
    model: Model,
    benchmarks: Sequence[Benchmark],
    output_dir: str | Path,
    *,
    prompt: str = "default",
    blind: bool = False,
    limit: int | None = None,
    skip_missing: bool = False,
    progress: bool = True,
    shard: Shard | None = None,
) -> list[Path]:
    """Write MODEL_BENCHMARK.jsonl for each benchmark, and return the paths. Resumes by itself.

    Among several processes, whichever finishes last writes the files.
    """
    output_dir, shard = Path(output_dir).expanduser(), shard or current_shard()
    template = template_of(prompt)
    benchmarks = select_rows(benchmarks, limit, skip_missing, blind)
    provenance = model.provenance
    plan = make_plan(benchmarks, prompt, blind, deduplicate=model.engine != "plain")
    for look in plan.looks:
        for query in look.queries:
            model.check(query.prompt)
    # Without a revision, as at an endpoint, only the name can tell new weights from old ones.
    identity = provenance if provenance["revision"] else provenance | {"name": model.name}
    store = AnswerStore(output_dir, identity)
    # Batches are cut before anything is dropped, so a resumed run rounds like an unbroken one.
    batches = unanswered(shard.of(batches_of(plan.looks, model.batch_size)), store.read())

    name = f"{model.name}_blind" if blind else model.name
    log.info("%s: %s.", name, _summary(provenance))
    log.info(
        "%d rows make %d questions; %d to ask%s.",
        sum(map(len, plan.keys.values())),
        _count([plan.looks]),
        _count(batches),
        f" in process {shard.index + 1} of {shard.count}" if shard.count > 1 else "",
    )
    failures = _ask(model, batches, store, name, progress and shard.index == 0) if batches else []

    provenance |= {
        "versions": {"bplib": bplib.__version__, **provenance["versions"]},
        "batch_size": model.batch_size,
        "blind": blind,
    }
    answers, written = store.read(), []
    for benchmark in benchmarks:
        keys = plan.keys[benchmark.name]
        if all(key in answers for key in keys):
            asked = {
                "prompt": asdict(template)
                | {
                    "preset": prompt if prompt in PRESETS else None,
                    "first": build_prompt(benchmark.questions[0], prompt),
                },
                "questions_digest": digest([q.to_row() for q in benchmark.questions]),
            }
            path = output_dir / f"{name}_{benchmark.name}.jsonl"
            _write(path, name, benchmark, [answers[key] for key in keys], provenance | asked)
            written.append(path)
    if failures:
        raise BplibError(
            f"The run failed on {len(set(failures))} of its images, starting with {failures[0]}\n"
            f"{len(written)} of {len(benchmarks)} prediction files were written. All finished "
            f"answers are kept in {store.folder.parent}; the same command asks only the rest."
        )
    if len(written) < len(benchmarks):
        log.info("This shard is done. The last of the %d processes writes the files.", shard.count)
    return written


def _ask(
    model: Model, batches: list[list[Look]], store: AnswerStore, name: str, progress: bool
) -> list[str]:
    model.load()
    with tqdm(total=_count(batches), desc=name, unit="question", disable=not progress) as bar:

        def keep(answers: dict[str, Answer]) -> None:
            store.add(answers)
            bar.update(len(answers))

        return answer_batches(model, batches, keep)


def _write(
    path: Path, name: str, benchmark: Benchmark, answers: list[Answer], provenance: dict[str, Any]
) -> None:
    n_rows = len(answers)
    manifest = Manifest(name, benchmark.name, n_rows, benchmark.n_expected or n_rows, provenance)
    if path.exists() and _manifest_or_none(path) != manifest:
        kept = set_aside(path, manifest_path(path))
        log.warning("%s held another run, now in %s. --name keeps runs apart.", path.name, kept)
    write_run(path, list(map(_prediction, benchmark.questions, answers)), manifest)
    part = f" of {manifest.n_expected}: a partial run" if manifest.partial else ""
    log.info("Wrote %s (%d rows%s).", path, n_rows, part)


def _manifest_or_none(path: Path) -> Manifest | None:
    try:
        return read_manifest(path)
    except InputError:
        return None


def _prediction(question: Question, answer: Answer) -> Prediction:
    parsed = read_answer(answer.text, question.question, question.options)
    if question.options:
        return Prediction(question, answer.text, parsed, p_options=answer.probabilities)
    p_yes = answer.probabilities["yes"] if answer.probabilities else None
    return Prediction(question, answer.text, parsed, p_yes)


def _count(batches: Sequence[Sequence[Look]]) -> int:
    return sum(len(look.queries) for batch in batches for look in batch)


def _summary(provenance: Mapping[str, Any]) -> str:
    shown = (
        "checkpoint",
        "endpoint",
        "device",
        "dtype",
        "quantization",
        "max_image_size",
        "engine",
    )
    parts = [f"{key.replace('_', ' ')} {provenance[key]}" for key in shown if provenance.get(key)]
    if "tiling" in provenance:
        parts.append("the model's own tiling" if provenance["tiling"] else "one tile")
    return ", ".join(parts)
