"""What the captioner and the judge are asked, and how the judge's reply is read."""

import re

from bplib.contamination.edits import Edit, answer_text

CAPTION_PROMPT = """\
An image generator will redraw this picture from your description, over the picture's outlines.

Question: {question}
The answer in this picture: {old}
The answer that the new picture must have: {new}

Describe the new picture. Open with the detail that makes the new answer plainly right, and say \
exactly how it looks and where it is. Then describe everything else as it is here: the kind of \
picture, the viewpoint, the objects with their colours, sizes, numbers and places, any lettering, \
the background and the light. Change nothing that the new answer does not require. If something \
must be absent, describe what is in its place and do not name it. Do not mention the question, the \
answers or any change. Reply with one paragraph of at most 300 words."""

JUDGE_PROMPT = """\
This picture was generated for a test question. Decide whether it is fit for use.

Question: {question}
The intended answer: {new}

Keep it only if a careful person who saw just this picture would give the intended answer, and \
could defend no other. Reject it if the deciding detail is missing, garbled or open to doubt, or \
if the question no longer makes sense. Give your reason in a sentence or two. Then write, on a \
line of its own, either "Verdict: KEEP" or "Verdict: REJECT"."""

_VERDICT_LINE = re.compile(r"(?:(?:final )?(?:verdict|decision|answer) ?: ?)?(keep|reject)[.!]?")


def prompt_for(template: str, edit: Edit) -> str:
    question = edit.question
    hint = question.extra.get("hint")
    lines = [*([str(hint)] if hint else []), question.question]
    lines += [f"{letter}. {text}" for letter, text in (question.options or {}).items()]
    return template.format(
        question="\n".join(lines),
        old=answer_text(question, question.label),
        new=answer_text(question, edit.new_label),
    )


def read_verdict(reply: str) -> bool | None:
    """Keep or reject; None unless the reply has a verdict on a line of its own, and no other."""
    lines = (re.sub(r"""[*_#`"']""", "", line).strip() for line in reply.lower().splitlines())
    verdicts = {match[1] for match in map(_VERDICT_LINE.fullmatch, lines) if match}
    return verdicts == {"keep"} if len(verdicts) == 1 else None
