import pytest

from tests.builders.xpope.tiny import (
    BESIDE_MIDDLE,
    BOTTOM,
    LEFT,
    MIDDLE,
    ON_MIDDLE,
    RIGHT,
    TOP,
    asked,
    genome_split,
    thing,
)

CAT_ON_BOX = [thing("cat", ON_MIDDLE), thing("box", MIDDLE), (0, "ON", 1)]


def pair(cat, box, *relationships):
    return [thing("cat", cat), thing("box", box), *relationships]


def second_answer(tmp_path, true_image, other_image, predicate):
    """How the statement that is true of the first image is labelled on the second."""
    split = genome_split(tmp_path, "relation", [true_image, other_image])
    return asked(split).get(("1.jpg", f"Is the cat {predicate} the box"))


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (pair(MIDDLE, ON_MIDDLE, (1, "on", 0)), "reversed"),
        ([*pair(ON_MIDDLE, BOTTOM), thing("bed", MIDDLE), (0, "on", 2)], "wrong_pair"),
        (pair(LEFT, RIGHT), "cross_image"),
        pytest.param(pair(ON_MIDDLE, MIDDLE), None, id="true but not annotated"),
        pytest.param(pair(LEFT, RIGHT, (0, "sitting on", 1)), None, id="in other words"),
        pytest.param(pair(LEFT, RIGHT, (1, "supports", 0)), None, id="in unknown words"),
        pytest.param([thing("cat", LEFT), thing("bed", RIGHT)], None, id="no box"),
        pytest.param([*pair(LEFT, RIGHT), thing("kitten", TOP)], None, id="two cats"),
        pytest.param(pair(MIDDLE, ON_MIDDLE, (1, "on", 0), (0, "on", 1)), None, id="both ways"),
    ],
)
def test_negative_strategies(tmp_path, image, expected):
    assert second_answer(tmp_path, CAT_ON_BOX, image, "on") == expected


@pytest.mark.parametrize("predicate", ["next to", "near", "touching"])
def test_a_symmetric_relation_is_never_reversed(tmp_path, predicate):
    true = pair(MIDDLE, BESIDE_MIDDLE, (0, predicate, 1))
    for boxes in ((MIDDLE, BESIDE_MIDDLE), (LEFT, RIGHT)):
        assert second_answer(tmp_path, true, pair(*boxes, (1, predicate, 0)), predicate) is None
    assert second_answer(tmp_path, true, pair(LEFT, RIGHT), predicate) == "cross_image"


@pytest.mark.parametrize(
    ("predicate", "inverse", "first", "second"),
    [("to the left of", "right of", LEFT, RIGHT), ("above", "below", TOP, BOTTOM)],
)
def test_directions_must_agree_with_the_boxes(tmp_path, predicate, inverse, first, second):
    true = pair(first, second, (0, predicate, 1))
    opposite = pair(second, first, (0, inverse, 1))
    assert second_answer(tmp_path, true, opposite, predicate) == "reversed"
    assert second_answer(tmp_path, true, pair(first, second, (0, inverse, 1)), predicate) is None
    misdrawn = genome_split(tmp_path, "relation", [pair(second, first, (0, predicate, 1))])
    assert misdrawn.dropped == {"boxes do not show the relation": 1}


def test_depth_is_refuted_only_by_an_annotation(tmp_path):
    true = pair(LEFT, RIGHT, (0, "is behind a", 1))
    assert second_answer(tmp_path, true, pair(TOP, BOTTOM), "behind") is None
    nearer = pair(TOP, BOTTOM, (0, "in front of", 1))
    assert second_answer(tmp_path, true, nearer, "behind") == "reversed"


def test_a_repeated_annotation_is_asked_once(tmp_path):
    images = [[*CAT_ON_BOX, (0, "on", 1), (0, "upon", 1)], pair(LEFT, RIGHT), pair(TOP, BOTTOM)]
    split = genome_split(tmp_path, "relation", images)
    assert sorted(question.label for question in split.questions) == ["no", "yes"]
    assert split.dropped == {"duplicate": 2}
    yes = next(question for question in split.questions if question.label == "yes")
    assert yes.question == "Is the cat on the box in the image? Please answer Yes or No."
    source = {"vg_image_id": 0, "subject_id": 0, "object_id": 1, "relationship_id": 0}
    assert yes.extra["source"] == source
