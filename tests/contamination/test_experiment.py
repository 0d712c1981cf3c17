import json
import shutil

import pandas as pd
import pytest

from bplib.errors import InputError
from bplib.models import get_model
from bplib.paper.leak import design, experiment, findings
from bplib.paths import embedded
from bplib.predictions.native import read_predictions

pytestmark = pytest.mark.slow

COMMITTED = embedded("results/scenes/contamination")


@pytest.fixture(scope="module")
def runs():
    return findings.load_experiment(COMMITTED)


def test_the_committed_runs_asked_what_the_code_asks_today(tmp_path):
    prepared = experiment.set_up(tmp_path, tmp_path, n_scenes=3)
    for benchmark in prepared.sets[:2]:
        rows = read_predictions(COMMITTED / f"{design.BASE}_{benchmark.name}.jsonl")
        # A twin is named after its file's bytes, which depend on the PNG library.
        for ours, row in zip(benchmark.questions, rows[:15], strict=True):
            assert ours.to_row() | {"image": ""} == row.question.to_row() | {"image": ""}
    pictures = [{q.image for q in b.questions} for b in (prepared.sets[0], prepared.other_scenes)]
    assert pictures[0].isdisjoint(pictures[1])


def test_every_planned_checkpoint_is_there_and_is_another_model(runs):
    planned = [
        design.checkpoint_name(arm, epoch)
        for arm in design.ARMS
        for epoch in design.tested_epochs(design.EPOCHS)
    ]
    assert list(runs) == [*design.CLEAN_TITLES, *planned]
    weights = set()
    for model in runs.values():
        made = [run.manifest.provenance for run in model.values()]
        [own] = {json.dumps([record["revision"], record["adapter"]]) for record in made}
        weights.add(own)
    assert len(weights) == len(runs)


def test_the_table_agrees_with_counting_the_stored_answers(runs):
    models = findings.model_table(runs, n_boot=50).set_index("name")
    for name, row in models.iterrows():
        before, after = (
            sum(
                p.answer == p.question.label
                for p in read_predictions(COMMITTED / f"{name}_{part}.jsonl")
            )
            for part in ("original", "perturbed")
        )
        assert row["gained"] - row["lost"] == after - before
        assert row["any_drop"] == (after < before)
    assert (models["p_holm"] >= models["p_value"]).all()


def test_requirements_follow_from_the_calls():
    models = pd.DataFrame(
        {"arm": ["Clean", "a", "a", "b", "b"], "leaked": [False, True, True, True, True]}
    )
    for key, (_, signal, _) in findings.DETECTORS.items():
        models[key], models[signal] = True, [0, -1, -2, -1, -3]
    models["ours"] = [False, False, True, True, True]
    models["leakage_difference"] = [0, -1, -2, -2, -1]
    table = findings.requirement_table(models).set_index("key")
    columns = ["practical", "reliable", "consistent", "found", "false_alarms"]
    assert table.loc["ours", columns].tolist() == [False, False, True, 3, 0]
    assert table.loc["any_drop", columns].tolist() == [True, True, True, 4, 1]
    assert not table.loc["leakage", "consistent"]


def test_an_unfinished_experiment_is_refused(tmp_path):
    shutil.copy(COMMITTED / f"{design.BASE}_original.jsonl", tmp_path)
    with pytest.raises(InputError, match=r"perturbed\.jsonl is missing"):
        findings.load_experiment(tmp_path)


def test_a_live_run_makes_all_that_the_analysis_reads(checkpoint, tmp_path, monkeypatch):
    tiny = {name: checkpoint(seed=seed) for seed, name in enumerate(design.CLEAN_TITLES)}

    def small(source, **options):
        return get_model(tiny.get(source, source), max_new_tokens=1, batch_size=64, **options)

    monkeypatch.setattr(experiment, "get_model", small)
    monkeypatch.setattr(design, "N_BASELINE_QUESTIONS", 5)
    experiment.run_experiment(tmp_path / "work", tmp_path / "out", n_scenes=10, epochs=1)
    runs = findings.load_experiment(tmp_path / "out")
    assert list(runs)[2:] == ["lora_epoch1", "standard_epoch1", "control_epoch1"]
    assert [len(run.table) for run in runs["lora_epoch1"].values()] == [50, 50, 15, 5, 5]
    leaked, control = (
        json.loads((tmp_path / f"out/{arm}.training.json").read_text())
        for arm in ("lora", "control")
    )
    assert leaked["recipe"] == control["recipe"]
    assert leaked["data_digest"] != control["data_digest"]
