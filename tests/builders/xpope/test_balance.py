from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from bplib.builders.xpope.balance import MAX_PER_IMAGE, Claim, Evidence, balanced_split


def claim(text, truths, group=""):
    """`truths` says for each image whether the text is true of it, false, or unknown (None)."""
    yes = [Evidence(str(image), {}) for image, true in enumerate(truths) if true]

    def refute(image):
        return Evidence(str(image), {}, "negative") if truths[image] is False else None

    return Claim(text, {}, group, yes, lambda: list(range(len(truths))), refute)


def choose(claims, size, seed=0):
    return balanced_split(claims, "q", size, seed, Counter())


@given(
    st.lists(st.lists(st.sampled_from([True, False, None]), max_size=8), max_size=12),
    st.integers(2, 60),
)
def test_any_choice_is_true_balanced_and_within_its_limits(table, size):
    split = choose([claim(str(text), row) for text, row in enumerate(table)], size)
    rows = split.questions
    assert all(table[int(q.question)][int(q.image)] is (q.label == "yes") for q in rows)
    yes, no = (Counter(q.question for q in rows if q.label == label) for label in ("yes", "no"))
    assert yes == no
    assert len({(q.image, q.question) for q in rows}) == len(rows) <= size
    assert max(Counter(q.image for q in rows).values(), default=0) <= MAX_PER_IMAGE
    assert (split.shortfall is None) == (len(rows) >= size - 1)


def test_a_common_type_does_not_crowd_out_a_rare_one():
    common = [claim(f"colour {n}", [True, False] * 20, "colour") for n in range(20)]
    rows = choose([*common, claim("shape", [True, False] * 5, "shape")], 20).questions
    assert sum(q.question == "shape" for q in rows) == 10


def test_many_noes_are_sampled_from_all_images_and_none_is_lost():
    truths = [True] * 300 + [False] * 300
    assert len(choose([claim("text", truths)], 1000).questions) == 600
    noes = [int(q.image) for q in choose([claim("text", truths)], 60).questions if q.label == "no"]
    assert max(noes) > 550
