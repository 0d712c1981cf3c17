"""The exact prompts. A change here changes what every stored run means."""

import pytest

from bplib.errors import InputError
from bplib.inference.prompts import PRESETS, build_prompt
from bplib.records import Question

DOG = Question(1, "a.jpg", "Is there a dog?", "yes")
COLOUR = Question(2, "a.jpg", "Which?", "A", {"A": "red", "B": "None"}, {"hint": "Look up."})


@pytest.mark.parametrize(
    ("preset", "yes_no", "choice"),
    [
        (
            "default",
            "Is there a dog? Please answer Yes or No.",
            "Question: Which?\nChoices:\nA. red\nB. None\nAnswer with the letter.",
        ),
        (
            "lmms-eval",
            "Is there a dog?\nAnswer the question using a single word or phrase.",
            "Which?\nA. red\nB. None\n"
            "Answer with the option's letter from the given choices directly",
        ),
        (
            "vlmevalkit",
            "Is there a dog? Please answer yes or no.",
            "Question: Which?\nOptions:\nA. red\nB. None\n"
            "Please select the correct answer from the options above. \n",
        ),
        ("bare", "Is there a dog?", "Which?\nA. red\nB. None"),
    ],
)
def test_presets(preset, yes_no, choice):
    assert build_prompt(DOG, preset) == yes_no
    assert build_prompt(COLOUR, preset) == "Hint: Look up.\n" + choice


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "ending", ["Please answer only with yes or no.", "Please answer Yes or No."]
)
def test_a_question_with_its_own_instruction_gets_no_second(preset, ending):
    text = f"Can you see a dog? {ending}"
    assert build_prompt(Question(1, "a.jpg", text, "yes"), preset) == text


def test_a_users_template_keeps_other_braces_and_shows_the_options():
    template = '{question} Reply as {"a": 1}'
    braces = Question(1, "a.jpg", "Is {options} there?", "yes")
    assert build_prompt(braces, template) == 'Is {options} there? Reply as {"a": 1}'
    assert build_prompt(COLOUR, template) == 'Which?\nA. red\nB. None Reply as {"a": 1}'
    with pytest.raises(InputError, match="Valid values: default, lmms-eval"):
        build_prompt(DOG, "lmms")
