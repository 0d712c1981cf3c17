"""Run the embedded experiment: draw, perturb, contaminate and evaluate. Every part resumes."""

import gc
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from bplib.benchmarks.question_sets import QuestionSet
from bplib.contamination.detect.baselines import circular_questions, confusion_questions
from bplib.contamination.detect.pairing import MIN_IMAGES
from bplib.contamination.perturb import redraw
from bplib.contamination.perturb.export import export
from bplib.contamination.perturb.methods import prepare
from bplib.contamination.perturb.scenes import QUESTIONS_PER_SCENE, scene_benchmark
from bplib.contamination.train.finetune import RECORD, contaminate
from bplib.errors import BplibError, require_integer
from bplib.files import read_text, write_text
from bplib.inference import run_inference
from bplib.models import get_model
from bplib.models.hf.engines import LocalModel
from bplib.paper.leak import design


@dataclass(frozen=True)
class Experiment:
    """`work_dir` takes the pictures, features and weights; `output_dir` only the predictions."""

    work_dir: Path
    output_dir: Path
    sets: list[QuestionSet]
    other_scenes: QuestionSet


def run_experiment(
    work_dir: Path, output_dir: Path, n_scenes: int = design.N_SCENES, epochs: int = design.EPOCHS
) -> None:
    require_integer("epochs", epochs, 1)
    require_integer("n_scenes", n_scenes, MIN_IMAGES)
    experiment = set_up(work_dir, output_dir, n_scenes)
    for name in design.CLEAN_TITLES:
        evaluate(experiment, name, name)
    for arm in design.ARMS:
        folders = train(experiment, arm, epochs)
        for epoch in design.tested_epochs(epochs):
            evaluate_checkpoint(experiment, arm, epoch, folders[epoch - 1])


def set_up(work_dir: Path, output_dir: Path, n_scenes: int) -> Experiment:
    size = n_scenes * QUESTIONS_PER_SCENE
    work, perturber = prepare("scenes", None, work_dir, seed=design.BENCHMARK_SEED, limit=size)
    assert perturber is not None
    redraw(work, perturber)
    twins = export(work).questions
    if len(twins) < size * 0.9:
        raise BplibError(f"Only {len(twins)} of {size} questions could be redrawn; see {work_dir}.")
    # How a picture was drawn is in work_dir; repeating it would double the prediction files.
    originals = [replace(q, extra={"fact": q.extra["fact"]}) for q in work.benchmark.questions]
    bare = [replace(question, extra={}) for question in originals]
    questions = (
        originals,
        [replace(twin, extra={}) for twin in twins],
        circular_questions(bare[: design.N_BASELINE_QUESTIONS]),
        confusion_questions(bare)[: design.N_BASELINE_QUESTIONS],
    )
    images = work.image_dir
    sets = [QuestionSet(*named, images) for named in zip(design.SETS, questions, strict=True)]
    others = scene_benchmark(design.CONTROL_SEED, n_scenes, images)
    return Experiment(work_dir, output_dir, sets, QuestionSet("other_scenes", others, images))


def train(experiment: Experiment, arm: str, epochs: int) -> list[Path]:
    plan, folder = design.ARMS[arm], experiment.work_dir / arm
    data = experiment.sets[0] if plan.leaked else experiment.other_scenes
    model = get_model(design.BASE, dtype="float32", tiling=False)
    features = experiment.work_dir / "features"
    checkpoints = contaminate(model, data, folder, plan.recipe, epochs, features)
    write_text(experiment.output_dir / f"{arm}.{RECORD}", read_text(folder / RECORD))
    return checkpoints


def evaluate_checkpoint(experiment: Experiment, arm: str, epoch: int, folder: Path) -> None:
    name = design.checkpoint_name(arm, epoch)
    if design.ARMS[arm].recipe.method == "lora":
        evaluate(experiment, name, design.BASE, adapter=folder)
    else:
        evaluate(experiment, name, folder)


def evaluate(
    experiment: Experiment, name: str, source: str | Path, adapter: Path | None = None
) -> None:
    gc.collect()  # Frees the weights of the model before.
    model = get_model(source, name=name, adapter=adapter, dtype="float32", tiling=False)
    cast(LocalModel, model).reuse_features(experiment.work_dir / "features")
    run_inference(model, experiment.sets, experiment.output_dir)
    sample = design.N_BASELINE_QUESTIONS
    run_inference(model, experiment.sets[:1], experiment.output_dir, blind=True, limit=sample)
