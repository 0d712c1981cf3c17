"""What two boxes say about a relation: True (they fit it), False (they rule it out) or None."""

from collections.abc import Callable

from bplib.datasets.xpope.boxes import Box, gap, intersection

# Hand-drawn boxes are loose by about this share of the smaller one.
_SLACK = 0.1


def left(a: Box, b: Box) -> bool | None:
    slack = _SLACK * min(a.width, b.width)
    if a.right <= b.left + slack:
        return True
    return False if b.right <= a.left + slack else None


def above(a: Box, b: Box) -> bool | None:
    slack = _SLACK * min(a.height, b.height)
    if a.bottom <= b.top + slack:
        return True
    return False if b.bottom <= a.top + slack else None


def below(a: Box, b: Box) -> bool | None:
    return above(b, a)


def close(a: Box, b: Box) -> bool | None:
    distance = gap(a, b)
    if distance <= 0.5 * min(a.longer_side, b.longer_side):
        return True
    return False if distance > max(a.longer_side, b.longer_side) else None


def contact(a: Box, b: Box) -> bool | None:
    distance, smaller = gap(a, b), min(a.longer_side, b.longer_side)
    if distance <= _SLACK * smaller / 2:
        return True
    return False if distance > 0.5 * smaller else None


def supported(a: Box, b: Box) -> bool | None:
    if above(b, a):
        # Wholly beneath the other thing, it may still hang on it: a lamp on the ceiling.
        return _apart(a, b)
    return contact(a, b)


def within(a: Box, b: Box) -> bool | None:
    return True if intersection(a, b) > 0.5 * a.area else _apart(a, b)


def _apart(a: Box, b: Box) -> bool | None:
    return False if contact(a, b) is False else None


LAYOUTS: dict[str, Callable[[Box, Box], bool | None]] = {
    "left": left,
    "right": lambda a, b: left(b, a),
    "above": above,
    "below": below,
    "close": close,
    "contact": contact,
    "supported": supported,
    "within": within,
    # Depth does not show in boxes.
    "any": lambda a, b: None,
}
# Layouts that say only in which direction a thing lies, and nothing about distance or contact.
DIRECTIONS = frozenset(("left", "right", "above", "below"))
