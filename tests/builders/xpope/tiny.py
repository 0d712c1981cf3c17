"""Annotations small enough to check by eye. Every image is 1000 by 1000 pixels."""

import json
from pathlib import Path

from bplib.builders.xpope.build import build_splits

SIZES = {"existence": 1000, "attribute": 1000, "relation": 1000}
LEFT, RIGHT = (50, 400, 200, 200), (750, 400, 200, 200)
TOP, BOTTOM = (400, 50, 200, 200), (400, 750, 200, 200)
MIDDLE, ON_MIDDLE, BESIDE_MIDDLE = (400, 400, 200, 200), (420, 260, 150, 150), (610, 400, 200, 200)


def thing(name, box=MIDDLE, *attributes):
    return name, box, list(attributes)


def write_genome(folder: Path, images, coco_ids=False):
    """An image is a list of things and of (index, predicate, index) relationships."""
    files = {"image_data": [], "objects": [], "attributes": [], "relationships": []}
    for number, entries in enumerate(images):
        things = [entry for entry in entries if isinstance(entry[0], str)]
        objects = [
            {"object_id": 100 * number + index, "names": [name]}
            | dict(zip("xywh", box, strict=True))
            for index, (name, box, _) in enumerate(things)
        ]
        described = [o | {"attributes": t[2]} for o, t in zip(objects, things, strict=True)]
        related = [
            {"relationship_id": 100 * number + index, "predicate": predicate}
            | {"subject": dict(objects[a]), "object": dict(objects[b])}
            for index, (a, predicate, b) in enumerate(entries[len(things) :])
        ]
        data = {"width": 1000, "height": 1000, "coco_id": number if coco_ids else None}
        for name, content in (
            ("image_data", data | {"url": f"https://example.org/VG/{number}.jpg"}),
            ("objects", {"objects": objects}),
            ("attributes", {"attributes": described}),
            ("relationships", {"relationships": related}),
        ):
            files[name].append({"image_id": number} | content)
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def write_coco(path: Path, images, side=1000):
    """An image is a list of things; the attribute "crowd" marks a crowd."""
    classes = sorted({name for things in images for name, _, _ in things})
    content = {
        "images": [
            {"id": number, "file_name": f"coco_{number}.jpg", "width": side, "height": side}
            for number in range(len(images))
        ],
        "annotations": [
            {"id": 100 * number + index, "image_id": number, "category_id": classes.index(name)}
            | {"bbox": box, "iscrowd": int("crowd" in flags)}
            for number, things in enumerate(images)
            for index, (name, box, flags) in enumerate(things)
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes)],
    }
    path.write_text(json.dumps(content))
    return path


def asked(split):
    """{(image, question without its boilerplate): "yes" or the kind of negative}"""
    return {
        (q.image, q.question.split("?")[0].replace(" in the image", "")): q.extra["negative_type"]
        or q.label
        for q in split.questions
    }


def genome_split(folder, dimension, images):
    return build_splits(None, write_genome(folder, images), SIZES)[f"xpope_{dimension}"]
