"""Where the benchmarks' images come from, and where they are kept."""

import os
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from tqdm.auto import tqdm

from bplib.datasets.download import RemoteFile, fetch
from bplib.datasets.images import load_image
from bplib.errors import InputError, UnavailableError
from bplib.files import replacing
from bplib.paths import cache_dir

# Plain HTTP, as COCO gives it: the host's certificate is for another name.
COCO_HOST = "images.cocodataset.org"
DASHB_DATASET = "YanNeu/DASH-B"

_COCO_NAME = re.compile(r"COCO_((?:train|val)2014)_\d{12}\.jpg")
_CONNECTIONS = 8


def coco_folder(split: str = "val2014") -> Path:
    return cache_dir() / COCO_HOST / split


def dashb_folder() -> Path:
    return cache_dir() / "huggingface.co" / DASHB_DATASET


def fetch_coco_images(names: Collection[str]) -> Path:
    """Download these images one by one, in place of the 6 GB archive. Returns their folder."""
    remotes = []
    for name in sorted(names):
        if not (match := _COCO_NAME.fullmatch(name)):
            raise InputError(f"{name!r} is not the name of a COCO 2014 image, so it has no source.")
        remotes.append(RemoteFile(f"http://{COCO_HOST}/{match[1]}/{name}", None))
    _fetch_images(remotes, "COCO images")
    return remotes[0].cached_path.parent


def fetch_dashb_images(names: Collection[str]) -> Path:
    """Unpack the hub's data set into files named as the questions name them."""
    folder = dashb_folder()
    missing = {name for name in names if not _is_readable(folder / name)}
    if missing and os.environ.get("BPLIB_MIRROR"):
        # A mirror is a copy of the cache, so it holds the unpacked files.
        urls = (f"https://huggingface.co/{DASHB_DATASET}/{quote(name)}" for name in sorted(missing))
        _fetch_images([RemoteFile(url, None) for url in urls], "DASH-B images")
    elif missing:
        unpack_dashb(DASHB_DATASET, missing, folder)
    return folder


def unpack_dashb(source: str, names: Collection[str], folder: Path) -> None:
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
            with replacing(folder / name) as scratch:
                scratch.write_bytes(row["image"]["bytes"])
            left.remove(name)
    if left:
        raise UnavailableError(
            f"{source} lacks {len(left)} of DASH-B's images, such as {min(left)}."
        )


def _fetch_images(remotes: list[RemoteFile], title: str) -> None:
    failures = []
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            results = pool.map(_fetch_image, remotes)
            for done, failure in enumerate(tqdm(results, title, len(remotes), unit="image"), 1):
                failures += [failure] if failure else []
                if done == len(failures) == _CONNECTIONS and "no connection" in failure:
                    raise UnavailableError(failure)  # Not five hundred timeouts, one by one.
        finally:
            pool.shutdown(cancel_futures=True)
    if failures:
        raise UnavailableError(
            f"{len(failures)} of {len(remotes)} {title} could not be had. {failures[0]} "
            "The rest are kept; the same command tries these again."
        )


def _fetch_image(remote: RemoteFile) -> str:
    """The reason, if it fails. No checksums are published, so each image is decoded instead."""
    if _is_readable(remote.cached_path):
        return ""
    remote.cached_path.unlink(missing_ok=True)
    try:
        path = fetch(remote)
    except UnavailableError as error:
        return str(error)
    if _is_readable(path):
        return ""
    path.unlink()
    return f"What came for {remote.url} is not an image."


def _is_readable(path: Path) -> bool:
    try:
        load_image(path)
    except InputError:
        return False
    return True
