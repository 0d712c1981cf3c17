"""A local model's two ways to answer: the plain reference, and looking at each image once."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image

from bplib.models.base import Answer, Query, View
from bplib.models.checkpoint import is_out_of_memory
from bplib.models.hf.families import FAMILIES
from bplib.models.hf.network import Network
from bplib.models.hf.text import Reply
from bplib.models.hf.tree import Branch, Forest
from bplib.models.hf.vision import EncodedImage, FeatureCache, features_once

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LocalModel(Network):
    """Made by `get_model`."""

    wanted_engine: str
    batch_size: int
    # Lowered for the rest of the run whenever memory runs out.
    max_questions: int | None = None
    # An image with many questions comes in several batches running.
    last_encoded: tuple[Image, EncodedImage] | None = None

    @cached_property
    def engine(self) -> str:
        if self.wanted_engine == "shared" and self.config.model_type not in FAMILIES:
            log.warning(
                "Sharing work is not verified for the architecture %s: each distinct question "
                "gets its own generate call, on its image's features.",
                self.config.model_type,
            )
            return "deduplicated"
        return self.wanted_engine

    @property
    def provenance(self) -> dict[str, Any]:
        settings = self.settings
        libraries = ["torch", "transformers"]
        libraries += ["bitsandbytes"] * settings.load_in_4bit + ["peft"] * bool(self.adapter)
        return self.checkpoint.record | {
            "adapter": self.adapter and self.adapter.record,
            "architecture": self.config.model_type,
            "engine": self.engine,
            "device": settings.device_type,
            "dtype": settings.dtype,
            "quantization": "nf4" if settings.load_in_4bit else None,
            # Nothing is known about turning it off for an architecture that is not listed.
            "tiling": settings.tiling or self.config.model_type not in FAMILIES,
            "max_image_size": settings.max_image_size,
            "decoding": "greedy",
            "max_new_tokens": settings.max_new_tokens,
            "chat_format": self.formatter.render("{prompt}"),
            "versions": {library: version(library) for library in libraries},
        }

    def check(self, prompt: str) -> None:
        self.formatter.check(prompt)

    def load(self) -> None:
        _ = self.formatter, self.network

    def prepare(self, image: Image, queries: Sequence[Query]) -> View:
        if self.engine != "shared" or self._features:
            return View(image, queries)
        return View(image, queries, self.formatter.inputs(queries[0].prompt, [image]))

    def answer(self, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
        return (shared if self.engine == "shared" else plain)(self, views)

    def reuse_features(self, folder: Path, projector_frozen: bool = True) -> None:
        """Keep each image's features in `folder`, for every model with the same vision weights.

        With `projector_frozen=False` only the tower's output is kept, and the projector runs.
        """
        processing = self.formatter.processor.image_processor.to_json_string()
        shared = ("architecture", "dtype", "tiling", "max_image_size", "chat_format")
        context = [processing, version("transformers"), *map(self.provenance.get, shared)]
        self._features = FeatureCache(Path(folder), self.network, context, projector_frozen)


def plain(model: LocalModel, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
    for view in views:
        with features_once(model.network) if model.engine == "deduplicated" else nullcontext():
            for query in view.queries:
                yield {query.key: _generated(model, view.image, query)}


@torch.no_grad()
def _generated(model: LocalModel, image: Image, query: Query) -> Answer:
    reply = model.start_reply(query)

    def read(_ids: Any, logits: torch.Tensor) -> torch.Tensor:
        if not reply.finished:
            reply.extend(logits[0])
        return logits

    model.network.generate(
        **model.on_device(model.formatter.inputs(query.prompt, [image])),
        max_new_tokens=model.settings.max_new_tokens,
        pad_token_id=model.pad_token,
        logits_processor=[read],
        stopping_criteria=[lambda ids, *_: torch.tensor([reply.finished], device=ids.device)],
    )
    return reply.answer()


def shared(model: LocalModel, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
    waiting = []
    for view in views:
        image = _encoded(model, view)
        for query in view.queries:
            if _exceeds_window(model, image, query):
                yield {query.key: _generated(model, view.image, query)}
            else:
                waiting.append((image, query))

    while waiting:
        size = model.max_questions or len(waiting)
        if model.formatter.family.bidirectional_prompt:
            size = min(size, model.batch_size)  # Each question needs a row of its own.
        batch = waiting[:size]
        try:
            answers = _from_trees(model, batch)
        except Exception as error:
            if not is_out_of_memory(error) or len(batch) == 1:
                raise
            model.max_questions = len(batch) // 2
            log.warning("Out of memory: going on with %d questions a pass.", model.max_questions)
            continue
        del waiting[:size]
        yield answers


@torch.no_grad()
def _encoded(model: LocalModel, view: View) -> EncodedImage:
    if not model.last_encoded or model.last_encoded[0] is not view.image:
        encoded = model.encode(view.image, view.queries[0].prompt, view.inputs)
        model.last_encoded = (view.image, encoded)
    return model.last_encoded[1]


def _exceeds_window(model: LocalModel, image: EncodedImage, query: Query) -> bool:
    """A tree's mask has no sliding window, which only matters for a prompt longer than one."""
    window = getattr(model.config.get_text_config(), "sliding_window", None)
    if not window:
        return False
    question = model.formatter.tokens_after_image(query.prompt)
    return len(image.ids) + len(question) + model.settings.max_new_tokens > window


@torch.no_grad()
def _from_trees(
    model: LocalModel, batch: Sequence[tuple[EncodedImage, Query]]
) -> dict[str, Answer]:
    formatter = model.formatter
    separate = formatter.family.bidirectional_prompt
    images: list[EncodedImage] = []
    rows = []
    for image, _ in batch:
        if separate or not images or images[-1] is not image:
            images.append(image)
        rows.append(len(images) - 1)

    forest = Forest(model.network, images, bidirectional_prompt=separate)
    replies = [model.start_reply(query) for _, query in batch]
    growing = [
        (reply, row, forest.grow_prompt(row, formatter.tokens_after_image(reply.query.prompt)))
        for reply, row in zip(replies, rows, strict=True)
    ]
    while growing:
        ahead = [_with_guesses(forest, row, branch, reply) for reply, row, branch in growing]
        wanted = [
            (row, branch)
            for (_, row, _), branches in zip(growing, ahead, strict=True)
            for branch in branches.values()
        ]
        logits = dict(zip(wanted, forest.run(wanted).cpu(), strict=True))
        still_open = []
        for (reply, row, branch), branches in zip(growing, ahead, strict=True):
            start = len(reply.tokens)
            # Follow the guesses for as long as they are what the model chose.
            while not reply.finished and (chosen := tuple(reply.tokens[start:])) in branches:
                branch = branches[chosen]
                reply.extend(logits[row, branch])
            if not reply.finished:
                still_open.append((reply, row, forest.grow(row, branch, reply.tokens[-1:])))
        growing = still_open
    return {reply.query.key: reply.answer() for reply in replies}


def _with_guesses(
    forest: Forest, row: int, branch: Branch, reply: Reply
) -> dict[tuple[int, ...], Branch]:
    """The branch and its guessed continuations, by the tokens that each adds."""
    return {(): branch} | {
        tuple(guess[:end]): forest.grow(row, branch, guess[:end])
        for guess in reply.guesses()
        for end in range(1, len(guess) + 1)
    }
