"""MMStar and RealWorldQA as VLMEvalKit has them, and Park et al.'s perturbed tables (MIT)."""

import hashlib
import logging
from pathlib import Path

from bplib.datasets.download import GITHUB_HOST, RemoteFile, fetch
from bplib.errors import require_one_of

log = logging.getLogger(__name__)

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
