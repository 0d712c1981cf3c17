"""`./run papermill`: papermill's own command, with the output path filled in when it is absent."""

import logging
import sys
from pathlib import Path

import click
import yaml
from papermill.cli import papermill

from bplib.cli import run_reporting_errors
from bplib.errors import BplibError
from bplib.paper.build import study_of
from bplib.paper.execute import check_parameters, executed_copy, notebook_parameters
from bplib.paths import results_dir
from bplib.study import resolve_study

log = logging.getLogger("bplib")


def run(arguments: list[str]) -> None:
    # papermill decides on import, from what is piped, which of its two paths it insists on.
    for parameter in papermill.params:
        parameter.required = parameter.name == "notebook_path"
    context = papermill.make_context("./run papermill", arguments)
    options = context.params
    notebook = Path(options["notebook_path"])
    given = dict(options["parameters"]) | dict(options["parameters_raw"])
    files = [Path(file).read_text("utf-8") for file in options["parameters_file"]]
    for text in (*files, *options["parameters_yaml"]):
        given = (yaml.safe_load(text) or {}) | given
    check_parameters(notebook, given)

    study = study_of(notebook)
    if study is None and "study" in notebook_parameters(notebook):
        study, fallback = resolve_study(given.get("study", "auto"))
        options["parameters_raw"] += (("study", study),)
        if fallback:
            log.warning("%s Using the embedded study, scenes.", fallback)
    # A run on the user's own model or pictures is no part of the paper.
    is_own = given.get("predictions") or (study_of(notebook) and given)
    home = "local" if study is None or is_own else study
    folder = Path(str(given.get("output_dir") or results_dir() / home)).expanduser()
    output = Path(options["output_path"] or folder / "notebooks" / notebook.name)
    # papermill's own log would name the scratch copy, and print each of our messages again.
    logging.getLogger("papermill").setLevel(
        logging.INFO if options["log_output"] else logging.ERROR
    )
    log.propagate = False
    with executed_copy(notebook, output) as working, context:
        options["output_path"] = working
        papermill.invoke(context)
    log.info("Wrote %s", output)


def main() -> None:
    try:
        run(sys.argv[1:])
    except click.ClickException as error:
        raise BplibError(error.format_message()) from None
    except click.exceptions.Exit as stop:
        sys.exit(stop.exit_code)


if __name__ == "__main__":
    run_reporting_errors(main)
