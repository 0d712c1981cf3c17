"""Keep a frozen vision side's output on disk, for training and for a model's many checkpoints."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from transformers.modeling_outputs import BaseModelOutputWithPooling

from bplib.errors import InputError
from bplib.files import replacing
from bplib.models.vision import EncodedImage

_FORMAT_VERSION = 1


def vision_tower(network: Any) -> Any:
    return network.get_encoder(modality="image")


def vision_parameters(network: Any) -> list[Any]:
    """The tower's and the projector's: all but the language model's."""
    parts = (network.get_decoder(), network.get_output_embeddings())
    language = {id(parameter) for part in parts for parameter in part.parameters()}
    return [parameter for parameter in network.parameters() if id(parameter) not in language]


class FeatureCache:
    """Entries are keyed by the frozen weights themselves, so other weights never reuse one."""

    def __init__(self, folder: Path, network: Any, context: Any, projector_frozen: bool) -> None:
        self._network, self._projector_frozen = network, projector_frozen
        key = hashlib.sha256(json.dumps([_FORMAT_VERSION, projector_frozen, context]).encode())
        for parameter in self._frozen():
            key.update(parameter.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        self._folder = folder / key.hexdigest()[:32]

    def encoded(self, image: Image, encode: Callable[[], EncodedImage]) -> EncodedImage:
        if torch.is_grad_enabled() and any(p.requires_grad for p in self._frozen()):
            raise InputError("Reused features carry no gradient: freeze the weights behind them.")
        digest = hashlib.sha256(f"{image.mode}{image.size}".encode() + image.tobytes())
        path = self._folder / f"{digest.hexdigest()[:32]}.pt"
        if self._projector_frozen:
            return EncodedImage(**_stored(path, lambda: vars(encode())))
        with self._tower_from(path):
            return encode()

    def _frozen(self) -> Iterable[Any]:
        if self._projector_frozen:
            return vision_parameters(self._network)
        return vision_tower(self._network).parameters()

    @contextmanager
    def _tower_from(self, path: Path) -> Iterator[None]:
        tower = vision_tower(self._network)
        compute = tower.forward

        def forward(*arguments: Any, **keywords: Any) -> Any:
            output = _stored(path, lambda: dict(compute(*arguments, **keywords)), tower.device)
            return BaseModelOutputWithPooling(**output)

        tower.forward = forward
        try:
            yield
        finally:
            tower.forward = compute


def _stored(path: Path, compute: Callable[[], dict[str, Any]], device: Any = "cpu") -> Any:
    if not path.exists():
        with replacing(path) as scratch, torch.no_grad():
            torch.save(compute(), scratch)
    return torch.load(path, map_location=device, weights_only=True)
