"""Runs from what a user writes: names of models and benchmarks, and options."""

import gc
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bplib.benchmarks.question_sets import QuestionSet, load_benchmarks, select_rows
from bplib.errors import BplibError, InputError
from bplib.inference.run import run_inference
from bplib.inference.variants import askings_of
from bplib.models import STUDY_MODELS, get_model
from bplib.paths import results_dir

log = logging.getLogger(__name__)


def infer(
    model: Any,
    benchmarks: str | Path | Iterable[str | Path],
    image_dir: str | Path | None = None,
    output_dir: str | Path | None = None,
    *,
    prompt: str | Iterable[str] = "default",
    temperature: float = 0.0,
    top_p: float = 1.0,
    seed: int | Iterable[int] | None = None,
    blind: bool = False,
    limit: int | None = None,
    skip_missing: bool = False,
    image_list: str | Path | None = None,
) -> list[Path]:
    """As `bplib infer`. Returns the prediction files: one for each benchmark, prompt and seed.

    `model` is what `get_model` takes or gives. `benchmarks` are names, groups or files.
    """
    options = dict(locals())
    names = [benchmarks] if isinstance(benchmarks, str | Path) else benchmarks
    options["benchmarks"] = load_benchmarks(names, *map(options.pop, ("image_dir", "image_list")))
    return run_by_name(**options)


def run_by_name(
    model: Any,
    benchmarks: Sequence[QuestionSet],
    output_dir: str | Path | None = None,
    *,
    prompt: str | Iterable[str] = "default",
    temperature: float = 0.0,
    top_p: float = 1.0,
    seed: int | Iterable[int] | None = None,
    blind: bool = False,
    limit: int | None = None,
    skip_missing: bool = False,
    **model_options: Any,
) -> list[Path]:
    """A run of one model, or of `all`. `model_options` go to `get_model`."""
    if model == "all" and any(map(model_options.get, ("name", "adapter", "endpoint"))):
        raise InputError("A name, an adapter or an endpoint belongs to one model, not to all.")
    prompts = [prompt] if isinstance(prompt, str) else list(prompt)
    seeds = list(seed) if isinstance(seed, Iterable) else seed
    # Checked before torch is imported, which takes seconds.
    askings_of(prompts, temperature, top_p, seeds)
    benchmarks = select_rows(benchmarks, limit, skip_missing, blind)
    folder = output_dir or results_dir() / "predictions"
    asked: dict[str, Any] = {"temperature": temperature, "top_p": top_p, "seed": seeds}

    def run(source: Any) -> list[Path]:
        chosen = get_model(source, **model_options)
        return run_inference(chosen, benchmarks, folder, prompt=prompts, blind=blind, **asked)

    if model != "all":
        return run(model)
    written, failed = [], []
    for source in STUDY_MODELS:
        try:
            written += run(source)
        except BplibError as error:  # A gated model must not cost the other five their night.
            log.error("%s: %s", source, error)
            failed.append(source)
        gc.collect()  # Frees its weights before the next model's load.
    if failed:
        raise BplibError(f"These models did not finish: {', '.join(failed)}.")
    return written
