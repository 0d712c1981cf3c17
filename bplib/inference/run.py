"""One model over some benchmarks: plan, answer what is not yet answered, write the files."""

import gc
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

import bplib
from bplib.analysis.scorers import Scorer
from bplib.benchmarks.question_sets import QuestionSet, select_rows
from bplib.errors import BplibError, InputError
from bplib.files import digest
from bplib.inference.answering import answer_batches, few_views, unanswered
from bplib.inference.plan import Look, batches_of, make_plan, prompt_of
from bplib.inference.prompts import PRESETS, build_prompt, template_of
from bplib.inference.store import AnswerStore, set_aside
from bplib.models import STUDY_MODELS, get_model
from bplib.models.base import Answer, Model
from bplib.models.launcher import Shard, current_shard
from bplib.parsing import UNKNOWN
from bplib.paths import results_dir
from bplib.predictions.native import manifest_path, read_manifest, write_run
from bplib.records import Manifest, Prediction, Question, setting_of

log = logging.getLogger(__name__)

LOOKS_WORTH_A_CHECK = 300
_UNFINISHED = {
    "length": "were cut off before their verdict; raise --max-new-tokens",
    "content_filter": "were withheld by the server's filter",
}


def run_inference(
    model: Model,
    benchmarks: Sequence[QuestionSet],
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
    benchmarks = select_rows(benchmarks, limit, skip_missing, blind)
    plan = make_plan(benchmarks, prompt, blind, deduplicate=model.engine != "plain")
    for look in plan.looks:
        for query in look.queries:
            model.check(query.prompt)
    store, provenance = _checked_store(model, plan.looks, output_dir), model.provenance
    # Batches are cut before anything is dropped, so a resumed run rounds like an unbroken one.
    batches = unanswered(shard.of(batches_of(plan.looks, model.batch_size)), store.read())

    name = f"{model.name}_blind" if blind else model.name
    log.info("%s: engine %s, %s.", name, model.engine, setting_of(provenance))
    counts = sum(map(len, plan.keys.values())), _count([plan.looks]), _count(batches)
    where = f" in process {shard.index + 1} of {shard.count}" if shard.count > 1 else ""
    log.info("%d rows make %d questions; %d to ask%s.", *counts, where)
    failures = _ask(model, batches, store, name, progress and shard.index == 0) if batches else []

    provenance |= {
        "versions": {"bplib": bplib.__version__, **provenance["versions"]},
        "batch_size": model.batch_size,
        "blind": blind,
    } | ({"self_check": check} if (check := store.self_check()) else {})
    answers, written = store.read(), []
    for benchmark in benchmarks:
        keys = plan.keys[benchmark.name]
        if all(key in answers for key in keys):
            used = prompt_of(benchmark, prompt)
            first = build_prompt(benchmark.questions[0], used)
            preset = {"preset": used if used in PRESETS else None, "first": first}
            rows = digest([question.to_row() for question in benchmark.questions])
            asked = {"prompt": asdict(template_of(used)) | preset, "questions_digest": rows}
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


def _store_of(model: Model, output_dir: Path) -> AnswerStore:
    own = model.provenance
    # Without a revision, as at an endpoint, only the name can tell new weights from old ones.
    return AnswerStore(output_dir, own if own["revision"] else own | {"name": model.name})


def _checked_store(model: Model, looks: Sequence[Look], output_dir: Path) -> AnswerStore:
    """Before a long run the shared engine is checked. If it fails, the model stops using it."""
    store = _store_of(model, output_dir)
    if model.engine != "shared":
        return store
    from bplib.models.hf.engines import LocalModel
    from bplib.models.hf.self_check import check_sharing

    if not isinstance(model, LocalModel):
        return store
    left = [look for batch in unanswered([looks], store.read()) for look in batch]
    if not (check := store.self_check()) and len(left) >= LOOKS_WORTH_A_CHECK:
        model.load()
        try:
            store.keep_self_check(check := check_sharing(model, few_views(left)))
        except Exception as error:  # The run itself then says which image is at fault.
            log.warning("The self-check could not be made: %s", error)
    if check and not check["passed"]:
        log.warning("The shared engine differs from the plain one (%s), so it is not used.", check)
        model.engine = "deduplicated"
        (store := _store_of(model, output_dir)).keep_self_check(check)
    return store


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
    path: Path, name: str, benchmark: QuestionSet, answers: list[Answer], provenance: dict[str, Any]
) -> None:
    n_rows = len(answers)
    if refused := sorted({name for answer in answers for name in answer.notes.get("refused", ())}):
        decoding = "the server's default" if "temperature" in refused else provenance["decoding"]
        provenance = provenance | {"refused_parameters": refused, "decoding": decoding}
    manifest = Manifest(name, benchmark.name, n_rows, benchmark.n_expected or n_rows, provenance)
    if path.exists() and not _holds(path, manifest):
        kept = set_aside(path, manifest_path(path))
        log.warning("%s held another run, now in %s. --name keeps runs apart.", path.name, kept)
    write_run(
        path,
        list(map(partial(_prediction, benchmark.scorer), benchmark.questions, answers)),
        manifest,
    )
    part = f" of {manifest.n_expected}: a partial run" if manifest.partial else ""
    log.info("Wrote %s (%d rows%s).", path, n_rows, part)
    reasons = Counter(answer.notes.get("finish_reason") for answer in answers)
    for reason, what in _UNFINISHED.items():
        if reasons[reason]:
            log.warning("%s: %d replies are unknown, as they %s.", path.name, reasons[reason], what)


def _holds(path: Path, manifest: Manifest) -> bool:
    """Whether it is the same run, be it from before or after a self-check."""
    try:
        earlier = read_manifest(path)
    except InputError:
        return False

    def unchecked(own: Manifest) -> Manifest:
        return replace(own, provenance=own.provenance | {"self_check": None})

    return earlier is not None and unchecked(earlier) == unchecked(manifest)


def _prediction(scorer: Scorer, question: Question, answer: Answer) -> Prediction:
    parsed = scorer.read(answer.text, question.question, question.options)
    if reason := answer.notes.get("finish_reason"):
        extra = {"finish_reason": reason}
        if parsed != UNKNOWN:  # Every reader of `raw_answer` would take it for an answer.
            extra["unfinished_reply"] = answer.text
            answer, parsed = Answer("", None), UNKNOWN
        question = replace(question, extra=question.extra | extra)
    if question.options:
        return Prediction(question, answer.text, parsed, p_options=answer.probabilities)
    p_yes = answer.probabilities["yes"] if answer.probabilities else None
    return Prediction(question, answer.text, parsed, p_yes)


def _count(batches: Sequence[Sequence[Look]]) -> int:
    return sum(len(look.queries) for batch in batches for look in batch)


def run_by_name(
    model: str,
    benchmarks: Sequence[QuestionSet],
    output_dir: str | Path | None = None,
    *,
    prompt: str = "default",
    blind: bool = False,
    limit: int | None = None,
    skip_missing: bool = False,
    **model_options: Any,
) -> list[Path]:
    """A run by a model's name, or `all`. `model_options` go to `get_model`."""
    if model == "all" and any(map(model_options.get, ("name", "adapter", "endpoint"))):
        raise InputError("A name, an adapter or an endpoint belongs to one model, not to all.")
    # Checked before torch is imported, which takes seconds.
    template_of(prompt)
    benchmarks = select_rows(benchmarks, limit, skip_missing, blind)
    folder = output_dir or results_dir() / "predictions"

    def run(source: str) -> list[Path]:
        chosen = get_model(source, **model_options)
        return run_inference(chosen, benchmarks, folder, prompt=prompt, blind=blind)

    if model != "all":
        return run(model)
    written, failed = [], []
    for source in STUDY_MODELS:
        try:
            written += run(source)
        except BplibError as error:  # A gated model must not cost the other five their night.
            log.error("%s: %s", source, error)
            failed.append(source)
        gc.collect()  # Frees its weights before the next model's load.
    if failed:
        raise BplibError(f"These models did not finish: {', '.join(failed)}.")
    return written
