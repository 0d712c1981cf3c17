"""From one model's responses to runs: find the benchmark, and supply what the file lacks."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bplib.datasets.benchmarks import read_questions
from bplib.datasets.names import POPE, REPOPE, SIZES
from bplib.errors import InputError, UnavailableError
from bplib.parsing.questions import bare_question
from bplib.predictions.editions import Edition, image_key, official_editions
from bplib.predictions.join import Joined, MismatchError, join
from bplib.predictions.naming import stem_of
from bplib.predictions.recover_images import recover_images
from bplib.predictions.response import Response, splits_in
from bplib.records import Prediction, Question
from bplib.runs import Run, answer_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """`named` is the benchmark that the file's name suggests; `demanded` is the user's word."""

    path: Path
    model: str
    named: str | None
    demanded: str | Path | None


def identify(responses: list[Response], source: Source) -> list[Run]:
    if all(response.position is not None for response in responses):
        responses = sorted(responses, key=lambda response: response.position or 0)
    if isinstance(source.demanded, Path):
        edition = Edition(stem_of(source.demanded), None, read_questions(source.demanded))
        try:
            return [_run_of(joined, source) for joined in join(responses, [edition])]
        except MismatchError as error:
            raise InputError(f"{source.path}: compared with {source.demanded}, {error}.") from None
    if any(response.options for response in responses):
        return _choice_runs(responses, source)

    is_sheet = not responses[0].image and any(len(r.splits) > 1 for r in responses)
    if is_sheet:
        _recover(responses, source)
    by_split: dict[str | None, list[Response]] = defaultdict(list)
    for response in responses:
        for split in response.splits or (None,):
            by_split[split].append(response)
    wanted = str(source.demanded).partition("_")[2]
    if wanted in by_split:
        by_split = {wanted: by_split[wanted]}
    return [
        run
        for split, rows in by_split.items()
        for run in _yes_no_runs(rows, split, source, is_sheet, alone=len(by_split) == 1)
    ]


def _recover(responses: list[Response], source: Source) -> None:
    try:
        missing = len(responses) - recover_images(responses)
    except UnavailableError:
        return
    if 0 < missing < len(responses):
        log.warning(
            "%s: the images of %d rows could not be recovered; RePOPE leaves those rows out.",
            source.path,
            missing,
        )


def _yes_no_runs(
    responses: list[Response], split: str | None, source: Source, is_sheet: bool, alone: bool
) -> list[Run]:
    labelled = all(response.label for response in responses)
    family = _family_of(responses[0])
    try:
        if is_sheet and not all(response.image for response in responses):
            sized = any(response.image for response in responses) or family == "pope"
            return [_own_run(responses, f"pope_{split}", source, sized)]
        if family is None and source.demanded not in SIZES:
            raise MismatchError("its questions are not worded like POPE's or DASH-B's")
        return [_run_of(joined, source) for joined in _official(responses, family, split, source)]
    except (MismatchError, UnavailableError) as error:
        offline = isinstance(error, UnavailableError)
        # The answer file in DASH-B's own repository has other positive images than its list.
        excused = offline or (family == "dashb" and source.demanded in (None, "dashb"))
        if not labelled or (source.demanded in SIZES and not excused):
            cause = f"its questions' labels are needed. {error}" if offline else f"{error}."
            raise InputError(
                f"{source.path}: cannot be scored, as {cause} "
                "To use a question file of your own, pass it to --benchmark."
            ) from None
        if family:
            log.warning("%s is scored on its own labels: %s", source.path, error)
    by_name = splits_in(stem_of(source.path)) if family == "pope" else ()
    split = split or (by_name[0] if len(by_name) == 1 else None)
    guess = f"pope_{split}" if split else family if excused and family else "custom"
    name = str(source.demanded or (source.named if alone else None) or guess)
    return [_own_run(responses, name, source, sized=excused)]


def _family_of(response: Response) -> str | None:
    """Whether a download is worth trying: official wording, and no image that rules it out."""
    asked = bare_question(response.question or "")
    if asked.startswith("can you see a") and response.image:
        return (
            "dashb"
            if image_key(response.image).isdigit() or not image_key(response.image)
            else None
        )
    numbered = not response.image or image_key(response.image).isdigit()
    return "pope" if asked.startswith("is there a") and numbered else None


def _official(
    responses: list[Response], family: str | None, split: str | None, source: Source
) -> list[Joined]:
    if source.demanded in SIZES:
        demanded = str(source.demanded)
        try:
            return join(responses, official_editions([demanded]))
        except MismatchError as error:
            # The file may hold that split among others.
            joined = join(responses, official_editions(POPE)) if demanded in POPE else []
            if chosen := [part for part in joined if part.edition.benchmark == demanded]:
                return chosen
            raise error
    if family == "dashb":
        return join(responses, official_editions(["dashb"]))
    # A split named in the rows is binding. One in the file's name is only the first guess.
    splits = (split,) if split else splits_in(stem_of(source.path))
    if splits:
        names = [name for name in POPE + REPOPE if name.partition("_")[2] in splits]
        try:
            return join(responses, official_editions(names))
        except MismatchError:
            if split:
                raise
    return join(responses, official_editions(POPE + REPOPE))


def _run_of(joined: Joined, source: Source) -> Run:
    """The file's own wording and labels are kept; the run checks compare them with the official."""
    edition, predictions = joined.edition, []
    for row, response in sorted(
        zip(joined.rows, joined.responses, strict=True), key=lambda p: p[0]
    ):
        asked = edition.questions[row]
        asked = replace(
            asked, question=response.question or asked.question, label=response.label or asked.label
        )
        predictions.append(Prediction(asked, response.text, p_yes=response.p_yes))
    table, size = answer_table(predictions), len(edition.questions)
    return Run(
        source.model, edition.benchmark, table, str(source.path), size, edition=edition.title
    )


def _own_run(responses: Sequence[Response], benchmark: str, source: Source, sized: bool) -> Run:
    if not any(response.image or response.options for response in responses):
        log.warning(
            "%s names no images, so the intervals on %s take every question as independent and "
            "may be too narrow.",
            source.path,
            benchmark,
        )
    table = answer_table(list(_own_predictions(responses)))
    size = SIZES.get(benchmark) if sized else None
    return Run(source.model, benchmark, table, str(source.path), size)


def _own_predictions(responses: Sequence[Response]) -> Iterator[Prediction]:
    for number, response in enumerate(responses, start=1):
        question_id = number if response.question_id is None else response.question_id
        place = number if response.position is None else response.position
        asked = Question(
            question_id,
            (response.image or f"unnamed-{place}").replace("\\", "/"),
            response.question or f"question {question_id}",
            response.label or "",
            response.options,
            response.extra,
        )
        yield Prediction(asked, response.text, p_yes=response.p_yes)


def _choice_runs(responses: list[Response], source: Source) -> list[Run]:
    """Questions with letters and those without are different tasks, so they are scored apart."""
    if not all(response.label for response in responses):
        raise InputError(f"{source.path}: multiple-choice rows need their labels, and it has none.")
    name = str(source.demanded or source.named or "custom")
    lettered = [response for response in responses if response.options]
    yes_no = [r for r in responses if not r.options and r.label in ("yes", "no")]
    if open_ended := len(responses) - len(lettered) - len(yes_no):
        log.warning("%s: %d open-ended questions are not scored.", source.path, open_ended)
    parts = {name: lettered, f"{name}_yes_no": yes_no}
    return [_own_run(rows, part, source, sized=False) for part, rows in parts.items() if rows]
