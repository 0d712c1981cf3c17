"""A limit on file sizes stands in for a full disk."""

import json
import resource
import subprocess
import sys

import pytest

from bplib.cli import run_reporting_errors
from tests.made_up import answered, plain_rows, write_lines
from tests.models.fake_server import completion, fake_server


def bplib(command, folder, limit=None):
    return subprocess.run(
        [sys.executable, "-B", "-m", "bplib", *command.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))),
    )


@pytest.mark.slow
def test_a_finished_run_outlives_a_full_disk(tmp_path, offline):
    write_lines(tmp_path / "toy.jsonl", plain_rows(10))
    with fake_server(lambda _: completion("No")) as (url, _):
        command = f"infer --model m --endpoint {url} --benchmark toy.jsonl --blind --output-dir out"
        assert bplib(command, tmp_path).returncode == 0
        before = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.json*")}
        done = bplib(command, tmp_path, 2048)
    assert done.stderr.splitlines()[-1] == "Error: out/m_blind_toy.jsonl: File too large"
    assert {path: path.read_bytes() for path in (tmp_path / "out").glob("*.json*")} == before
    assert json.loads(before[tmp_path / "out/m_blind_toy.manifest.json"])["n_rows"] == 40


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["score m.jsonl --export-dir out", "build-scenes --output-dir out --scenes 8", "init project"],
)
def test_one_line_and_no_traceback(tmp_path, offline, command):
    write_lines(tmp_path / "m.jsonl", answered(plain_rows(10)))
    done = bplib(command, tmp_path, 512)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "File too large" in done.stderr.splitlines()[-1]


def test_also_where_a_library_has_wrapped_the_error():
    def fail(message):
        raise RuntimeError(message)

    with pytest.raises(SystemExit, match="Error: No space left on device"):
        run_reporting_errors(lambda: fail("I/O error: No space left on device (os error 28)"))
    with pytest.raises(RuntimeError):
        run_reporting_errors(lambda: fail("a fault of ours"))
