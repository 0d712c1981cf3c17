"""Answers, kept as they arrive, in OUTPUT/.answers/RUN/PROCESS.log.

RUN is a digest of everything about the model that can change an answer. Each process appends to a
log of its own, which needs no locks and so works on a cluster's shared file system.
"""

import json
import logging
import os
import shutil
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bplib.files import digest, read_json, write_json
from bplib.models.base import Answer

log = logging.getLogger(__name__)

FOLDER = ".answers"
_SELF_CHECK = "self_check.json"
# Raise it only with the format: a reply that an earlier rule ended is still the model's own.
_VERSION = 1


class AnswerStore:
    def __init__(self, output_dir: Path, provenance: Mapping[str, Any]) -> None:
        keys = [provenance]
        if provenance.get("engine") == "shared":
            # What was answered before the model's family could share work still holds.
            keys.append({**provenance, "engine": "deduplicated"})
        self._folders = [output_dir / FOLDER / f"v{_VERSION}-{digest(key)}" for key in keys]
        self.folder = self._folders[0]
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder.parent / ".gitignore").write_text("*\n")
        # Named by time, so that the first answer to a question is the one that counts.
        self._log = self.folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.log"

    def add(self, answers: Mapping[str, Answer]) -> None:
        """One line for all: after a kill they are all there or all asked again, as one batch."""
        row = {
            key: [answer.text, answer.probabilities, *filter(None, [answer.notes])]
            for key, answer in answers.items()
        }
        with self._log.open("a", encoding="ascii") as file:
            file.write(json.dumps([digest(row), row]) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def self_check(self) -> dict[str, Any] | None:
        return read_json(path) if (path := self.folder / _SELF_CHECK).exists() else None

    def keep_self_check(self, check: Mapping[str, Any]) -> None:
        write_json(self.folder / _SELF_CHECK, check)

    def read(self) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        conflicts = 0
        for path in (file for folder in self._folders for file in sorted(folder.glob("*.log"))):
            with path.open("rb") as file:
                for line in file:
                    for key, answer in _intact(line).items():
                        conflicts += answers.setdefault(key, answer).text != answer.text
        if conflicts:
            log.warning(
                "%d questions were answered twice, differently; the first counts.", conflicts
            )
        return answers


def set_aside(*paths: Path) -> Path:
    """Keep copies of a run's files before they are replaced. Returns the folder."""
    folder = paths[0].parent / FOLDER / "replaced" / str(time.time_ns())
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        # Another process may be replacing it too. The suffix hides the copy from scoring.
        with suppress(FileNotFoundError):
            shutil.copyfile(path, folder / f"{path.name}.bak")
    return folder


def _intact(line: bytes) -> dict[str, Answer]:
    """A line that a kill cut short, or a disk damaged, holds nothing: it is asked again."""
    try:
        checksum, row = json.loads(line)
    except (ValueError, TypeError):
        return {}
    return {key: Answer(*value) for key, value in row.items()} if checksum == digest(row) else {}
