"""The released notebooks, unchanged, against today's bplib."""

import ast
import re
from pathlib import Path

import pytest

from tests.notebooks import STUDIES_OF, code_cells, run_cells

INTERVALS = re.compile(r"\\\[.*\\\]|(?<=detectable_drop:).*")
HERE = Path(__file__).parent
NOTEBOOKS = sorted((HERE / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_every_import_works_also_those_of_a_live_run(notebook):
    code = ast.parse("\n".join(source for source, _ in code_cells(notebook)))
    imports = [node for node in ast.walk(code) if isinstance(node, ast.ImportFrom)]
    names = {}
    exec(compile(ast.Module(imports, []), notebook.name, "exec"), names)
    assert {alias.name for node in imports for alias in node.names} <= names.keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("notebook", "study"),
    [(path, study) for path in NOTEBOOKS for study in STUDIES_OF[path.stem[:2]]],
    ids=lambda value: getattr(value, "stem", value),
)
def test_it_gives_the_paper_the_same_numbers(notebook, study, tmp_path, request):
    request.getfixturevalue("published" if study == "published" else "offline")
    chosen = {"study": study} if len(STUDIES_OF[notebook.stem[:2]]) > 1 else {}
    run_cells(notebook, output_dir=str(tmp_path), **chosen)
    name = f"{notebook.stem}.yml"
    released = (HERE / "numbers" / study / name).read_text("utf-8")
    found = (tmp_path / "numbers" / name).read_text("utf-8")
    if study == "scenes":
        found, released = (INTERVALS.sub("", text) for text in (found, released))
    if notebook.stem == "08_speed":  # It shows whatever was last measured.
        assert set(re.findall(r"\w+:", released)) <= set(re.findall(r"\w+:", found))
    else:
        assert found == released
