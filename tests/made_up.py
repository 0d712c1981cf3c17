"""Made-up benchmarks and answers. They exercise the code and stand for no real model."""

import hashlib
import json
import random

import pandas as pd

from bplib.datasets import sources
from bplib.datasets.names import SPLITS
from bplib.predictions.load import load_runs

OBJECTS = [
    f"{size} {thing}"
    for size in ("big", "tiny")
    for thing in ["cat", "dog", "bus", "cup", "tie", "bed", "fork", "kite"]
]


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def pope_rows(split, n_images=12):
    """Like POPE: the splits share their images and yes questions, and differ in the no ones."""
    rows = []
    for number in range(1, n_images + 1):
        objects = random.Random(number).sample(OBJECTS, len(OBJECTS))
        absent = objects[3 + 2 * SPLITS.index(split) :][:3]
        for pair in zip(objects[:3], absent, strict=True):
            rows += [
                {
                    "image": f"COCO_val2014_{number:012d}.jpg",
                    "question": f"Is there a {name} in the image?",
                    "label": label,
                }
                for name, label in zip(pair, ("yes", "no"), strict=True)
            ]
    return numbered(rows)


def numbered(rows):
    return [row | {"question_id": number} for number, row in enumerate(rows, start=1)]


def first_edition_rows(split):
    rows = pope_rows(split)
    rows = numbered([row for row in rows if split != "random" or row["question_id"] not in (4, 20)])
    rows[1]["question"] = rows[1]["question"].replace("image", "imange")
    return rows


def repope_rows(split):
    """Row 1 turns from yes to no, and row 3 is removed."""
    rows = pope_rows(split)
    return [rows[0] | {"label": "no"}, rows[1], *rows[3:]]


def install_official(mirror, monkeypatch):
    """Put the made-up POPE, RePOPE and DASH-B where the real ones would be downloaded from."""
    checksums = dict(sources._checksums())

    def publish(path, rows):
        file = write_lines(mirror / path, rows)
        checksums[path] = hashlib.sha256(file.read_bytes()).hexdigest()

    for split in SPLITS:
        publish(f"{sources.POPE}/output/coco/coco_pope_{split}.json", pope_rows(split))
        publish(
            f"{sources.POPE_8910}/output/coco/coco_pope_{split}.json", first_edition_rows(split)
        )
        publish(f"{sources.REPOPE}/annotations/coco_repope_{split}.json", repope_rows(split))
    for side, images in (("neg", ["11.png", "12.png"]), ("pos", ["1.jpg", "2.jpg"])):
        listing = {"coco": {"cat": images, "dog": images}}
        publish(f"{sources.DASHB}/images/dash_benchmark_{side}.json", [listing])
    monkeypatch.setattr(sources, "_checksums", lambda: checksums)


def answered(rows, accuracy=0.8, seed=0):
    rng = random.Random(seed)
    return [
        row
        | {"raw_answer": "Yes" if (row["label"] == "yes") == (rng.random() < accuracy) else "No"}
        for row in rows
    ]


def plain_rows(n_images=40, per_image=4):
    return numbered(
        {
            "image": f"picture{image}.png",
            "question": f"Is there a {OBJECTS[k]} in the image?",
            "label": "yes" if (k + image) % 2 else "no",
        }
        for image in range(n_images)
        for k in range(per_image)
    )


def run_of(folder, name, rows):
    (run,) = load_runs(write_lines(folder / f"{name}.jsonl", rows))
    return run


def table_of(model, rows, benchmark="b"):
    table = pd.DataFrame(rows)
    return table.assign(
        model=model,
        benchmark=benchmark,
        answer=table["raw_answer"].str.lower(),
        item=table["image"] + table["question"],
        p_yes=table.get("p_yes", float("nan")),
        options=None,
    )
