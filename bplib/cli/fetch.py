"""`bplib fetch`"""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bplib.errors import BplibError, InputError, UnavailableError

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def fetch(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME...",
            help="A benchmark or group (pope, repope, xpope, dashb, all), a benchmark file about "
            "COCO 2014 images, published, coco_annotations, visual_genome, mmstar, realworldqa, "
            "mmstar_perturbed or realworldqa_perturbed.",
        ),
    ],
    images: Annotated[bool, typer.Option(help="Get a benchmark's images too.")] = True,
) -> None:
    """Download data into the cache, and print where each part is."""
    jobs = {name: _job(name, images) for name in names}
    failed = []
    for name, job in jobs.items():
        try:
            typer.echo(f"{name}\t{job()}")
        except UnavailableError as error:
            if len(jobs) == 1:
                raise
            log.error("%s: %s", name, error)
            failed.append(name)
    if failed:
        raise BplibError(f"Not fetched in full: {', '.join(failed)}.")


def _job(name: str, images: bool) -> Callable[[], Path]:
    from bplib.datasets import annotation_sources, download, sources
    from bplib.datasets.names import ALIASES, BENCHMARKS
    from bplib.datasets.tsv_sources import TABLES, fetch_table
    from bplib.inference.benchmarks import GROUPS

    jobs: dict[str, Callable[[], Path]] = {
        **{one: partial(_benchmarks, [one], images) for one in (*BENCHMARKS, *ALIASES)},
        **{group: partial(_benchmarks, list(parts), images) for group, parts in GROUPS.items()},
        "published": lambda: min(map(download.fetch, sources.published_predictions())).parent,
        "coco_annotations": annotation_sources.fetch_coco_annotations,
        "visual_genome": annotation_sources.fetch_visual_genome,
        **{table: partial(fetch_table, table, True) for table in TABLES},
    }
    if name in jobs:
        return jobs[name]
    if Path(name).is_file():
        return partial(_images_of_file, Path(name))
    raise InputError(
        f"Unknown name {name!r}. Valid values: {', '.join(jobs)}, or a benchmark file."
    )


def _benchmarks(names: list[str], images: bool) -> Path:
    from bplib.datasets.benchmarks import official_questions
    from bplib.datasets.image_sources import fetch_coco_images, fetch_dashb_images
    from bplib.paths import cache_dir

    coco: set[str] = set()
    dashb: set[str] = set()
    for name in names:
        questions = official_questions(name)
        (dashb if name.startswith("dashb") else coco).update(q.image for q in questions)
        log.info("%s: %d questions.", name, len(questions))
    folders = []
    if images and coco:
        folders.append(fetch_coco_images(coco))
    if images and dashb:
        folders.append(fetch_dashb_images(dashb))
    return folders[0] if len(folders) == 1 else cache_dir()


def _images_of_file(path: Path) -> Path:
    from bplib.datasets.benchmarks import read_questions
    from bplib.datasets.image_sources import fetch_coco_images

    return fetch_coco_images({question.image for question in read_questions(path)})
