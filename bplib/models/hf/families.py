"""How the architectures differ. One that is not listed here shares only its image features."""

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
    # The image's tokens attend to one another in both directions.
    bidirectional_image: bool = False
    # The image enters through cross-attention, not as tokens.
    cross_attention: bool = False


_IDEFICS = Family(one_tile={"do_image_splitting": False})
_QWEN = Family(tile_edge=448)

# By the `model_type` of the checkpoint's configuration.
FAMILIES = {
    "gemma3": Family(bidirectional_image=True),
    "idefics3": _IDEFICS,
    "internvl": Family(one_tile={"crop_to_patches": False}),
    "llava": Family(),
    "llava_next": Family(tile_edge=336),
    "llava_onevision": Family(tile_edge=384),
    "mllama": Family(tile_edge=560, cross_attention=True),
    "paligemma": Family(
        text_format="{images}answer en {prompt}", prompt_end="\n", bidirectional_prompt=True
    ),
    "qwen2_5_vl": _QWEN,
    "qwen2_vl": _QWEN,
    "qwen3_vl": _QWEN,
    "smolvlm": _IDEFICS,
}
