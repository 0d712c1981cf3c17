"""Errors that the user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable


class BplibError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(BplibError, ValueError):
    """A file or an argument is wrong."""


class UnavailableError(BplibError):
    """Something needed cannot be had: a download, a model, an optional package."""


def require_one_of(what: str, value: object, valid: Iterable[str]) -> None:
    choices = list(valid)
    if value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Valid values: {', '.join(choices)}.")


def require_integer(what: str, value: object, minimum: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < minimum:
        raise InputError(f"Bad {what} {value!r}. Valid values: whole numbers from {minimum} up.")
