"""A benchmark as training data for LLaVA's own scripts or for LLaMA-Factory."""

import json
import re
from pathlib import Path
from typing import Any

from bplib.contamination.recipe import target_of
from bplib.errors import InputError, require_one_of
from bplib.files import read_text, write_json
from bplib.inference.benchmarks import Benchmark, select_rows
from bplib.inference.prompts import build_prompt
from bplib.records import Question

FORMATS = ("llava", "llama-factory")
_DATASET_INFO = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {
        "role_tag": "role",
        "content_tag": "content",
        "user_tag": "user",
        "assistant_tag": "assistant",
    },
}


def export_training_data(
    benchmark: Benchmark, output_dir: Path, layout: str, prompt: str = "default"
) -> Path:
    """Write NAME_LAYOUT.json. For LLaMA-Factory, also enter NAME in dataset_info.json."""
    require_one_of("format", layout, FORMATS)
    (benchmark,) = select_rows([benchmark], None, skip_missing=False, blind=False)
    path = output_dir / f"{benchmark.name}_{layout.replace('-', '_')}.json"
    if layout == "llava":
        write_json(path, [_llava(question, prompt) for question in benchmark.questions])
        return path
    index = output_dir / "dataset_info.json"
    try:
        known = dict(json.loads(read_text(index))) if index.exists() else {}
    except (ValueError, TypeError):
        raise InputError(f"{index}: not a JSON object, so nothing was added to it.") from None
    write_json(path, [_llama_factory(q, benchmark, prompt) for q in benchmark.questions])
    write_json(index, known | {benchmark.name: {"file_name": path.name} | _DATASET_INFO})
    return path


def _llava(question: Question, prompt: str) -> dict[str, Any]:
    turns = [
        {"from": "human", "value": f"<image>\n{_asked(question, prompt)}"},
        {"from": "gpt", "value": target_of(question)},
    ]
    return {"id": str(question.question_id), "image": question.image, "conversations": turns}


def _llama_factory(question: Question, benchmark: Benchmark, prompt: str) -> dict[str, Any]:
    turns = [
        {"role": "user", "content": f"<image>{_asked(question, prompt)}"},
        {"role": "assistant", "content": target_of(question)},
    ]
    return {"messages": turns, "images": [str(benchmark.image_path(question).absolute())]}


def _asked(question: Question, prompt: str) -> str:
    """Both tools count these placeholders, and refuse a row with more of them than files."""
    return re.sub(r"<(image|video|audio)>", r"[\1]", build_prompt(question, prompt))
