"""Lay down a project from the files that ship with bplib."""

import shutil
from pathlib import Path

from bplib.errors import InputError
from bplib.paths import shipped_root

# The wheel carries the same list; see pyproject.toml.
PROJECT_PARTS = (
    "_quarto.yml",
    "_quarto-yours.yml",
    "index.qmd",
    "notebooks",
    "paper",
    "docs",
    "data/README.md",
    "results/atlas",
    "results/suite",
    "results/published",
    "results/scenes",
    "results/toolkit",
)


def init_project(folder: Path, blank: bool = False) -> None:
    """Copies nothing if that would replace a file. A blank project has none of our paper."""
    source = Path(__file__).with_name("blank") if blank else shipped_root()
    files = [
        file.relative_to(source)
        for part in ([""] if blank else PROJECT_PARTS)
        for file in (source / part, *sorted((source / part).rglob("*")))
        if file.is_file()
    ]
    files = [file for file in files if not any(name.startswith(".") for name in file.parts)]
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Choose a new or empty folder.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, folder / file)
    (folder / "results/predictions").mkdir(parents=True, exist_ok=True)
