"""Both engines on the same rows, one after the other, with the model already loaded."""

import os
import platform
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast
from unittest.mock import patch

import psutil
import torch

from bplib.benchmarks.question_sets import QuestionSet, select_rows
from bplib.datasets.images import load_image
from bplib.errors import require_integer
from bplib.inference import load_benchmarks, run_inference
from bplib.inference.prompts import build_prompt
from bplib.models import get_model
from bplib.models.hf.engines import LocalModel
from bplib.models.launcher import Shard
from bplib.paper.toolkit import FORMAT_VERSION
from bplib.predictions.native import read_predictions
from bplib.records import Prediction

# From lmms-eval's pope.yaml.
_GENERATION = {"max_new_tokens": 128, "temperature": 0, "num_beams": 1, "do_sample": False}


def measure_speed(
    model: str, image_dir: str | Path | None, n_images: int, n_single: int
) -> dict[str, Any]:
    """Time every POPE and RePOPE row of `n_images` photographs, and one row each of `n_single`."""
    require_integer("n_images", n_images, 1)
    require_integer("n_single", n_single, 1)
    available = select_rows(load_benchmarks(["pope", "repope"], image_dir), None, True, False)
    images = {question.image for question in _first_images(available[0], n_images).questions}
    pope = [
        _only(benchmark, images) for benchmark in available if benchmark.name.startswith("pope")
    ]
    repope = [_only(b, images) for b in available if b.name.startswith("repope")]
    one_each = {q.image: q for q in _first_images(available[0], n_single).questions}
    single = [replace(available[0], questions=list(one_each.values()))]

    shared, plain = (cast(LocalModel, get_model(model, engine=e)) for e in ("shared", "plain"))
    plain.network = shared.network
    for engine in (shared, plain):  # The first pass pays for page faults and kernel selection.
        _timed(engine, [replace(single[0], questions=single[0].questions[:1])])

    plain_pope, plain_repope = _timed(plain, pope), _timed(plain, repope)
    # The plain engine shares nothing between benchmarks, so its times add up.
    plain_both = (plain_pope[0] + plain_repope[0], plain_pope[1] + plain_repope[1])
    workloads = [
        _compared("POPE", plain_pope, _timed(shared, pope)),
        _compared("POPE + RePOPE", plain_both, _timed(shared, pope + repope)),
        _compared("One question an image", _timed(plain, single), _timed(shared, single)),
    ]
    lmms_eval = None
    if find_spec("lmms_eval"):
        lmms_eval = time_lmms_eval(shared, pope)
        # Its wording is a little longer than ours, so it is set against a run with the same.
        seconds, ours = _timed(shared, pope, "lmms-eval")
        same = [
            p.raw_answer == text for p, text in zip(ours, lmms_eval.pop("answers"), strict=True)
        ]
        lmms_eval |= {"shared_seconds": seconds, "same_answers": sum(same)}
    return _context(shared) | {
        "workloads": workloads,
        "vision_seconds": _vision_seconds(shared, pope[0]),
        "lmms_eval": lmms_eval,
    }


def measure_memory(model: str, image_dir: str | Path | None, n_images: int) -> dict[str, Any]:
    """Peak resident memory over POPE's rows for `n_images` photographs, then ten times as many.

    Each further copy of a photograph is cropped by a pixel more, so that nothing is deduplicated.
    """
    require_integer("n_images", n_images, 1)
    pope = select_rows(load_benchmarks(["pope"], image_dir), None, True, False)
    images = {question.image for question in _first_images(pope[0], n_images).questions}
    questions = [q for benchmark in pope for q in _only(benchmark, images).questions]
    shared = cast(LocalModel, get_model(model))
    shared.load()
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            for name in images:
                image = load_image(pope[0].image_dir / name)
                for copy in range(copies):
                    image.crop((copy, 0, *image.size)).save(Path(folder, f"{copy}_{name}"))
            rows = [
                replace(question, question_id=f"{copy}_{row}", image=f"{copy}_{question.image}")
                for copy in range(copies)
                for row, question in enumerate(questions)
            ]
            peak = _peak_bytes(shared, QuestionSet("memory", rows, Path(folder)))
            runs.append({"images": copies * len(images), "rows": len(rows), "peak_mb": peak / 1e6})
    return _context(shared) | {"runs": runs}


def _first_images(benchmark: QuestionSet, count: int) -> QuestionSet:
    return _only(benchmark, set(sorted({q.image for q in benchmark.questions})[:count]))


def _only(benchmark: QuestionSet, images: set[str]) -> QuestionSet:
    return replace(benchmark, questions=[q for q in benchmark.questions if q.image in images])


def _timed(
    model: LocalModel, benchmarks: Sequence[QuestionSet], prompt: str = "default"
) -> tuple[float, list[Prediction]]:
    """A whole run from an empty store: hashing, reading images, answering and writing files."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        paths = run_inference(
            model, benchmarks, folder, prompt=prompt, progress=False, shard=Shard()
        )
        seconds = time.perf_counter() - start
        return seconds, [row for path in paths for row in read_predictions(path)]


def _compared(
    workload: str, plain: tuple[float, list[Prediction]], shared: tuple[float, list[Prediction]]
) -> dict[str, Any]:
    pairs = list(zip(plain[1], shared[1], strict=True))
    return {
        "workload": workload,
        "images": len({row.question.image for row in plain[1]}),
        "rows": len(pairs),
        "distinct": len({(row.question.image, row.question.question) for row in plain[1]}),
        "plain_seconds": plain[0],
        "shared_seconds": shared[0],
        "same_answers": sum(ours.answer == theirs.answer for ours, theirs in pairs),
        "largest_difference": max(abs((a.p_yes or 0) - (b.p_yes or 0)) for a, b in pairs),
    }


@torch.no_grad()
def _vision_seconds(model: LocalModel, benchmark: QuestionSet) -> float:
    """Encoding each image once and nothing else: the floor for any engine."""
    start = time.perf_counter()
    for question in {q.image: q for q in benchmark.questions}.values():
        model.encode(
            load_image(benchmark.image_path(question)), build_prompt(question)
        ).features.cpu()
    return time.perf_counter() - start


def _peak_bytes(model: LocalModel, benchmark: QuestionSet) -> int:
    process, finished = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.01):
            samples[0] = max(samples[0], process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        _timed(model, [benchmark])
    finally:
        finished.set()
        watcher.join()
    return samples[0]


def _context(model: LocalModel) -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].partition("\n")[0]
    hardware = f"{processor}, {os.cpu_count()} cores"
    if model.settings.device_type == "cuda":
        hardware = torch.cuda.get_device_name()
    return {
        "format_version": FORMAT_VERSION,
        "model": model.name,
        "hardware": hardware,
        "provenance": model.provenance,
    }


class _Processor:
    """Leaves out the audio and video arguments, which this processor refuses, and sets tiling."""

    def __init__(self, model: LocalModel) -> None:
        self._processor = model.formatter.processor
        self._options = {} if model.settings.tiling else model.formatter.family.one_tile

    def __call__(self, *, audios: Any, videos: Any, **arguments: Any) -> Any:
        return self._processor(**arguments, **self._options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._processor, name)


def time_lmms_eval(model: LocalModel, benchmarks: Sequence[QuestionSet]) -> dict[str, Any]:
    """Its own model loop and POPE prompt on our weights, without its data loading and scoring."""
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
