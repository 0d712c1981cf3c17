"""Execute a notebook so that the same data gives the same bytes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill

from bplib.errors import BplibError, InputError, require_one_of
from bplib.files import replacing

_WIDGET = "application/vnd.jupyter.widget-view+json"


def notebook_parameters(notebook: Path) -> list[str]:
    try:
        return list(papermill.inspect_notebook(str(notebook)))
    except ValueError as error:
        raise InputError(f"{notebook}: not a notebook ({error})") from None


def check_parameters(notebook: Path, names: Iterable[str]) -> None:
    """papermill only warns about a misspelt name, and then runs with the default."""
    valid = notebook_parameters(notebook)
    for name in names:
        require_one_of("parameter", name, valid)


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
