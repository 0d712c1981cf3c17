"""The card's worst errors, with their pictures when there is a folder of images."""

import io
from pathlib import Path

from bplib.analysis.scores import worst_errors
from bplib.benchmarks.pope import POPE, RESCORED
from bplib.datasets.images import load_image
from bplib.errors import InputError
from bplib.paths import locate
from bplib.report.card.card import Card
from bplib.report.card.subject import Subject

_SHOWN = 8
_THUMBNAIL = (400, 400)


def show_errors(card: Card, subject: Subject, image_dir: str = "") -> None:
    own = subject.own
    if own["benchmark"].isin(RESCORED).any():
        # An answer that only POPE's labels call wrong is no error.
        own = own[~own["benchmark"].isin(POPE)]
    errors = worst_errors(own, subject.lineup[subject.lineup["model"] != subject.model])
    if errors.empty:
        return
    card.heading("Worst errors")
    card.say(
        "The wrong answers that the model was surest of or, without P(yes), that most of the other",
        "models got right. POPE's questions are judged by RePOPE's labels where those apply.",
    )
    if image_dir:
        folder = locate(str(image_dir))
        if not folder.is_dir():
            raise InputError(f"image_dir {folder} is not a folder.")
        files = {name: _inside(folder, name) for name in errors["image"].unique()}
        pictured = errors[errors["image"].map(files).notna()].head(_SHOWN)
        if len(pictured) < min(len(errors), _SHOWN) or pictured.index[-1] >= _SHOWN:
            card.say(
                "The image folder lacks some pictures; these are the worst of those that it has."
            )
        rows = pictured.to_dict("records")
        card.gallery([(_thumbnail(Path(str(files[row["image"]]))), _caption(row)) for row in rows])
        if rows:
            return
    else:
        card.missing("Pictures of the worst errors", "-p image_dir FOLDER")
    shown = errors.head(_SHOWN).assign(raw_answer=lambda rows: rows["raw_answer"].str[:120])
    if subject.is_example:
        return card.say(
            "They are listed for your own runs only, as they quote the benchmark's rows."
        )
    card.table(shown, "image", "question", "label", "raw_answer", raw_answer="Response")


def _inside(folder: Path, name: str) -> Path | None:
    """A prediction file's image names must not reach outside the folder."""
    for relative in (Path(name), Path(Path(name).name)):
        stays = not relative.is_absolute() and ".." not in relative.parts
        if stays and len(name) < 255 and "\0" not in name and (folder / relative).is_file():
            return folder / relative
    return None


def _thumbnail(path: Path) -> bytes:
    picture, jpeg = load_image(path), io.BytesIO()
    picture.thumbnail(_THUMBNAIL)
    picture.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def _caption(row: dict) -> str:
    question = row["question"].partition("?")[0][:160]
    return f"{question}? Label: {row['label']}. Response: “{row['raw_answer'].strip()[:120]}”"
