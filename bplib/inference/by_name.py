"""A run as the command and notebook 00 ask for it: by a model's name, or `all`."""

import gc
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bplib.errors import BplibError, InputError
from bplib.inference.benchmarks import Benchmark, select_rows
from bplib.inference.prompts import template_of
from bplib.inference.run import run_inference
from bplib.models import STUDY_MODELS, get_model
from bplib.paths import results_dir

log = logging.getLogger(__name__)


def run_by_name(
    model: str,
    benchmarks: Sequence[Benchmark],
    output_dir: str | Path | None = None,
    *,
    prompt: str = "default",
    blind: bool = False,
    limit: int | None = None,
    skip_missing: bool = False,
    **model_options: Any,
) -> list[Path]:
    """`model_options` go to `get_model`. Returns the prediction files."""
    if model == "all" and any(map(model_options.get, ("name", "adapter", "endpoint"))):
        raise InputError("A name, an adapter or an endpoint belongs to one model, not to all.")
    # Checked before torch is imported, which takes seconds.
    template_of(prompt)
    benchmarks = select_rows(benchmarks, limit, skip_missing, blind)
    folder = output_dir or results_dir() / "predictions"

    def run(source: str) -> list[Path]:
        chosen = get_model(source, **model_options)
        return run_inference(chosen, benchmarks, folder, prompt=prompt, blind=blind)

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
