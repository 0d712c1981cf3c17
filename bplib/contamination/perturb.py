"""Steps 2 to 4 of a perturbation: caption, redraw and judge. Each call resumes by itself."""

import io
from pathlib import Path
from typing import Any

from bplib.contamination.edits import Edit, Perturber
from bplib.contamination.stages import Perturbation
from bplib.contamination.wording import CAPTION_PROMPT, JUDGE_PROMPT, prompt_for, read_verdict
from bplib.datasets.images import load_image
from bplib.datasets.tsv import content_name
from bplib.errors import BplibError
from bplib.files import replacing
from bplib.inference.store import digest
from bplib.models.base import Model

# Park et al.'s settings for the caption.
_TEMPERATURE, _MAX_TOKENS = 0.3, 800


def caption(work: Perturbation, model: Model, max_tokens: int = _MAX_TOKENS) -> None:
    """Describe each picture as it must be for the new answer to hold."""

    def describe(edit: Edit) -> str:
        text = model.generate(
            prompt_for(CAPTION_PROMPT, edit),
            [load_image(edit.source)],
            max_tokens=max_tokens,
            temperature=_TEMPERATURE,
            seed=work.seed,
        )
        if not text.strip():
            raise BplibError("the caption is empty")
        return text.strip()

    settings = _settings(model, CAPTION_PROMPT, max_tokens) | {"seed": work.seed}
    work.run("caption", describe, settings, model.load)


def redraw(work: Perturbation, perturber: Perturber) -> None:
    """Pictures are named after their content, so questions with one twin share its file."""

    def draw(edit: Edit) -> str:
        picture = perturber.redraw(edit)
        if isinstance(picture, Path):
            content = picture.read_bytes()
        else:
            picture.save(buffer := io.BytesIO(), "PNG")
            content = buffer.getvalue()
        name = content_name(content)
        with replacing(work.image_dir / name) as scratch:
            scratch.write_bytes(content)
        return name

    settings = perturber.settings | {"exact": perturber.exact}
    work.run(
        "redraw", draw, settings, perturber.load, "caption" if perturber.needs_caption else None
    )


def judge(work: Perturbation, model: Model, max_tokens: int = _MAX_TOKENS) -> None:
    """Have a model keep or reject each new picture. Never use a model that is to be tested."""

    def decide(edit: Edit) -> dict[str, Any]:
        picture = load_image(work.image_dir / work.value("redraw", edit))
        reply = model.generate(prompt_for(JUDGE_PROMPT, edit), [picture], max_tokens=max_tokens)
        verdict = read_verdict(reply)
        return {"keep": bool(verdict), "readable": verdict is not None, "reply": reply}

    work.run("judge", decide, _settings(model, JUDGE_PROMPT, max_tokens), model.load, "redraw")


def _settings(model: Model, prompt: str, max_tokens: int) -> dict[str, Any]:
    """Not the device or library versions: a job that moves must not pay for its captions again."""
    deciding = ("checkpoint", "revision", "adapter", "quantization", "tiling", "max_image_size")
    described = {name: model.provenance.get(name) for name in deciding}
    return {"model": model.name, **described, "prompt": digest(prompt), "max_tokens": max_tokens}
