"""DASH-B (Augustin, Neuhaus and Hein): negative images that were found to fool models."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from tqdm.auto import tqdm

from bplib.benchmarks.declaration import Benchmark
from bplib.datasets.download import fetch, pinned
from bplib.datasets.images import ImageSource
from bplib.errors import UnavailableError
from bplib.files import read_json, write_bytes
from bplib.records import Question

DASHB_FILES = "YanNeu/DASH-B/1538d01da15ef152dca8a8405da3f9444e26661d/images"
DASHB_QUESTION = "Can you see a {} in this image? Please answer only with yes or no."
_ON_THE_HUB = "YanNeu/DASH-B"


def _questions() -> list[Question]:
    rows = []
    for side, label in (("neg", "no"), ("pos", "yes")):
        listing = read_json(fetch(pinned(f"{DASHB_FILES}/dash_benchmark_{side}.json")))
        for dataset, images_of in listing.items():
            for name, images in images_of.items():
                folder, extra = f"{side}/{dataset}/{name}", {"object": name, "dataset": dataset}
                rows += [(f"{folder}/{image}", name, label, extra) for image in images]
    return [
        Question(number, image, DASHB_QUESTION.format(name), label, extra=extra)
        for number, (image, name, label, extra) in enumerate(sorted(rows))
    ]


def unpack_dashb(names: Collection[str], folder: Path, source: str = _ON_THE_HUB) -> None:
    """`source` is a hub id, or a folder with the same Parquet files."""
    try:
        import datasets
    except ImportError:
        raise UnavailableError("DASH-B needs the datasets package: pip install datasets") from None
    try:
        rows = datasets.load_dataset(source, split="test").select_columns(["image", "image_path"])
    except Exception as error:
        raise UnavailableError(f"Cannot get the data set {source}: {error}") from None
    left = set(names)
    # Undecoded, so that a JPEG is not compressed a second time.
    for row in tqdm(rows.cast_column("image", datasets.Image(decode=False)), "DASH-B images"):
        name = "/".join(PurePosixPath(row["image_path"]).parts[-4:])
        if name in left and row["image"]["bytes"]:
            write_bytes(folder / name, row["image"]["bytes"])
            left.remove(name)
    if left:
        raise UnavailableError(
            f"{source} lacks {len(left)} of DASH-B's images, such as {min(left)}."
        )


DASHB = Benchmark(
    "dashb",
    "DASH-B",
    _questions,
    ImageSource("DASH-B", (f"https://huggingface.co/{_ON_THE_HUB}",), r"\d+(\.\w+)?", unpack_dashb),
    wording="can you see a",
    size=2682,
    questions_digest="40d61620b850a0a9",
)
