"""Made-up benchmarks and answers. They exercise the code and stand for no real model."""

import hashlib
import json
import random

import pandas as pd

from bplib.benchmarks import dashb, pope, xpope
from bplib.benchmarks.pope import SPLITS
from bplib.datasets import download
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


def pope_rows(split, n_images=12, first=1):
    """Like POPE: the splits share their images and yes questions, and differ in the no ones."""
    rows = []
    for number in range(first, first + n_images):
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


def seem_rows(source, split):
    """POPE on A-OKVQA's or GQA's images. Like the real ones, adversarial asks a question twice."""
    rows = pope_rows(split, first=101 if source == "aokvqa" else 201)
    if split == "adversarial":
        rows[9] = rows[7] | {"question_id": 10}
    if source == "gqa":
        rows = [row | {"image": row["image"].rpartition("_")[2].lstrip("0")} for row in rows]
    return rows


def xpope_rows(dimension):
    return [
        row | {"question": f"Is the {dimension} in the image {row['question_id']}?"}
        for row in pope_rows("random")
    ]


def install_official(mirror, monkeypatch):
    """Put the made-up benchmarks where the real ones would be downloaded from."""
    checksums = dict(download._checksums())

    def publish(path, rows):
        file = write_lines(mirror / path, rows)
        checksums[path] = hashlib.sha256(file.read_bytes()).hexdigest()

    for split in SPLITS:
        publish(f"{pope.POPE_FILES}/coco/coco_pope_{split}.json", pope_rows(split))
        publish(f"{pope.FIRST_POPE_FILES}/coco/coco_pope_{split}.json", first_edition_rows(split))
        publish(f"{pope.REPOPE_FILES}/coco_repope_{split}.json", repope_rows(split))
        for source in ("aokvqa", "gqa"):
            file = f"{pope.POPE_FILES}/seem/{source}/{source}_pope_seem_{split}.json"
            publish(file, seem_rows(source, split))
    for dimension in xpope.DIMENSIONS:
        publish(f"{xpope.XPOPE_FILES}/llava_ov_7b_xpope_{dimension}.jsonl", xpope_rows(dimension))
    for side, images in (("neg", ["11.png", "12.png"]), ("pos", ["1.jpg", "2.jpg"])):
        listing = {"coco": {"cat": images, "dog": images}}
        publish(f"{dashb.DASHB_FILES}/dash_benchmark_{side}.json", [listing])
    monkeypatch.setattr(download, "_checksums", lambda: checksums)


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
