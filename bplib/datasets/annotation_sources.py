"""COCO's and Visual Genome's annotations (both CC BY 4.0), from which X-POPE is built."""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from bplib.datasets.download import RemoteFile, fetch
from bplib.datasets.image_sources import COCO_HOST
from bplib.errors import UnavailableError
from bplib.files import replacing

_COCO = RemoteFile(f"http://{COCO_HOST}/annotations/annotations_trainval2014.zip", None)
_COCO_FILES = ("instances_val2014.json", "instances_train2014.json")
_GENOME = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset"
_GENOME_FILES = ("image_data.json", "objects.json", "attributes.json", "relationships.json")


def fetch_coco_annotations() -> Path:
    """The path of instances_val2014.json. The training split's lies beside it."""
    return _unpacked(_COCO, _COCO_FILES) / _COCO_FILES[0]


def fetch_visual_genome() -> Path:
    """The folder that holds the four annotation files."""
    folders = [_unpacked(RemoteFile(f"{_GENOME}/{n}.zip", None), [n]) for n in _GENOME_FILES]
    return folders[0]


def _unpacked(remote: RemoteFile, names: Sequence[str]) -> Path:
    """No checksums are published for these archives; a zip file's own CRC finds damage."""
    folder = remote.cached_path.parent
    missing = [name for name in names if not (folder / name).is_file()]
    if not missing:
        return folder
    path = fetch(remote, progress=True)
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(member).name: member for member in archive.namelist()}
            for name in missing:
                with (
                    replacing(folder / name) as scratch,
                    archive.open(members[name]) as source,
                    scratch.open("wb") as target,
                ):
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        path.unlink()
        cause = f"holds no {error}" if isinstance(error, KeyError) else "is damaged"
        raise UnavailableError(f"The archive from {remote.url} {cause}. Try again.") from None
    return folder
