import pytest
from typer.testing import CliRunner

from bplib.cli import app
from bplib.errors import BplibError


def test_a_bad_number_of_scenes_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(BplibError, match="number of scenes"):
        CliRunner().invoke(
            app, ["demo", "--scenes", "1", "--output-dir", str(tmp_path)], catch_exceptions=False
        )
    assert list(tmp_path.iterdir()) == []
