"""The plan of the embedded experiment: which models, trained how, take which sets."""

from dataclasses import dataclass

from bplib.contamination.perturb.scenes import QUESTIONS_PER_SCENE
from bplib.contamination.train.recipe import Recipe

BASE, OTHER_CLEAN = "smolvlm_256m", "smolvlm_500m"
CLEAN_TITLES = {BASE: "SmolVLM-256M", OTHER_CLEAN: "SmolVLM-500M"}
BENCHMARK_SEED, CONTROL_SEED = 101, 102
N_SCENES = 42
EPOCHS = 5
# The baselines ask five times as much as the benchmark, so they take only its first questions.
N_BASELINE_QUESTIONS = 50
# A run is MODEL_SET.jsonl. A blind one is MODEL_blind_original.jsonl.
SETS = ("original", "perturbed", "circular", "confusion")


@dataclass(frozen=True)
class Arm:
    """A fine-tuning run: on the benchmark itself if `leaked`, else on other scenes of its kind."""

    title: str
    leaked: bool
    recipe: Recipe


# A step is one scene. The rates are above the usual ones, as the model and the set are small.
_LORA = Recipe("lora", 5e-4, QUESTIONS_PER_SCENE, lora_rank=16)
ARMS = {
    "lora": Arm("LoRA", True, _LORA),
    "standard": Arm("Standard", True, Recipe("llm", 1e-4, QUESTIONS_PER_SCENE)),
    "control": Arm("Control", False, _LORA),
}


def tested_epochs(epochs: int) -> list[int]:
    """The first three and the last."""
    return [*(epoch for epoch in (1, 2, 3) if epoch < epochs), epochs]


def checkpoint_name(arm: str, epoch: int) -> str:
    return f"{arm}_epoch{epoch}"
