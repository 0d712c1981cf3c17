"""Downloads that are no benchmark of the catalogue.

COCO's and Visual Genome's annotations (CC BY 4.0), from which X-POPE is built; MMStar and
RealWorldQA as VLMEvalKit has them; and Park et al.'s perturbed tables (MIT).
"""

import hashlib
import logging
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from bplib.datasets.download import GITHUB_HOST, RemoteFile, fetch
from bplib.datasets.images import COCO_HOST
from bplib.errors import UnavailableError, require_one_of

log = logging.getLogger(__name__)

_COCO = RemoteFile(f"{COCO_HOST}/annotations/annotations_trainval2014.zip", None)
_COCO_FILES = ("instances_val2014.json", "instances_train2014.json")
_GENOME = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset"
_GENOME_ARCHIVES = {
    name: RemoteFile(f"{_GENOME}/{name}.zip", None)
    for name in ("image_data.json", "objects.json", "attributes.json", "relationships.json")
}
_VLMEVALKIT = "https://opencompass.openxlab.space/utils/VLMEval"
_RELEASED = f"https://{GITHUB_HOST}/jadenpark0/mm-perturb/6a1d8d098b7528fa05847ab44a41dad4b67d3568"

TABLES = {
    "mmstar": RemoteFile(f"{_VLMEVALKIT}/MMStar.tsv", None),
    "realworldqa": RemoteFile(f"{_VLMEVALKIT}/RealWorldQA.tsv", None),
    "mmstar_perturbed": RemoteFile(
        f"{_RELEASED}/tsv/MMStar_pert_local.tsv",
        "a8475dfc26b9f3fc218e2844e6f298b28a1d9e727e54a7f4186eafb346d61d47",
    ),
    "realworldqa_perturbed": RemoteFile(
        f"{_RELEASED}/tsv/RealWorldQA_pert_local.tsv",
        "2d814d7f6efa7507b32e06b9ab9e7194458e57ab9cf507af2d56912945446998",
    ),
}
# VLMEvalKit publishes only MD5 sums, and has replaced a table under the same address before.
_KNOWN_MD5 = {
    "mmstar": {"e1ecd2140806c1b1bbf54b43372efb9e"},
    "realworldqa": {"4de008f55dc4fd008ca9e15321dc44b7", "92321028d2bc29040284b6674721e48f"},
}


def fetch_coco_annotations() -> Path:
    """The path of instances_val2014.json. The training split's lies beside it."""
    return _unpacked(_COCO, _COCO_FILES) / _COCO_FILES[0]


def fetch_visual_genome() -> Path:
    """The folder that holds the four annotation files."""
    folders = [_unpacked(remote, [name]) for name, remote in _GENOME_ARCHIVES.items()]
    return folders[0]


def _unpacked(remote: RemoteFile, names: Sequence[str]) -> Path:
    """No checksums are published for these archives; a zip file's own CRC finds damage."""
    folder = remote.cached_path.parent
    missing = [name for name in names if not (folder / name).is_file()]
    if not missing:
        return folder
    path = fetch(remote, progress=True)
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory(dir=folder) as scratch:
            members = {PurePosixPath(member).name: member for member in archive.namelist()}
            for name in missing:
                Path(archive.extract(members[name], scratch)).replace(folder / name)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        path.unlink()
        cause = f"holds no {error}" if isinstance(error, KeyError) else "is damaged"
        raise UnavailableError(f"The archive from {remote.url} {cause}. Try again.") from None
    return folder


def fetch_table(name: str, progress: bool = False) -> Path:
    require_one_of("table", name, TABLES)
    path = fetch(TABLES[name], progress)
    if name in _KNOWN_MD5:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        if found.hexdigest() not in _KNOWN_MD5[name]:
            log.warning(
                "%s is not an edition that VLMEvalKit is known to list: it is newer, or damaged. "
                "Delete it to download it again.",
                path,
            )
    return path
