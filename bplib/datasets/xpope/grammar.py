"""English number and articles."""

from functools import cache
from typing import Any

# inflect strips the s from these too: "glas", "bu", "tenni".
_SINGULAR_ENDINGS = ("ss", "us", "nis", "sis")
# inflect is slow, and finds Latin plurals where annotators meant none.
_PLURAL_ENDINGS = ("s", "men", "children", "people", "feet", "teeth", "geese", "mice", "oxen")


@cache
def _engine() -> Any:
    import inflect  # takes a second or more

    return inflect.engine()


@cache
def singular(word: str) -> str:
    if len(word) < 3 or not word.isalpha() or word.endswith(_SINGULAR_ENDINGS):
        return word
    return (word.endswith(_PLURAL_ENDINGS) and _engine().singular_noun(word)) or word


@cache
def with_article(name: str) -> str:
    return f"{_engine().a(name).split()[0]} {name}"
