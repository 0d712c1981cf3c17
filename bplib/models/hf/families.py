"""How the architectures differ. One that is not listed here runs on the plain engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Family:
    # Processor arguments that turn tiling off.
    one_tile: Mapping[str, Any] = field(default_factory=dict)
    # Where no argument does, the image is shrunk to this edge instead.
    tile_edge: int | None = None
    # Used in place of a chat template; the processor then appends `prompt_end`.
    text_format: str | None = None
    prompt_end: str = ""
    # Image tokens attend to the question, so only the vision features can be shared.
    bidirectional_prompt: bool = False
    # The image enters through cross-attention, not as tokens.
    cross_attention: bool = False


_QWEN = Family(tile_edge=448)

# By the `model_type` of the checkpoint's configuration.
FAMILIES = {
    "idefics3": Family(one_tile={"do_image_splitting": False}),
    "internvl": Family(one_tile={"crop_to_patches": False}),
    "llava": Family(),
    "llava_onevision": Family(tile_edge=384),
    "mllama": Family(tile_edge=560, cross_attention=True),
    "paligemma": Family(
        text_format="{images}answer en {prompt}", prompt_end="\n", bidirectional_prompt=True
    ),
    "qwen2_5_vl": _QWEN,
    "qwen2_vl": _QWEN,
}
