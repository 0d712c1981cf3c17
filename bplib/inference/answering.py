"""The loop that keeps a model fed and stores what it says."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from PIL.Image import Image

from bplib.datasets.images import blank_image, load_image
from bplib.errors import BplibError, UnavailableError
from bplib.inference.plan import Look
from bplib.models.base import Answer, Model, View
from bplib.models.checkpoint import is_out_of_memory

log = logging.getLogger(__name__)

# So many images in a row do not fail by chance: the rest would only fail more slowly.
_GIVE_UP_AFTER = 5

Prepared = list[tuple[Look, View | Exception]]


def answer_batches(
    model: Model, batches: Sequence[Sequence[Look]], keep: Callable[[dict[str, Answer]], None]
) -> list[str]:
    """Pass answers to `keep` as they arrive. Returns a message for each image that failed."""
    failures: list[str] = []
    in_a_row = 0

    def fail(look: Look, error: Exception) -> None:
        failures.append(_describe(look, error))
        log.error("%s", failures[-1])

    for prepared in _prepared_ahead(model, batches):
        ready = []
        for look, view in prepared:
            if isinstance(view, Exception):
                fail(look, view)
            else:
                ready.append((look, view))
        for look, error in _answer(model, ready, keep):
            in_a_row = in_a_row + 1 if error else 0
            if error:
                fail(look, error)
        if in_a_row >= _GIVE_UP_AFTER:
            log.error("Stopping: the model failed on %d images in a row.", in_a_row)
            break
    return failures


def _answer(
    model: Model, ready: list[tuple[Look, View]], keep: Callable[[dict[str, Answer]], None]
) -> Iterator[tuple[Look, Exception | None]]:
    """Answer a batch. If it fails, take its images one at a time to find the one at fault."""
    done: set[str] = set()
    error = None
    arriving = model.answer([view for _, view in ready])
    while True:
        # Only the model's errors are caught: a full disk in `keep` ends the run.
        try:
            answers = next(arriving, None)
        except UnavailableError:
            raise
        except Exception as caught:
            log.debug("The model failed.", exc_info=True)
            error = caught.with_traceback(None)  # Its frames hold the batch's tensors.
            break
        if answers is None:
            break
        keep(answers)
        done.update(answers)

    for look, view in ready:
        left = [query for query in view.queries if query.key not in done]
        if not left:
            yield look, None
        elif len(ready) == 1:
            yield look, error or BplibError("the model gave no answer")
        else:
            yield from _answer(model, [(look, model.prepare(view.image, left))], keep)


def _prepared_ahead(model: Model, batches: Sequence[Sequence[Look]]) -> Iterator[Prepared]:
    """Open and process one batch's images while the model works on the batch before."""

    @lru_cache(maxsize=1)
    def image_at(path: Path | None) -> Image:
        return load_image(path) if path else blank_image()

    def prepare(look: Look) -> View | Exception:
        try:
            return model.prepare(image_at(look.path), look.queries)
        except Exception as error:
            return error

    with ThreadPoolExecutor(1) as loader:
        coming = None
        for batch in batches:
            current = coming
            coming = loader.submit(lambda looks: [(look, prepare(look)) for look in looks], batch)
            if current:
                yield current.result()
        if coming:
            yield coming.result()


def few_views(looks: Sequence[Look]) -> list[View]:
    """Two questions that share an image, and one about another: all the ways of sharing."""
    return [
        View(load_image(look.path) if look.path else blank_image(), look.queries[:count])
        for look, count in zip(looks, (2, 1), strict=False)
    ]


def unanswered(batches: Sequence[Sequence[Look]], known: dict[str, Answer]) -> list[list[Look]]:
    left = [
        [replace(look, queries=[q for q in look.queries if q.key not in known]) for look in batch]
        for batch in batches
    ]
    return [looks for batch in left if (looks := [look for look in batch if look.queries])]


def _describe(look: Look, error: Exception) -> str:
    if is_out_of_memory(error):
        cause = "out of memory even by itself; try --max-image-size, --no-tiling or --load-in-4bit"
    elif isinstance(error, BplibError):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}"
    where = str(look.path or "the blank image")
    return cause if cause.startswith(where) else f"{where}: {cause}"
