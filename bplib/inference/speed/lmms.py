"""lmms-eval's own model loop and POPE prompt, on the weights and image settings that we time."""

import time
from collections.abc import Sequence
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from bplib.datasets.images import load_image
from bplib.inference import Benchmark
from bplib.inference.prompts import build_prompt
from bplib.models.local import LocalModel

# From its pope.yaml.
_GENERATION = {"max_new_tokens": 128, "temperature": 0, "num_beams": 1, "do_sample": False}


class _Processor:
    """Leaves out the audio and video arguments, which this processor refuses, and sets tiling."""

    def __init__(self, model: LocalModel) -> None:
        self._processor = model.formatter.processor
        self._options = {} if model.settings.tiling else model.formatter.family.one_tile

    def __call__(self, *, audios: Any, videos: Any, **arguments: Any) -> Any:
        return self._processor(**arguments, **self._options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._processor, name)


def time_lmms_eval(model: LocalModel, benchmarks: Sequence[Benchmark]) -> dict[str, Any]:
    """Times `generate_until` alone, without lmms-eval's data loading and scoring."""
    from lmms_eval.models.chat import huggingface

    # It would load the weights in bfloat16, which a CPU runs several times more slowly.
    loader = SimpleNamespace(from_pretrained=lambda *_, **__: model.network)
    device = str(model.network.device)
    with patch.object(huggingface, "AutoModel", loader):
        theirs = huggingface.Huggingface(model.checkpoint.source, device, device_map=device)
    theirs.processor = _Processor(model)
    rows = [
        (b.image_path(q), build_prompt(q, "lmms-eval")) for b in benchmarks for q in b.questions
    ]
    theirs.task_dict = {"pope": {"test": rows}}

    def messages(row: tuple[Any, str]) -> list[dict[str, Any]]:
        content = [{"type": "image", "url": load_image(row[0])}, {"type": "text", "text": row[1]}]
        return [{"role": "user", "content": content}]

    requests = [
        SimpleNamespace(args=(prompt, messages, _GENERATION, number, "pope", "test"))
        for number, (_, prompt) in enumerate(rows)
    ]
    start = time.perf_counter()
    replies = theirs.generate_until(requests)
    return {
        "version": version("lmms_eval"),
        "rows": len(rows),
        "seconds": time.perf_counter() - start,
        "answers": [reply.text.strip() for reply in replies],
    }
