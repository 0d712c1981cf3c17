"""The card's contamination verdict."""

from bplib.contamination.detect import detect
from bplib.contamination.summary import describe
from bplib.errors import InputError
from bplib.predictions.load import load_runs
from bplib.report_card.card import Card
from bplib.report_card.subject import paths_in


def show_contamination(card: Card, files: str, n_boot: int, seed: int) -> None:
    """`files` are the model's ORIGINAL,PERTURBED runs, then those of each clean reference."""
    if not files:
        return card.missing(
            "Contamination",
            "bplib detect ORIGINAL PERTURBED --reference ORIGINAL PERTURBED, "
            "then pass those files as -p contamination A,B,C,D",
        )
    runs = [run for path in paths_in(files) for run in load_runs(path)]
    if len(runs) % 2:
        raise InputError(f"`contamination` takes runs in pairs, original then perturbed: {files}")
    own, *references = zip(runs[::2], runs[1::2], strict=True)
    detection = detect(*own, references, n_boot=n_boot, seed=seed)
    card.keep("contamination", detection.to_row())
    card.heading("Contamination")
    for sentence in [*describe(detection), *detection.warnings]:
        card.say(sentence)
