import pytest

from bplib.builders.xpope.build import build_splits
from tests.builders.xpope.tiny import (
    LEFT,
    MIDDLE,
    RIGHT,
    SIZES,
    asked,
    genome_split,
    thing,
    write_coco,
    write_genome,
)

RED_CAR, BLUE_CAR = thing("car", MIDDLE, "red"), thing("car", MIDDLE, "blue")
NEARLY_MIDDLE = (405, 395, 200, 200)


def test_each_text_gets_a_yes_and_a_no_and_each_no_its_strategy(tmp_path):
    images = [[RED_CAR, thing("kite", LEFT, "blue")], [BLUE_CAR]]
    split = genome_split(tmp_path, "attribute", images)
    assert asked(split) == {
        ("0.jpg", "Is the car red"): "yes",
        ("1.jpg", "Is the car red"): "wrong_attr",
        ("1.jpg", "Is the car blue"): "yes",
        ("0.jpg", "Is the car blue"): "cross_object",
    }
    row = next(q for q in split.questions if q.extra["negative_type"] == "wrong_attr")
    assert row.question == "Is the car in the image red? Please answer Yes or No."
    assert row.extra["source"] == {"vg_image_id": 1, "object_id": 100, "annotated": "blue"}
    assert "1 have no image left where the same text is surely false" in split.shortfall


@pytest.mark.parametrize(
    "image",
    [
        pytest.param([thing("car", MIDDLE, "blue", "Maroon ")], id="synonym"),
        pytest.param([thing("car", MIDDLE, "blue and red")], id="compound"),
        pytest.param([thing("car", MIDDLE, "blue", "red trim")], id="part"),
        pytest.param([thing("car", MIDDLE, "orange")], id="neighbouring colour"),
        pytest.param([thing("car", MIDDLE, "blue", "striped")], id="mixed"),
        pytest.param([thing("car", MIDDLE, "not blue")], id="negated"),
        pytest.param([thing("car", MIDDLE, "large")], id="colour unknown"),
        pytest.param([BLUE_CAR, thing("red car", NEARLY_MIDDLE)], id="in another name"),
        pytest.param([BLUE_CAR, thing("hatchback", NEARLY_MIDDLE, "red")], id="on another box"),
        pytest.param([BLUE_CAR, thing("car", LEFT)], id="second car"),
        pytest.param([BLUE_CAR, thing("taxi", LEFT)], id="second car by a synonym"),
        pytest.param([BLUE_CAR, thing("sports car", LEFT)], id="second car with a modifier"),
        pytest.param([BLUE_CAR, thing("cars", NEARLY_MIDDLE)], id="plural"),
        pytest.param([thing("car", (500, 500, 30, 30), "blue")], id="tiny"),
        pytest.param([thing("car", (0, 500, 150, 150), "blue")], id="cut off"),
    ],
)
def test_a_doubtful_no_is_not_asked(tmp_path, image):
    split = genome_split(tmp_path, "attribute", [[RED_CAR], image])
    assert ("1.jpg", "Is the car red") not in asked(split)


def test_two_boxes_around_one_thing_are_one_referent(tmp_path):
    image = [thing("car", MIDDLE, "light blue"), thing("The Car", NEARLY_MIDDLE, "navy")]
    split = genome_split(tmp_path, "attribute", [[RED_CAR], image])
    assert asked(split)["1.jpg", "Is the car blue"] == "yes"
    assert len(split.questions) == 4


@pytest.mark.parametrize(
    ("one", "other", "kind", "n"),
    [
        ("wood", "steel", "material", 4),
        ("big", "tiny", "size", 4),
        ("circular", "square", "shape", 4),
        ("lit", "dark", "brightness", 4),
        ("tall", "small", "size", 0),
        ("grey", "silver", "color", 0),
        ("square", "rectangular", "shape", 0),
    ],
)
def test_only_values_that_exclude_each_other_make_a_pair(tmp_path, one, other, kind, n):
    images = [[thing("box", MIDDLE, one)], [thing("box", MIDDLE, other)]]
    questions = genome_split(tmp_path, "attribute", images).questions
    assert [q.extra["attribute_type"] for q in questions] == [kind] * n


@pytest.mark.parametrize(
    ("name", "company", "reason"),
    [
        ("man", [], "describes a person"),
        ("zebra", [], "object is seldom of one colour"),
        ("leg", [], "not a nameable thing"),
        ("shirt", [thing("boy", LEFT), thing("woman", RIGHT)], "more than one referent"),
    ],
)
def test_things_whose_colour_is_not_asked(tmp_path, name, company, reason):
    images = [[thing(name, MIDDLE, colour), *company] for colour in ("white", "black")]
    split = genome_split(tmp_path, "attribute", images)
    assert (split.questions, split.dropped) == ([], {reason: 2})


def test_coco_names_the_thing_and_counts_its_instances(tmp_path):
    sofas = [[thing("sofa", MIDDLE, colour)] for colour in ("red", "blue", "blue", "blue", "blue")]
    half_size = (200, 200, 100, 100)
    couches = [
        [thing("couch", half_size)],
        [thing("couch", half_size)],
        [thing("couch", half_size), thing("couch", (10, 10, 80, 80))],
        [thing("couch", half_size, "crowd")],
        [thing("couch", (20, 20, 100, 100))],
    ]
    coco = write_coco(tmp_path / "coco.json", couches, side=500)
    split = build_splits(coco, write_genome(tmp_path, sofas, True), SIZES)["xpope_attribute"]
    assert set(asked(split)) == {
        (f"coco_{image}.jpg", f"Is the couch {colour}")
        for image in (0, 1)
        for colour in ("red", "blue")
    }
    assert split.dropped == {"more than one referent": 2, "COCO and Visual Genome boxes differ": 1}
