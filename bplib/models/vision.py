"""Run a model up to its language model, and keep what the image put there.

Each architecture tiles, projects and merges images in its own way, but all end in one call to
their decoder. Catching that call gives the exact result with no code for each family.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

CROSS_MASKS = ("cross_attention_mask", "full_text_row_masked_out_mask")


@dataclass(frozen=True)
class EncodedImage:
    """The start of every prompt about one image: all that comes before the question."""

    ids: torch.Tensor  # [tokens]
    positions: torch.Tensor  # [axes, tokens + 1], the last for the question; Qwen has three axes
    is_feature: torch.Tensor  # [tokens]
    features: torch.Tensor  # [feature tokens, width], after the projector
    cross: dict[str, torch.Tensor]  # Llama's cross-attention inputs; otherwise empty

    def embeddings(self, network: Any) -> torch.Tensor:
        """[tokens, width]. Text is embedded afresh, since fine-tuning may have changed it."""
        table = network.get_input_embeddings()
        text = table(self.ids.masked_fill(self.is_feature, 0).to(table.weight.device))
        where = self.is_feature.to(text.device)[:, None]
        return text.masked_scatter(where, self.features.to(text))


class _Reached(Exception):
    pass


def encode_image(
    network: Any, inputs: Mapping[str, Any], length: int, cross_attention: bool
) -> EncodedImage:
    """`inputs` holds one whole prompt, of which the first `length` tokens are kept."""
    seen = _decoder_arguments(network, inputs)
    ids = inputs["input_ids"][0, :length].cpu()
    positions = seen.get("position_ids")
    if positions is None:
        positions = torch.arange(length + 1)
    # Qwen may put a fourth row, of plain text positions, in front of its three.
    positions = positions.reshape(-1, positions.shape[-1])[-3:, : length + 1].cpu()
    if cross_attention:
        cross = {name: seen[name][:, :, :length] for name in CROSS_MASKS}
        cross["cross_attention_states"] = seen["cross_attention_states"]
        return EncodedImage(ids, positions, torch.zeros_like(ids).bool(), torch.empty(0), cross)
    is_feature = ids == network.config.image_token_id
    return EncodedImage(
        ids, positions, is_feature, seen["inputs_embeds"][0, :length][is_feature], {}
    )


def _decoder_arguments(network: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
    seen: dict[str, Any] = {}

    def catch(_module: Any, _arguments: Any, keywords: dict[str, Any]) -> None:
        seen.update(keywords)
        raise _Reached

    with network.get_decoder().register_forward_pre_hook(catch, with_kwargs=True):  # noqa: SIM117
        with suppress(_Reached):
            network(**inputs, use_cache=False)
    return seen
