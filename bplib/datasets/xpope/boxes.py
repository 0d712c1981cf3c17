"""Bounding boxes, and what they say about how two things lie. y grows downward."""

import math
from typing import NamedTuple

# Intersection over union, as in PASCAL VOC.
_SAME_THING_IOU = 0.5


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def longer_side(self) -> float:
        return max(self.width, self.height)

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down)


def intersection(a: Box, b: Box) -> float:
    width = min(a.right, b.right) - max(a.left, b.left)
    if width <= 0:
        return 0.0
    return width * max(0.0, min(a.bottom, b.bottom) - max(a.top, b.top))


def same_thing(a: Box, b: Box) -> bool:
    """Whether the boxes overlap as two annotators' boxes around one thing do."""
    if a is b:
        return True
    shared = intersection(a, b)
    return shared > 0 and shared >= _SAME_THING_IOU * (a.area + b.area - shared)


def gap(a: Box, b: Box) -> float:
    """The shortest distance between the boxes; 0 if they touch."""
    across = max(0, a.left - b.right, b.left - a.right)
    down = max(0, a.top - b.bottom, b.top - a.bottom)
    return math.hypot(across, down)
