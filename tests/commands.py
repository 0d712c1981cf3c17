"""Run a `bplib` command in this process."""

from typer.testing import CliRunner

from bplib.cli import app


def invoke(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def output_of(*arguments):
    """What a command that must succeed prints."""
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
