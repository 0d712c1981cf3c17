"""Seeded drawings with exact truth: the embedded study, and twins with one fact changed."""

from bplib.builders.scenes.kinds import COLOURS, KINDS, SIZES
from bplib.builders.scenes.render import draw
from bplib.builders.scenes.scene import (
    CORNERS,
    Item,
    Scene,
    make_scene,
    with_colour,
    with_corner,
    with_count,
    with_size,
)
