"""Strangers' real files, against the results that their owners reported."""

import pytest
from pytest import approx

from bplib import Evaluator
from bplib.errors import InputError


@pytest.fixture
def scores(samples, published):
    def score(pattern, **options):
        (path,) = (samples / "predictions").glob(pattern)
        return {s["benchmark"]: s for s in Evaluator(path, n_boot=10, **options).summaries()}

    return score


def test_llava(scores):
    found = scores("llava-v1.5-7b.jsonl")
    cells = {name: [s[cell] for cell in ("tp", "fp", "tn", "fn")] for name, s in found.items()}
    assert cells["pope_adversarial"] == [1187, 133, 1367, 313]
    assert cells["pope_random"] == [1104, 29, 1285, 294]
    assert (found["pope_random"]["partial"], found["pope_random"]["n_expected"]) == (True, 2910)
    assert "pope_popular" not in found


def test_vcd(scores):
    found = scores("llava15_coco_*")["pope_random"]
    assert (found["accuracy"], found["f1"]) == approx((0.8257, 0.8040), abs=5e-5)


def test_vlmevalkit_pope(scores):
    found = scores("vila_13b_POPE.xlsx", rule="vlmevalkit")
    f1 = [found[f"pope_{split}"]["f1"] for split in ("random", "popular", "adversarial")]
    assert f1 == approx([0.85833, 0.84873, 0.84183], abs=5e-6)
    assert (found["repope_random"]["n"], found["pope_random"]["n_images"]) == (2774, 500)


def test_vlmevalkit_multiple_choice(scores):
    found = scores("vila_8b_RealWorldQA*")["realworldqa"]
    assert (found["n_correct"], found["n"]) == (356, 765)


@pytest.mark.parametrize(("rule", "right"), [("conservative", 16), ("lmms-eval", 0)])
def test_lmms_eval(scores, rule, right):
    found = [
        s for s in scores("*_samples_pope_local.jsonl", rule=rule).values() if not s["rescored"]
    ]
    assert (sum(s["n_correct"] for s in found), sum(s["n"] for s in found)) == (right, 18)


def test_answers_to_other_questions_are_refused(scores):
    with pytest.raises(InputError, match="other questions than the official"):
        scores("minigpt4_*")
