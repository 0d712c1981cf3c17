"""A run's answers as its prediction file and manifest."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bplib.analysis.scorers import Scorer
from bplib.benchmarks.question_sets import QuestionSet
from bplib.errors import InputError
from bplib.inference.store import set_aside
from bplib.models.base import Answer
from bplib.parsing import UNKNOWN
from bplib.predictions.native import manifest_path, read_manifest, read_predictions, write_run
from bplib.records import Manifest, Prediction, Question

log = logging.getLogger(__name__)

_UNFINISHED = {
    "length": "were cut off before their verdict; raise --max-new-tokens",
    "content_filter": "were withheld by the server's filter",
}


def write_answers(
    folder: Path,
    name: str,
    benchmark: QuestionSet,
    answers: list[Answer],
    provenance: dict[str, Any],
) -> Path:
    path, n_rows = folder / f"{name}_{benchmark.name}.jsonl", len(answers)
    if refused := sorted({name for answer in answers for name in answer.notes.get("refused", ())}):
        decoding = "the server's default" if "temperature" in refused else provenance["decoding"]
        provenance = provenance | {"refused_parameters": refused, "decoding": decoding}
    manifest = Manifest(name, benchmark.name, n_rows, benchmark.n_expected or n_rows, provenance)
    predictions = list(map(partial(_prediction, benchmark.scorer), benchmark.questions, answers))
    if path.exists() and not _holds(path, manifest, predictions):
        kept = set_aside(path, manifest_path(path))
        log.warning("%s held another run, now in %s. --name keeps runs apart.", path.name, kept)
    write_run(path, predictions, manifest)
    part = f" of {manifest.n_expected}: a partial run" if manifest.partial else ""
    log.info("Wrote %s (%d rows%s).", path, n_rows, part)
    reasons = Counter(answer.notes.get("finish_reason") for answer in answers)
    for reason, what in _UNFINISHED.items():
        if reasons[reason]:
            log.warning("%s: %d replies are unknown, as they %s.", path.name, reasons[reason], what)
    return path


def _holds(path: Path, manifest: Manifest, predictions: list[Prediction]) -> bool:
    """Whether it is the same run, be it from before or after a self-check."""
    try:
        earlier = read_manifest(path)
        # A method may have changed without its manifest showing it.
        if "method" in manifest.provenance and read_predictions(path) != predictions:
            return False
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
