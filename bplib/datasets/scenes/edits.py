"""The same scene with one fact changed. Every other item keeps its place and its pixels.

Each function returns None when the change cannot be made in this scene, and keeps the scene's
name: give the twin its own with `dataclasses.replace`.
"""

import random
from dataclasses import replace

from bplib.datasets.scenes.kinds import COLOURS, KINDS, SIZES
from bplib.datasets.scenes.scene import CORNERS, Item, Scene, fits, new_item, place
from bplib.errors import require_integer, require_one_of


def with_colour(scene: Scene, kind: str, colour: str) -> Scene | None:
    """Repaint every item of a kind."""
    require_one_of("colour", colour, COLOURS)
    items = scene.of_kind(kind)
    if not items or colour not in KINDS[kind].colours or any(not item.colour for item in items):
        return None
    repainted = (replace(item, colour=colour) if item in items else item for item in scene.items)
    return replace(scene, items=tuple(repainted))


def with_count(scene: Scene, kind: str, count: int) -> Scene | None:
    """Add or remove items of a kind: 0 takes it away, and 1 brings in an absent one, small."""
    require_one_of("kind", kind, KINDS)
    require_integer("count", count, 0)
    rng = random.Random(f"{scene.backdrop} {kind}")
    present = scene.of_kind(kind)
    items = [item for item in scene.items if item not in present[count:]]
    model = present[0] if present else new_item(rng, kind, "small")
    for _ in range(count - len(present)):
        if not (added := place(rng, model, items)):
            return None
        items.append(added)
    return replace(scene, items=tuple(items))


def with_corner(scene: Scene, kind: str, corner: str) -> Scene | None:
    """Move the only item of a kind wholly into one quarter of the picture."""
    require_one_of("corner", corner, CORNERS)
    if len(items := scene.of_kind(kind)) != 1:
        return None
    rng = random.Random(f"{scene.backdrop} {kind} {corner}")
    moved = place(rng, items[0], _others(scene, items[0]), corner)
    return _swapped(scene, items[0], moved) if moved else None


def with_size(scene: Scene, kind: str, size: str) -> Scene | None:
    """Grow or shrink the only item of a kind about the middle of its base."""
    require_one_of("size", size, SIZES)
    if len(items := scene.of_kind(kind)) != 1:
        return None
    old, new = items[0].box, replace(items[0], size=size).box
    x, y = int(old.left + (old.width - new.width) / 2), int(old.bottom - new.height)
    resized = replace(items[0], size=size, x=x, y=y)
    return _swapped(scene, items[0], resized) if fits(resized, _others(scene, items[0])) else None


def _others(scene: Scene, item: Item) -> list[Item]:
    return [other for other in scene.items if other is not item]


def _swapped(scene: Scene, old: Item, new: Item) -> Scene:
    return replace(scene, items=tuple(new if item is old else item for item in scene.items))
