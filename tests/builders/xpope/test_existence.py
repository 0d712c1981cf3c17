import pytest

from bplib.builders.xpope import wording
from bplib.builders.xpope.build import build_splits
from bplib.parsing.questions import asked_object
from tests.builders.xpope.tiny import SIZES, asked, thing, write_coco, write_genome


def build(tmp_path, images, genome=None, size=1000):
    coco = write_coco(tmp_path / "coco.json", [[*map(thing, image)] for image in images])
    return build_splits(coco, genome, SIZES | {"existence": size}, pope=True)


def negatives(split, image):
    return [q.extra["object_name"] for q in split.questions if (q.image, q.label) == (image, "no")]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("umbrella", "Is there an umbrella"),
        ("tv", "Is there a tv"),
        ("bus", "Is there a bus"),
        ("wine glass", "Is there a wine glass"),
        ("sheep", "Is there a sheep"),
        ("hair drier", "Is there a hair drier"),
        ("hourglass", "Is there an hourglass"),
        ("unicycle", "Is there a unicycle"),
        ("skis", "Are there any skis"),
        ("scissors", "Are there any scissors"),
        ("Traffic Cones", "Are there any Traffic Cones"),
        ("broccoli", "Is there any broccoli"),
    ],
)
def test_grammar_agrees_and_the_name_stays_verbatim(name, start):
    assert wording.existence(name) == f"{start} in the image?"
    assert asked_object(wording.existence(name)) == name.lower()


def test_plural_subjects_take_are():
    assert wording.attribute("skis", "red") == "Are the skis in the image red?"
    assert wording.relation("scissors", "on", "bed") == "Are the scissors on the bed in the image?"


def test_a_negative_goes_with_what_is_present(tmp_path):
    split = build(tmp_path, [["fork", "knife"], ["fork"], ["zebra"]])["xpope_existence"]
    assert asked(split) == {
        ("coco_0.jpg", "Is there a knife"): "yes",
        ("coco_1.jpg", "Is there a knife"): "adversarial",
    }


@pytest.mark.parametrize(
    ("present", "doubtful"), [(["truck"], "car"), (["person", "person"], "handbag")]
)
def test_what_annotators_confuse_or_miss_is_not_called_absent(tmp_path, present, doubtful):
    for split in build(tmp_path, [[*present, doubtful, "dog"], present]).values():
        assert negatives(split, "coco_1.jpg") == ["dog"]


def test_what_visual_genome_saw_is_not_called_absent(tmp_path):
    genome = write_genome(tmp_path, [[thing("bed")], [thing("puppies")]], coco_ids=True)
    split = build(tmp_path, [["bed", "cat", "dog"], ["bed"]], genome)["xpope_existence"]
    assert negatives(split, "coco_1.jpg") == ["cat"]


def test_pope_sampling(tmp_path):
    here, companions, common = ["a1", "a2", "a3"], ["b1", "b2", "b3"], ["c1", "c2", "c3"]
    splits = build(tmp_path, [here, here + companions, common, common, common])
    assert sorted(negatives(splits["pope_popular"], "coco_0.jpg")) == common
    assert sorted(negatives(splits["pope_adversarial"], "coco_0.jpg")) == companions
    drawn = {name for n in (2, 3, 4) for name in negatives(splits["pope_random"], f"coco_{n}.jpg")}
    assert drawn & set(here) and drawn & set(companions)
    yes_rows = [splits[f"pope_{name}"].questions[::2] for name in ("random", "adversarial")]
    assert yes_rows[0] == yes_rows[1]
    assert {question.label for question in yes_rows[0]} == {"yes"}


@pytest.mark.parametrize(("size", "n"), [(2, 2), (5, 4), (100, 6)])
def test_pope_on_a_data_set_with_few_classes(tmp_path, size, n):
    split = build(tmp_path, [["red cell"], ["white cell"], ["platelet"]], size=size)["pope_random"]
    assert len(split.questions) == n
    assert bool(split.shortfall) == (size == 100)
