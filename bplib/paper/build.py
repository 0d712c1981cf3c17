"""Execute a project's notebooks and render the site."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill

from bplib.errors import BplibError, InputError, require_one_of
from bplib.files import replacing
from bplib.report.page import PAPER_VARIABLE
from bplib.scoring.studies import resolve_study

log = logging.getLogger(__name__)

# The folder under results/ of each notebook that does not take part in both studies.
_FIXED_STUDY = {
    "00_inference": "toolkit",
    "05_perturb": "scenes",
    "06_contamination": "scenes",
    "08_speed": "toolkit",
}
_NO_QUARTO = (
    "The notebooks were executed, but the site was not rendered: Quarto is not on the PATH. Get it "
    "from https://quarto.org, from conda-forge (`quarto`), or with `pip install quarto-cli`."
)
_WIDGET = "application/vnd.jupyter.widget-view+json"


def study_of(notebook: Path) -> str | None:
    return _FIXED_STUDY.get(notebook.stem)


def build_paper(root: Path, study: str = "auto") -> None:
    """`auto` executes both studies, or keeps the published results that are already there."""
    if not (root / "_quarto.yml").is_file():
        raise InputError(f"{root} is not a Beyond POPE project. Make one with `bplib init DIR`.")
    resolved, fallback = resolve_study(study)
    if fallback:
        log.warning(
            "%s Executing the embedded study, scenes; the published study's pages come from "
            "its committed notebooks.",
            fallback,
        )
    studies = dict.fromkeys([resolved, "scenes"] if study == "auto" else [resolved])
    os.environ[PAPER_VARIABLE] = "*"  # The kernels inherit it.
    for notebook in sorted((root / "notebooks").glob("0[0-9]_*.ipynb")):
        fixed = study_of(notebook)
        for name in [fixed] if fixed else studies:
            output = Path("results", name, "notebooks", notebook.name)
            log.info("Executing %s", output)
            execute(notebook, root / output, {} if fixed else {"study": name}, root)
    if shutil.which("quarto") is None:
        log.warning(_NO_QUARTO)
        return
    log.info("Rendering the site")
    for problem in render(root):
        log.warning("%s", problem)
    log.info("Wrote _site/index.html and _site/paper/index.pdf")


def render(root: Path) -> list[str]:
    """Run Quarto, and return the problems that it passes over with exit code 0."""
    done = subprocess.run(
        ["quarto", "render"], cwd=root, capture_output=True, encoding="utf-8", errors="replace"
    )
    output = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
    if done.returncode:
        raise BplibError(f"Quarto failed:\n{output[-3000:]}")
    problems = [line.strip() for line in output.splitlines() if re.search(r"\bWARN", line)]
    for page in sorted((root / "_site").rglob("*.html")):
        unresolved = re.findall(r"\?(?:meta:|var:|@)[\w.-]+", page.read_text("utf-8"))
        problems += [f"{page.relative_to(root)}: unresolved {key}" for key in unresolved]
    return list(dict.fromkeys(problems))


def check_parameters(notebook: Path, names: Iterable[str]) -> dict[str, str]:
    """Returns each parameter's default, as code. papermill only warns about a misspelt name."""
    try:
        declared = papermill.inspect_notebook(str(notebook))
    except ValueError as error:
        raise InputError(f"{notebook}: not a notebook ({error})") from None
    for name in names:
        require_one_of("parameter", name, declared)
    return {name: found["default"] for name, found in declared.items()}


@contextmanager
def executed_copy(notebook: Path, output: Path) -> Iterator[str]:
    """Yields the path for papermill to write to. A failed run leaves `output` as it was."""
    with replacing(output) as scratch, TemporaryDirectory() as folder:
        working = Path(folder, notebook.name)
        try:
            yield str(working)
            nbformat.write(_without_run_details(nbformat.read(working, as_version=4)), scratch)
        except papermill.PapermillExecutionError as error:
            if error.ename in ("InputError", "UnavailableError"):
                raise BplibError(f"{notebook.name}: {error.evalue}") from None
            raise


def execute(notebook: Path, output: Path, parameters: Mapping[str, Any], cwd: Path) -> None:
    """The same data gives the same bytes."""
    check_parameters(notebook, parameters)
    with executed_copy(notebook, output) as working:
        papermill.execute_notebook(
            str(notebook),
            working,
            dict(parameters),
            cwd=str(cwd),
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )


def _without_run_details(notebook: Any) -> Any:
    """Drop timings, paths, versions and random ids."""
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            # A progress bar is a widget, which means nothing without its kernel.
            cell.outputs = [out for out in cell.outputs if _WIDGET not in out.get("data", {})]
    return notebook
