"""The wheel must work by itself, far from the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from bplib.paper.init import PROJECT_PARTS
from bplib.paths import shipped_root

pytestmark = pytest.mark.slow


def test_the_wheel_lays_down_a_project_and_scores_it(tmp_path, offline):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=shipped_root(), check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")

    def bplib(*arguments):
        command, environment = (
            [sys.executable, "-m", "bplib"],
            os.environ | {"PYTHONPATH": str(site)},
        )
        return subprocess.check_output(
            [*command, *arguments], cwd=tmp_path, env=environment, text=True
        )

    bplib("init", "new project")
    assert all((tmp_path / "new project" / part).exists() for part in PROJECT_PARTS)
    assert "DASH-B" in bplib(
        "score", "new project/results/scenes/predictions/smolvlm_256m_dashb.jsonl"
    )

    package = shipped_root() / "bplib"
    sources = [p for p in package.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    assert [p for p in sources if not (site / "bplib" / p.relative_to(package)).exists()] == []
