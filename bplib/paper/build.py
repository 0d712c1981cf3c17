"""Execute a project's notebooks and render the site."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill

from bplib.errors import BplibError, InputError, UnavailableError, require_one_of
from bplib.files import replacing
from bplib.paper.statements import broken_statements
from bplib.paper.suite import SUITE, fetch_suite
from bplib.paths import PAPER_VARIABLE
from bplib.scoring.atlas import ATLAS
from bplib.scoring.studies import YOURS, resolve_study, study_files, your_files

log = logging.getLogger(__name__)

Job = tuple[Path, str, dict[str, Any]]  # A notebook, its folder under results/, its parameters.

# The folder under results/ of each notebook that does not take part in both studies.
_FIXED_STUDY = {
    "00_inference": "toolkit",
    "01_evaluation": YOURS,
    "05_perturb": "scenes",
    "06_contamination": "scenes",
    "08_speed": "toolkit",
    "09_suite": SUITE,
    "10_your_method": "toolkit",
    "11_atlas": ATLAS,
}
# Those in which the reader's runs join the study's.
COMPARING = ("01_pope", "02_repope", "03_dashb", "04_xpope")
_DOWNLOADS: dict[str | None, Callable[[], list[Path]]] = {
    SUITE: fetch_suite,
    ATLAS: partial(study_files, ATLAS),
}
_AT_ONCE = 2
_NO_QUARTO = (
    "The notebooks were executed, but the site was not rendered: Quarto is not on the PATH. Get it "
    "from https://quarto.org, from conda-forge (`quarto`), or with `pip install quarto-cli`."
)
_WIDGET = "application/vnd.jupyter.widget-view+json"


def study_of(notebook: Path) -> str | None:
    return _FIXED_STUDY.get(notebook.stem)


def lacks_data(study: str | None) -> bool:
    """Whether executing its notebook would replace the committed results with none."""
    try:
        return study in _DOWNLOADS and not _DOWNLOADS[study]()
    except UnavailableError as error:
        log.warning("The %s's committed results stay as they are. %s", study, error)
        return True


def build_paper(root: Path, study: str = "auto") -> None:
    """`auto` executes every study, or keeps the results that are already there."""
    if not (root / "_quarto.yml").is_file():
        raise InputError(f"{root} is not a Beyond POPE project. Make one with `bplib init DIR`.")
    require_one_of("study", study, ["auto", "published", "scenes"])
    # Last first: the slowest, and those whose results the others read.
    notebooks = sorted((root / "notebooks").glob("[01][0-9]_*.ipynb"), reverse=True)
    notebooks = [one for one in notebooks if one.name < "10" or study_of(one)]
    resolved, fallback = (study, None) if all(map(study_of, notebooks)) else resolve_study(study)
    if fallback:
        log.warning(
            "%s Executing the embedded study, scenes; the published study's pages come from "
            "its committed notebooks.",
            fallback,
        )
    studies = dict.fromkeys([resolved, "scenes"] if study == "auto" else [resolved])
    jobs: list[Job] = []
    for notebook in notebooks:
        if not (fixed := study_of(notebook)):
            jobs += [(notebook, name, {"study": name}) for name in studies]
        elif fixed not in _DOWNLOADS or (study != "scenes" and not lacks_data(fixed)):
            jobs.append((notebook, fixed, {}))
    with_yours = [one for one in notebooks if one.stem in COMPARING and your_files()]
    jobs += [(notebook, "local/yours", {"study": resolved}) for notebook in with_yours]
    with ProcessPoolExecutor(_AT_ONCE) as pool:
        for output in pool.map(partial(_execute_job, root), jobs):
            log.info("Executed %s", output)
    if broken := broken_statements(root):
        raise BplibError("The numbers no longer bear out the paper:\n" + "\n".join(broken))
    if shutil.which("quarto") is None:
        log.warning(_NO_QUARTO)
        return
    log.info("Rendering the site")
    for problem in render(root, *["--profile=yours"] * bool(with_yours)):
        log.warning("%s", problem)
    log.info("Wrote _site/index.html and _site/paper/index.pdf")


def _execute_job(root: Path, job: Job) -> Path:
    notebook, folder, parameters = job
    # The kernel inherits these.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ[PAPER_VARIABLE] = "" if folder.startswith("local") else "*"
    output = Path("results", folder, "notebooks", notebook.name)
    execute(notebook, root / output, parameters, root)
    return output


def render(root: Path, *options: str) -> list[str]:
    """Run Quarto, and return the problems that it passes over with exit code 0."""
    done = subprocess.run(
        ["quarto", "render", *options],
        cwd=root,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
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
