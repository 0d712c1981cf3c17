"""Where the benchmarks' images come from, and where they are kept."""

from pathlib import Path

from bplib.paths import cache_dir

COCO_HOST = "images.cocodataset.org"
DASHB_DATASET = "YanNeu/DASH-B"


def coco_folder() -> Path:
    return cache_dir() / COCO_HOST / "val2014"


def dashb_folder() -> Path:
    return cache_dir() / "huggingface.co" / DASHB_DATASET
