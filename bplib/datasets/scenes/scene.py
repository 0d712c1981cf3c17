"""A scene as facts: which things, in what colour and size, and where."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bplib.datasets.scenes.kinds import FINISHES, KINDS, SETTINGS, SIZES
from bplib.datasets.xpope.boxes import Box, gap
from bplib.errors import InputError

SIDE = 512
CORNERS = ("top left", "top right", "bottom left", "bottom right")
_EDGE = 6
_SPACING = 12
_MOST_KINDS = 6
_PLACING_TRIES = 200


@dataclass(frozen=True)
class Item:
    """One drawn thing. `x` and `y` are the top left of its box, in pixels."""

    kind: str
    colour: str | None
    size: str
    style: str | None = None
    x: int = 0
    y: int = 0

    @property
    def box(self) -> Box:
        longer, aspect = SIZES[self.size], KINDS[self.kind].aspect
        width, height = round(longer * min(1, aspect)), round(longer / max(1, aspect))
        return Box(self.x, self.y, self.x + width, self.y + height)

    @property
    def corner(self) -> str | None:
        """The quarter of the picture that holds all of the item, if one does."""
        box, middle = self.box, SIDE / 2
        if box.left < middle < box.right or box.top < middle < box.bottom:
            return None
        return CORNERS[2 * (box.top >= middle) + (box.left >= middle)]

    def stands_on(self, other: "Item") -> bool:
        mine, theirs = self.box, other.box
        return mine.bottom == theirs.top and theirs.left <= mine.left < mine.right <= theirs.right


@dataclass(frozen=True)
class Scene:
    """`name` is the image's file name, and `backdrop` seeds the background and its clutter."""

    name: str
    items: tuple[Item, ...]
    backdrop: str

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(item.kind for item in self.items))

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]


def make_scene(seed: int, index: int, n_kinds: int | None = None) -> Scene:
    """Scene number `index` of a seed: four or five kinds by default, now and then one twice."""
    rng = random.Random(f"scene {seed} {index}")
    count = rng.choice((4, 4, 5)) if n_kinds is None else n_kinds
    if not 1 <= count <= _MOST_KINDS:
        raise InputError(f"Bad n_kinds {count!r}. Valid values: 1 to {_MOST_KINDS}.")
    while True:
        kinds = _choose_kinds(rng, count)
        if rng.random() < 0.2:
            kinds.append(kinds[-1])
        if items := _arrange(rng, kinds):
            return Scene(f"scene_{seed}_{index:04d}.png", items, f"backdrop {seed} {index}")


def new_item(rng: random.Random, kind: str, size: str) -> Item:
    style = rng.choice(KINDS[kind].styles)
    return Item(kind, None if style in FINISHES else rng.choice(KINDS[kind].colours), size, style)


def fits(item: Item, others: Iterable[Item]) -> bool:
    box = item.box
    return (
        min(box) >= _EDGE
        and max(box) <= SIDE - _EDGE
        and all(gap(box, other.box) >= _SPACING or item.stands_on(other) for other in others)
    )


def place(
    rng: random.Random, item: Item, others: list[Item], corner: str | None = None
) -> Item | None:
    """The item at a free spot, or None if none is found."""
    for _ in range(_PLACING_TRIES * (4 if corner else 1)):
        moved = replace(item, x=rng.randrange(SIDE), y=rng.randrange(SIDE))
        if corner in (None, moved.corner) and fits(moved, others):
            return moved
    return None


def _choose_kinds(rng: random.Random, count: int) -> list[str]:
    usual = SETTINGS[rng.choice(list(SETTINGS))]
    weights = [1 / (rank + 2) for rank in range(len(usual))]
    kinds: list[str] = []
    while len(kinds) < count:
        stray = rng.random() < 0.12
        kind = rng.choice(list(KINDS)) if stray else rng.choices(usual, weights)[0]
        if kind not in kinds:
            kinds.append(kind)
    return kinds


def _arrange(rng: random.Random, kinds: list[str]) -> tuple[Item, ...]:
    """The items placed, or nothing if they do not fit."""
    items = [new_item(rng, kind, rng.choice(list(SIZES))) for kind in kinds]
    placed: list[Item] = []
    for item in sorted(items, key=lambda item: (item.kind != "table", item.size != "large")):
        spot = _on_table(item, placed) if rng.random() < 0.7 else None
        if not (spot := spot or place(rng, item, placed)):
            return ()
        placed.append(spot)
    return tuple(placed)


def _on_table(item: Item, placed: list[Item]) -> Item | None:
    if not (placed and placed[0].kind == "table" and KINDS[item.kind].portable):
        return None
    top, box = placed[0].box, item.box
    moved = replace(
        item, x=int(top.left + (top.width - box.width) / 2), y=int(top.top - box.height)
    )
    return moved if fits(moved, placed) else None
