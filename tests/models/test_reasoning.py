"""Models whose reply, or whose chat template, opens a stretch of reasoning."""

import shutil

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from bplib import get_model
from bplib.models.base import Query
from tests.models.support import assert_same, predict

DOG = Query("k", "prompt", "Is there a dog in the image?")
SWITCH = "{% if enable_thinking is false %}<think></think>{% else %}<think>\n{% endif %}"


@pytest.fixture
def reasoner(checkpoint, tmp_path):
    """A tiny model whose template ends as Qwen3.5's does, or as `ending` says."""

    def make(ending=SWITCH, **options):
        folder = shutil.copytree(checkpoint(), tmp_path / "reasoner", dirs_exist_ok=True)
        template = folder / "chat_template.jinja"
        template.write_text(template.read_text() + ending)
        return get_model(folder, device="cpu", **options)

    return make


def said(model, *pieces):
    """The reply after each piece's tokens have been by far the likeliest in turn."""
    reply = model.start_reply(DOG)
    for token in [token for piece in pieces for token in model.formatter.encode(piece)]:
        assert not reply.finished
        reply.extend(20 * torch.eye(len(model.formatter.tokenizer))[token])
    assert reply.finished
    return reply.answer()


def test_thinking_is_off_unless_asked_for(reasoner):
    off, on = reasoner().provenance, reasoner(thinking=True).provenance
    assert (off["chat_format"][-8:], off["max_new_tokens"]) == ("</think>", 32)
    assert (on["chat_format"].rstrip()[-7:], on["max_new_tokens"]) == ("<think>", 4096)
    assert said(reasoner(), "No", ".").text == "No."


@pytest.mark.parametrize(("ending", "opening"), [(SWITCH, ""), ("", "<think>")])
def test_the_verdict_and_its_probability_come_after_the_reasoning(reasoner, ending, opening):
    model = reasoner(ending, thinking=True)
    answer = said(model, opening, "Yes", ".", "</think>", "\n", "No", ".")
    assert answer.text.startswith("<think>")
    assert answer.probabilities["yes"] < 1e-6
    assert answer.notes == {}


def test_markers_that_are_control_tokens_stay_in_the_text(reasoner):
    model = reasoner("", thinking=True)
    model.formatter.tokenizer.add_tokens(["<think>", "</think>"], special_tokens=True)
    assert (
        said(model, "<think>", "Yes", ".", "</think>", "No", ".").text == "<think>Yes.</think>No."
    )


def test_a_reply_that_is_cut_off_in_its_reasoning(reasoner, benchmark, tmp_path, caplog):
    answer = said(reasoner(thinking=True, max_new_tokens=2), "Yes", ".")
    assert (answer.probabilities, answer.notes) == (None, {"finish_reason": "length"})
    shared, plain = (
        predict(reasoner("<think>", max_new_tokens=2, engine=e), benchmark, tmp_path / e)
        for e in ("shared", "plain")
    )
    assert_same(shared, plain)
    assert {(row.answer, row.p_yes) for row in shared.values()} == {("unknown", None)}
    assert "raise --max-new-tokens" in caplog.text


def test_no_probability_where_the_choices_hold_almost_none(tiny_model):
    assert said(tiny_model(), "a", "<eos>").probabilities is None


def test_both_spellings_count_where_the_tokenizer_adds_a_space(tiny_model):
    words = Tokenizer(models.WordLevel({"?": 0, "▁Yes": 1, "Yes": 2, "▁": 3}, "?"))
    words.pre_tokenizer, words.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    formatter = tiny_model().formatter
    formatter.tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words)
    assert formatter.choice_tokens("yes") == [1, 2]
