"""A model that transformers runs on this machine."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL.Image import Image

from bplib.errors import InputError, require_integer
from bplib.models import engines
from bplib.models.base import Answer, Query, View
from bplib.models.checkpoint import Checkpoint, explained, resolve
from bplib.models.families import FAMILIES, Family
from bplib.models.features import FeatureCache
from bplib.models.loading import Settings, load_network
from bplib.models.reply import Reply
from bplib.models.text import Formatter
from bplib.models.vision import EncodedImage, encode_image

log = logging.getLogger(__name__)


class LocalModel:
    """Made by `get_model`. `network` is the transformers model, loaded on first use."""

    def __init__(
        self,
        name: str,
        source: str,
        adapter: str | None,
        settings: Settings,
        engine: str,
        batch_size: int | None,
    ) -> None:
        self.name, self.settings = name, settings
        self.batch_size = batch_size or (4 if settings.device_type == "cpu" else 16)
        # Lowered for the rest of the run whenever memory runs out.
        self.max_questions: int | None = None
        # An image with many questions comes in several batches running.
        self.last_encoded: tuple[Image, EncodedImage] | None = None
        self._source, self._adapter_source, self._engine = source, adapter, engine
        self._features: FeatureCache | None = None

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return resolve(self._source, "config.json")

    @cached_property
    def adapter(self) -> Checkpoint | None:
        source = self._adapter_source
        return resolve(source, "adapter_config.json") if source else None

    @cached_property
    def config(self) -> Any:
        return self._from_pretrained(transformers.AutoConfig)

    @cached_property
    def formatter(self) -> Formatter:
        family = FAMILIES.get(self.config.model_type, Family())
        processor = self._from_pretrained(transformers.AutoProcessor)
        if not hasattr(processor, "image_processor") or not hasattr(processor, "tokenizer"):
            raise InputError(
                f"{self._source} is not a vision-language model, or lacks its processor's files."
            )
        return Formatter(processor, family, self.settings)

    @cached_property
    def network(self) -> Any:
        return load_network(self.checkpoint, self.config, self.adapter, self.settings)

    @cached_property
    def engine(self) -> str:
        if self._engine == "shared" and self.config.model_type not in FAMILIES:
            log.warning(
                "Sharing work is not verified for the architecture %s: each distinct question "
                "gets its own generate call.",
                self.config.model_type,
            )
            return "deduplicated"
        return self._engine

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
        return (engines.shared if self.engine == "shared" else engines.plain)(self, views)

    def generate(
        self,
        prompt: str,
        images: Sequence[Image] = (),
        *,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> str:
        require_integer("max_tokens", max_tokens, 1)
        inputs = self.on_device(self.formatter.inputs(prompt, images))
        sampling = (
            {"do_sample": True, "temperature": temperature, "top_k": 0} if temperature else {}
        )
        gpus = [self.network.device] if self.settings.device_type == "cuda" else []
        with torch.no_grad(), torch.random.fork_rng(gpus):
            torch.manual_seed(seed)
            ids = self.network.generate(
                **inputs, max_new_tokens=max_tokens, pad_token_id=self.pad_token, **sampling
            )[0]
        start = 0 if self.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return self.formatter.decode(ids[start:]).strip()

    def reuse_features(self, folder: Path, projector_frozen: bool = True) -> None:
        """Keep each image's features in `folder`, for every model with the same vision weights.

        With `projector_frozen=False` only the tower's output is kept, and the projector runs.
        """
        processing = self.formatter.processor.image_processor.to_json_string()
        shared = ("architecture", "dtype", "tiling", "max_image_size", "chat_format")
        context = [processing, version("transformers"), *map(self.provenance.get, shared)]
        self._features = FeatureCache(Path(folder), self.network, context, projector_frozen)

    def encode(self, image: Image, prompt: str, inputs: Any = None) -> EncodedImage:
        """The part of the prompt that all questions share. `inputs` are its own, if at hand."""

        def compute() -> EncodedImage:
            whole = inputs or self.formatter.inputs(prompt, [image])
            ids, tail = whole["input_ids"][0].tolist(), self.formatter.tokens_after_image(prompt)
            if not tail or ids[-len(tail) :] != tail:
                raise InputError(
                    f"{self.name} does not put the image before the question, so questions "
                    "cannot share it. Use --engine plain."
                )
            cross = self.formatter.family.cross_attention
            return encode_image(self.network, self.on_device(whole), len(ids) - len(tail), cross)

        return self._features.encoded(image, compute) if self._features else compute()

    def on_device(self, inputs: Any) -> Any:
        return inputs.to(self.network.device, dtype=getattr(torch, self.settings.dtype))

    def start_reply(self, query: Query) -> Reply:
        return Reply(query, self.formatter, set(self.end_tokens), self.settings.max_new_tokens)

    @property
    def end_tokens(self) -> list[int]:
        ends = self.network.generation_config.eos_token_id
        ends = self.formatter.tokenizer.eos_token_id if ends is None else ends
        return list(ends) if isinstance(ends, list | tuple) else [ends]

    @property
    def pad_token(self) -> int:
        pad = self.formatter.tokenizer.pad_token_id
        return self.end_tokens[0] if pad is None else pad

    def _from_pretrained(self, auto_class: Any) -> Any:
        checkpoint = self.checkpoint
        with explained(checkpoint.source):
            return auto_class.from_pretrained(
                checkpoint.source, trust_remote_code=False, **checkpoint.arguments
            )
