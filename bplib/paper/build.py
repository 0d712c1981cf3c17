"""Execute the notebooks and render the site."""

import logging
import re
import shutil
import subprocess
from pathlib import Path

from bplib.errors import BplibError, InputError
from bplib.paper.execute import execute
from bplib.study import resolve_study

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
