"""How plants, animals and the sun are drawn."""

import math

from bplib.datasets.scenes.pen import BROWN, INK, LEAF, WHITE, Pen, Rgb, shade

_PINK = (240, 160, 170)


def _around(count: int, radius: float, x: float, y: float) -> list[tuple[float, float]]:
    angles = (2 * math.pi * step / count for step in range(count))
    return [
        (round(x + radius * math.sin(a), 1), round(y - radius * math.cos(a), 1)) for a in angles
    ]


def tree(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.polygon(BROWN, 35, 50, 47, 50, 48, 90, 55, 100, 27, 100, 34, 90)
    crown = _around(8, 23, 41, 36)
    for x, y in crown:
        pen.dot(paint, x, y * 0.9 + 5, 17, outlined=True)
    pen.dot(paint, 41, 37, 29)
    for x, y in _around(5, 17, 41, 36):
        pen.arc(shade(paint, 0.6), x - 6, y - 5, x + 6, y + 5, span=(20, 160), width=1)


def cactus(pen: Pen, paint: Rgb, style: str | None) -> None:
    for box in ((0, 46, 32, 60), (34, 58, 66, 72), (0, 20, 14, 58), (52, 30, 66, 70)):
        pen.rectangle(paint, *box, radius=6)
    pen.rectangle(paint, 22, 0, 44, 100, radius=10)
    for x in (29, 37):
        pen.line(shade(paint, 0.6), x, 8, x, 94)
    for y in range(12, 95, 11):
        pen.line(INK, 18, y - 2, 24, y, width=0.7)
        pen.line(INK, 42, y, 48, y - 2, width=0.7)


def flower(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(LEAF, 33, 50, 33, 100, width=4)
    pen.polygon(LEAF, 33, 92, 42, 76, 58, 72, 50, 87)
    pen.polygon(LEAF, 33, 88, 24, 73, 9, 70, 17, 84)
    for x, y in _around(6, 21, 33, 33):
        pen.dot(paint, x, y, 12.5, outlined=True)
    pen.dot(WHITE, 33, 33, 11, outlined=True)


def sun(pen: Pen, paint: Rgb, style: str | None) -> None:
    tips, roots = _around(24, 50, 50, 50), _around(24, 30, 50, 50)
    rays = [(roots if step % 2 else tips)[step] for step in range(24)]
    pen.polygon(shade(paint, 0.95), *(value for point in rays for value in point))
    pen.dot(paint, 50, 50, 29, outlined=True)


def mushroom(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle((240, 230, 210), 34, 42, 66, 92, radius=11)
    pen.dome(paint, 0, 0, 100, 104)
    for x, y, radius in ((24, 34, 7), (50, 17, 7), (74, 33, 8), (49, 40, 5)):
        pen.dot(WHITE, x, y, radius)


def apple(pen: Pen, paint: Rgb, style: str | None) -> None:
    half = [(8, 24), (20, 21), (33, 26), (42, 38), (45, 54), (41, 73), (31, 90), (19, 99), (9, 99)]
    right = [value for x, y in half for value in (45 + x, y)]
    left = [value for x, y in reversed(half) for value in (45 - x, y)]
    pen.polygon(paint, 45, 29, *right, 45, 96, *left)
    pen.line(BROWN, 45, 31, 44, 16, 39, 5, width=4)
    pen.polygon(LEAF, 46, 17, 54, 4, 72, 0, 64, 14)
    pen.oval(WHITE, 14, 38, 21, 54, outlined=False)


def pumpkin(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.polygon(BROWN, 44, 20, 46, 4, 58, 0, 56, 20)
    for left, right in ((0, 46), (54, 100), (14, 56), (44, 86), (33, 67)):
        pen.oval(paint, left, 15, right, 86)


def _face(pen: Pen, x: float, y: float) -> None:
    for side in (-1, 1):
        pen.dot(WHITE, x + 9 * side, y - 3, 4.2, outlined=True)
        pen.dot(INK, x + 9 * side, y - 3, 2.3)
        pen.line(INK, x, y + 6, x + 4 * side, y + 11, width=0.8)
        for tilt in (-2, 3, 8):
            pen.line(INK, x + 10 * side, y + 6, x + 29 * side, y + 3 + tilt, width=0.6)
    pen.polygon(_PINK, x - 3, y + 3, x + 3, y + 3, x, y + 7)


def cat(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(shade(paint, 0.85), 48, 93, 66, 88, 73, 75, 69, 62, 74, 52, width=7)
    pen.oval(paint, 8, 42, 56, 100)
    pen.polygon(paint, 10, 24, 10, 0, 28, 12)
    pen.polygon(paint, 54, 24, 54, 0, 36, 12)
    pen.oval(paint, 8, 9, 56, 50)
    for x in (19, 33):
        pen.rectangle(paint, x, 70, x + 12, 100, radius=5)
    _face(pen, 32, 30)


def rabbit(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.dot(WHITE, 54, 86, 8, outlined=True)
    pen.oval(paint, 8, 58, 52, 99)
    for x in (14, 32):
        pen.oval(paint, x, 0, x + 14, 42)
        pen.oval(_PINK, x + 4, 7, x + 10, 35, outlined=False)
        pen.oval(paint, x - 4, 90, x + 16, 100)
    pen.oval(paint, 9, 32, 51, 68)
    _face(pen, 30, 50)


def bird(pen: Pen, paint: Rgb, style: str | None) -> None:
    for x in (46, 58):
        pen.line(INK, x, 60, x, 79, x + 8, 80, width=2)
    pen.polygon(shade(paint, 0.8), 30, 38, 0, 26, 5, 46, 28, 54)
    pen.oval(paint, 20, 22, 80, 66)
    pen.polygon(BROWN, 85, 12, 100, 20, 85, 25)
    pen.dot(paint, 70, 18, 18, outlined=True)
    pen.oval(paint, 48, 24, 78, 50, outlined=False)
    pen.polygon(shade(paint, 0.8), 62, 36, 58, 49, 44, 54, 26, 42, 46, 33)
    pen.dot(WHITE, 76, 14, 4.5)
    pen.dot(INK, 77, 14, 2.7)


def fish(pen: Pen, paint: Rgb, style: str | None) -> None:
    fin = shade(paint, 0.8)
    pen.polygon(fin, 26, 32, 0, 10, 7, 32, 0, 54)
    pen.polygon(fin, 42, 14, 46, 0, 70, 12)
    pen.polygon(fin, 46, 50, 46, 63, 64, 52)
    pen.oval(paint, 20, 9, 100, 55)
    for x, y in ((36, 26), (46, 19), (46, 33), (56, 26)):
        pen.arc(fin, x, y, x + 10, y + 12, span=(90, 270), width=1)
    pen.arc(INK, 68, 14, 90, 50, span=(120, 240), width=1)
    pen.dot(WHITE, 84, 27, 5, outlined=True)
    pen.dot(INK, 85, 27, 2.5)
    pen.line(INK, 90, 39, 98, 36)
