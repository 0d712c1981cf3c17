"""Where the project and the download cache are."""

import os
from pathlib import Path


def project_root() -> Path:
    """The nearest project folder at or above the working directory, else the one holding bplib.

    papermill runs a notebook in the caller's folder, JupyterLab and nbval in the notebook's.
    """
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).resolve().parents[1]):
        if (folder / "_quarto.yml").is_file() and (folder / "notebooks/01_pope.ipynb").is_file():
            return folder
    return here


def results_dir() -> Path:
    """Where notebooks write by default. Tests move it with BPLIB_RESULTS."""
    return Path(os.environ.get("BPLIB_RESULTS") or project_root() / "results")


def cache_dir() -> Path:
    if chosen := os.environ.get("BPLIB_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bplib"


def locate(path: str) -> Path:
    """A path that a notebook was given: from the working directory, else from the project."""
    given = Path(path).expanduser()
    return (
        given if given.exists() or not (project_root() / given).exists() else project_root() / given
    )


def shipped_root() -> Path:
    """The project files that came with bplib: inside an installed wheel, or around the checkout."""
    package = Path(__file__).resolve().parent
    return package / "project" if (package / "project").is_dir() else package.parent


def embedded(relative: str) -> Path:
    """A file that ships with bplib: the project's copy if it has one."""
    own = project_root() / relative
    return own if own.exists() else shipped_root() / relative
