"""Seeded simulations of the very tests that `detect` runs."""

import numpy as np
import pytest

from bplib.contamination.detect.simulation import World, flag_rates, simulate_answers
from bplib.contamination.detect.verdict import detect
from tests.contamination.support import runs

pytestmark = pytest.mark.slow

RUNS = 1000


def test_few_false_alarms_where_any_drop_flags_half():
    rates = flag_rates(World(), RUNS)
    assert rates["ours"] <= 0.05
    assert rates["any_drop"] > 0.4


def test_few_false_alarms_when_the_twin_is_five_points_harder_for_all():
    rates = flag_rates(World(harder=0.05), RUNS)
    assert rates["ours"] <= 0.05
    assert rates["exact_test"] > 0.4


def test_a_drop_of_fifteen_points_is_found():
    assert flag_rates(World(memorised=0.15), RUNS)["ours"] >= 0.85


def test_questions_that_share_pictures_raise_no_more_false_alarms():
    world = World(n_images=40, questions_per_image=11, n_references=0)
    assert flag_rates(world, RUNS)["ours"] <= 0.05 + 2 * (0.05 * 0.95 / RUNS) ** 0.5


@pytest.mark.parametrize("n_references", [0, 3])
def test_the_stated_smallest_drop_is_found_about_four_times_in_five(n_references):
    rng = np.random.default_rng(1)
    stated = []
    for _ in range(4):
        answers = simulate_answers(World(n_references=n_references), rng)[:, :, 0]
        suspect, *references = (runs(*model.tolist()) for model in answers.transpose(2, 0, 1))
        stated.append(detect(*suspect, references, n_boot=500).detectable_drop)
    world = World(memorised=np.mean(stated), n_references=n_references)
    assert 0.7 <= flag_rates(world, RUNS // 2)["ours"] <= 0.92
