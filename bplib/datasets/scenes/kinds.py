"""The things that a scene can hold, and the looks that each can have."""

from collections.abc import Callable
from dataclasses import dataclass

from bplib.datasets.scenes import indoor, nature, outdoor
from bplib.datasets.scenes.pen import LIGHT, Pen, Rgb

COLOURS: dict[str, Rgb] = {
    "red": (220, 35, 35),
    "orange": (250, 135, 20),
    "yellow": (250, 220, 30),
    "green": (40, 165, 65),
    "blue": (35, 95, 225),
    "purple": (140, 55, 190),
}
# These styles take the place of paint: an item with one of them has no colour to ask about.
FINISHES: dict[str, Rgb] = {
    "wooden": (190, 140, 80),
    "metal": (185, 190, 198),
    "brick": (165, 75, 55),
    "bright": LIGHT,
    "dark": (60, 58, 62),
}
# The longer side of an item, in pixels.
SIZES = {"small": 100, "large": 190}


@dataclass(frozen=True)
class Kind:
    """`aspect` is width over height. A `portable` thing can stand on a table."""

    paint: Callable[[Pen, Rgb, str | None], None]
    aspect: float
    colours: tuple[str, ...] = tuple(COLOURS)
    styles: tuple[str | None, ...] = (None,)
    portable: bool = False


_WOOD_OR_METAL = ("wooden", "metal", None)

KINDS = {
    "airplane": Kind(outdoor.airplane, 1.7),
    "apple": Kind(nature.apple, 0.9, ("red", "green", "yellow"), portable=True),
    "balloon": Kind(outdoor.balloon, 0.54),
    "bicycle": Kind(outdoor.bicycle, 1.6),
    "bird": Kind(nature.bird, 1.25),
    "boat": Kind(outdoor.boat, 1.0),
    "bottle": Kind(indoor.bottle, 0.38, portable=True),
    "bucket": Kind(indoor.bucket, 0.8, styles=_WOOD_OR_METAL),
    "bus": Kind(outdoor.bus, 1.8),
    "cactus": Kind(nature.cactus, 0.66, ("green",)),
    "candle": Kind(indoor.candle, 0.48, ("red", "green", "blue", "purple"), portable=True),
    "car": Kind(outdoor.car, 1.85),
    "cat": Kind(nature.cat, 0.75, portable=True),
    "chair": Kind(indoor.chair, 0.6, styles=_WOOD_OR_METAL),
    "clock": Kind(indoor.clock, 1.0, styles=("round", "square")),
    "cup": Kind(indoor.cup, 1.2, portable=True),
    "donut": Kind(indoor.donut, 1.0, ("red", "green", "blue", "purple")),
    "fish": Kind(nature.fish, 1.6),
    "flag": Kind(outdoor.flag, 0.8, styles=("rectangular", "triangular")),
    "flower": Kind(nature.flower, 0.64, ("red", "orange", "yellow", "blue", "purple")),
    "house": Kind(outdoor.house, 1.04, styles=("wooden", "brick", None)),
    "kite": Kind(outdoor.kite, 0.6),
    "ladder": Kind(outdoor.ladder, 0.46, styles=_WOOD_OR_METAL),
    "lamp": Kind(indoor.lamp, 0.78, (), ("bright", "dark"), portable=True),
    "laptop": Kind(indoor.laptop, 1.35, portable=True),
    "lollipop": Kind(indoor.lollipop, 0.56),
    "mushroom": Kind(nature.mushroom, 1.08),
    "pumpkin": Kind(nature.pumpkin, 1.16, ("orange",)),
    "rabbit": Kind(nature.rabbit, 0.62),
    "sun": Kind(nature.sun, 1.0, ("yellow",)),
    "table": Kind(indoor.table, 1.6, styles=_WOOD_OR_METAL),
    "tent": Kind(outdoor.tent, 1.5),
    "train": Kind(outdoor.train, 1.3),
    "tree": Kind(nature.tree, 0.82, ("green",)),
    "tv": Kind(indoor.tv, 1.06, portable=True),
    "umbrella": Kind(outdoor.umbrella, 1.0),
}

# Kinds that occur together, the commonest first. POPE's popular and adversarial sampling need
# both uneven frequencies and co-occurrence.
SETTINGS = {
    "street": ("car", "house", "tree", "bus", "bicycle", "train", "flag", "ladder", "balloon"),
    "room": ("table", "chair", "cup", "clock", "lamp", "laptop", "tv", "cat", "candle"),
    "kitchen": ("table", "cup", "apple", "bottle", "chair", "donut", "clock", "lollipop"),
    "garden": ("tree", "flower", "bird", "cat", "mushroom", "rabbit", "pumpkin", "bucket"),
    "shore": ("boat", "umbrella", "sun", "fish", "kite", "airplane", "tent", "cactus"),
}

# Alike in outline, yet nobody would call one by the other's name.
LOOK_ALIKES = (
    ("airplane", "bird"),
    ("airplane", "fish"),
    ("apple", "pumpkin"),
    ("balloon", "lollipop"),
    ("bottle", "candle"),
    ("bucket", "cup"),
    ("bus", "train"),
    ("cactus", "tree"),
    ("cat", "rabbit"),
    ("chair", "ladder"),
    ("clock", "donut"),
    ("flag", "kite"),
    ("flower", "sun"),
    ("house", "tent"),
    ("lamp", "mushroom"),
    ("laptop", "tv"),
    ("mushroom", "umbrella"),
)
