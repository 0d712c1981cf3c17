"""Runs with chosen answers, and ways to start the command."""

import socket
import subprocess
import sys

from bplib.records import Manifest, Prediction, Question
from bplib.runs import Run, answer_table

OPTIONS = {"A": "red", "B": "blue", "C": "green"}


def predictions(rights, twin=False, per_image=1):
    """The original's label is A and the twin's B; a wrong answer is C, and None is unreadable."""
    label = "B" if twin else "A"
    replies = {True: label, False: "C", None: "I cannot tell."}
    return [
        Prediction(
            Question(
                n, f"{label}{n // per_image}.png", f"What colour is thing {n}?", label, OPTIONS
            ),
            replies[right],
        )
        for n, right in enumerate(rights)
    ]


def run_of(rows, model="suspect", benchmark="set", **provenance):
    manifest = Manifest(model, benchmark, len(rows), len(rows), provenance)
    return Run(
        model, benchmark, answer_table(rows), f"{model}_{benchmark}.jsonl", len(rows), manifest
    )


def outcomes(lost, gained, kept, missed=0):
    before = [True] * lost + [False] * gained + [True] * kept + [False] * missed
    after = [False] * lost + [True] * gained + [True] * kept + [False] * missed
    return before, after


def runs(before, after, model="suspect", per_image=1):
    return (
        run_of(predictions(before, False, per_image), model, "original"),
        run_of(predictions(after, True, per_image), model, "perturbed"),
    )


def launch_two(*arguments):
    """`bplib ARGUMENTS` in two real processes."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    address = ["--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    command = [sys.executable, *launcher, *address, "-m", "bplib", *map(str, arguments)]
    subprocess.run(command, check=True)
