"""Which official question each response answers.

A row is joined on its image and question. Without an image it is joined on its id or position,
and then only if the question text confirms every row.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bplib.parsing.questions import bare_question
from bplib.predictions.editions import Edition, image_key
from bplib.predictions.response import Response


class MismatchError(ValueError):
    """The responses are not to these questions, or it cannot be told to which."""


@dataclass(frozen=True)
class Joined:
    """`rows[i]` is the place in the edition of the question that `responses[i]` answers."""

    edition: Edition
    responses: Sequence[Response]
    rows: Sequence[int]


def _by_image(edition: Edition, response: Response, _position: int) -> int | None:
    return edition.by_item.get((image_key(response.image or ""), _asked(response)))


def _by_id(edition: Edition, response: Response, _position: int) -> int | None:
    return _by_position(edition, response, edition.by_id.get(response.question_id, -1))


def _by_position(edition: Edition, response: Response, position: int) -> int | None:
    if not 0 <= position < len(edition.questions):
        return None
    confirmed = bare_question(edition.questions[position].question) == _asked(response)
    return position if confirmed else None


def _asked(response: Response) -> str:
    return bare_question(response.question or "")


def _attempts(
    responses: Sequence[Response], editions: Sequence[Edition], repeats: bool
) -> Iterator[Joined]:
    """For each edition and way of joining, the longest opening of the responses that fits."""
    methods: list[Callable[[Edition, Response, int], int | None]] = (
        [_by_image] if responses[0].image else [_by_id, _by_position]
    )
    for edition in editions:
        split = edition.benchmark.partition("_")[2]
        for method in methods:
            rows: list[int] = []
            seen: set[int] = set()
            for position, response in enumerate(responses):
                row = method(edition, response, position)
                elsewhere = edition.title and response.splits and split not in response.splits
                if row is None or elsewhere or (row in seen and not repeats):
                    break
                rows.append(row)
                seen.add(row)
            yield Joined(edition, responses[: len(rows)], rows)


def _evidence(joined: Joined) -> tuple[int, int, int, bool]:
    """What tells editions apart when the rows fit several: labels, ids, spelling and size."""
    asked = [joined.edition.questions[row] for row in joined.rows]
    pairs = list(zip(joined.responses, asked, strict=True))
    return (
        sum(response.label == question.label for response, question in pairs),
        sum(str(response.question_id) == str(question.question_id) for response, question in pairs),
        sum(("imange" in (r.question or "")) == ("imange" in q.question) for r, q in pairs),
        len(set(joined.rows)) == len(joined.edition.questions),
    )


def _best(candidates: Sequence[Joined]) -> Joined:
    evidence = [_evidence(joined) for joined in candidates]
    best = [c for c, found in zip(candidates, evidence, strict=True) if found == max(evidence)]
    if len({joined.edition.benchmark.partition("_")[2] for joined in best}) > 1:
        names = ", ".join(dict.fromkeys(joined.edition.benchmark for joined in best))
        raise MismatchError(f"its rows fit each of {names}; say which with --benchmark")
    return best[0]


def join(responses: Sequence[Response], editions: Sequence[Edition]) -> list[Joined]:
    """One split, several splits one after the other, or each distinct question once."""
    attempts = list(_attempts(responses, editions, repeats=True))
    if whole := [joined for joined in attempts if len(joined.rows) == len(responses)]:
        return [_best(whole)]
    if found := _in_blocks(responses, editions) or _deduplicated(responses, editions):
        return found
    closest = max(attempts, key=lambda joined: len(joined.rows))
    misfit = responses[len(closest.rows)]
    about = f" about {misfit.image!r}" if misfit.image else ""
    raise MismatchError(
        f"it answers other questions than the official ones. The closest is "
        f"{closest.edition.benchmark}, but response {len(closest.rows) + 1:,} is to "
        f"{(misfit.question or '')[:80]!r}{about}, which that set does not ask"
        + ("" if misfit.image else " at that id or position")
    )


def _in_blocks(responses: Sequence[Response], editions: Sequence[Edition]) -> list[Joined]:
    blocks: list[Joined] = []
    while responses:
        done = {block.edition.benchmark.partition("_")[2] for block in blocks}
        left = [edition for edition in editions if edition.benchmark.partition("_")[2] not in done]
        attempts = list(_attempts(responses, left, repeats=False))
        longest = max((len(joined.rows) for joined in attempts), default=0)
        if longest == 0:
            return []
        try:
            blocks.append(_best([joined for joined in attempts if len(joined.rows) == longest]))
        except MismatchError:
            return []
        responses = responses[longest:]
    # A split with a few stray rows at its end is not a second split. That would ask again about
    # the image that the first began with.
    openings = {block.edition.questions[block.rows[0]].image for block in blocks}
    return blocks if len(openings) == 1 else []


def _deduplicated(responses: Sequence[Response], editions: Sequence[Edition]) -> list[Joined]:
    """Each response counts in every split that asks its question."""
    keys = [(image_key(response.image or ""), _asked(response)) for response in responses]
    splits = [edition for edition in editions if edition.title == editions[0].title]
    everything = {key for edition in splits for key in edition.by_item}
    images = {image for image, _ in keys}
    if sorted(keys) != sorted(key for key in everything if key[0] in images):
        return []
    return [
        Joined(
            edition,
            [r for r, key in zip(responses, keys, strict=True) if key in edition.by_item],
            [edition.by_item[key] for key in keys if key in edition.by_item],
        )
        for edition in splits
    ]
