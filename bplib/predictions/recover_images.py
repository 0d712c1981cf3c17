"""VLMEvalKit's POPE sheet keeps no image names, but they can be recovered.

An image's rows are consecutive, and its set of (question, label, splits) is unlike any other's.
"""

from collections import defaultdict
from collections.abc import Sequence

from bplib.datasets.benchmarks import official_questions
from bplib.datasets.names import SPLITS
from bplib.parsing.questions import bare_question
from bplib.predictions.response import Response

Mark = tuple[str, str | None, tuple[str, ...]]


def recover_images(responses: Sequence[Response]) -> int:
    """Set `image` on the responses of every image that is there whole. Returns how many."""
    images = _images_by_marks()
    sizes = sorted({len(marks) for marks in images}, reverse=True)
    marks = [(bare_question(r.question or ""), r.label, r.splits) for r in responses]
    start = recovered = 0
    while start < len(responses):
        for size in sizes:
            window = frozenset(marks[start : start + size])
            if len(window) == size and len(names := images.get(window, [])) == 1:
                for response in responses[start : start + size]:
                    response.image = names[0]
                start, recovered = start + size, recovered + size
                break
        else:
            start += 1
    return recovered


def _images_by_marks() -> dict[frozenset[Mark], list[str]]:
    splits_of: dict[tuple[str, str, str], tuple[str, ...]] = defaultdict(tuple)
    for split in SPLITS:
        for asked in official_questions(f"pope_{split}"):
            splits_of[asked.image, bare_question(asked.question), asked.label] += (split,)
    marks_of: dict[str, set[Mark]] = defaultdict(set)
    for (image, question, label), splits in splits_of.items():
        marks_of[image].add((question, label, splits))
    images = defaultdict(list)
    for image, marks in marks_of.items():
        images[frozenset(marks)].append(image)
    return images
