"""The questions' text: X-POPE's templates, with verbs and articles that agree."""

from bplib.builders.xpope.vocabulary import is_plural, is_uncountable, with_article

INSTRUCTION = " Please answer Yes or No."


def existence(name: str) -> str:
    thing = f"any {name}" if is_plural(name) or is_uncountable(name) else with_article(name)
    return f"{_verb(name)} there {thing} in the image?"


def attribute(name: str, value: str) -> str:
    return f"{_verb(name)} the {name} in the image {value}?"


def relation(subject: str, predicate: str, name: str) -> str:
    return f"{_verb(subject)} the {subject} {predicate} the {name} in the image?"


def _verb(name: str) -> str:
    return "Are" if is_plural(name) else "Is"
