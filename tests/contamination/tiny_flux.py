"""A Flux pipeline and Canny ControlNet of the real classes, with tiny random weights."""

import diffusers
import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

_BLOCKS = {
    "in_channels": 64,
    "attention_head_dim": 16,
    "num_attention_heads": 2,
    "axes_dims_rope": (4, 6, 6),
    "joint_attention_dim": 32,
    "pooled_projection_dim": 32,
    "guidance_embeds": True,
}
_WORDS = ["<pad>", "<unk>", "a", "red", "blue", "bus"]


def save_flux(folder):
    """Returns the folders of the pipeline and of the ControlNet."""
    torch.manual_seed(0)
    controlnet = diffusers.FluxControlNetModel(
        patch_size=2,
        num_layers=1,
        num_single_layers=0,
        conditioning_embedding_channels=16,
        **_BLOCKS,
    )
    with torch.no_grad():
        for parameter in controlnet.parameters():
            # It starts with layers of zeros, which would let no edge through.
            if parameter.ndim > 1:
                parameter.normal_(0, 1.5 / parameter[0].numel() ** 0.5)
    controlnet.save_pretrained(folder / "controlnet")
    sizes = {"vocab_size": len(_WORDS), "num_hidden_layers": 1, "num_attention_heads": 2}
    diffusers.FluxPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 4,
            up_block_types=["UpDecoderBlock2D"] * 4,
            block_out_channels=[8] * 4,
            norm_num_groups=4,
            latent_channels=16,
            shift_factor=0.1,
        ),
        text_encoder=hf.CLIPTextModel(
            hf.CLIPTextConfig(
                hidden_size=32, intermediate_size=32, bos_token_id=0, eos_token_id=2, **sizes
            )
        ),
        tokenizer=_tokenizer(77),
        text_encoder_2=hf.T5EncoderModel(hf.T5Config(d_model=32, d_ff=32, d_kv=16, **sizes)),
        tokenizer_2=_tokenizer(512),
        transformer=diffusers.FluxTransformer2DModel(num_layers=2, num_single_layers=1, **_BLOCKS),
    ).save_pretrained(folder / "flux")
    return str(folder / "flux"), str(folder / "controlnet")


def _tokenizer(length):
    backend = Tokenizer(models.WordLevel({word: n for n, word in enumerate(_WORDS)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", model_max_length=length
    )
