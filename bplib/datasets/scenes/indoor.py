"""How furniture and household things are drawn."""

from bplib.datasets.scenes.pen import BROWN, GREY, INK, LIGHT, WHITE, Pen, Rgb, shade


def _part(pen: Pen, paint: Rgb, style: str | None, *box: float) -> None:
    """A plank or a bar, with wood's grain or metal's gleam along it."""
    left, top, right, bottom = box
    pen.rectangle(paint, *box, radius=1)
    if style is None:
        return
    streak = BROWN if style == "wooden" else WHITE
    x, y = (left + right) / 2, (top + bottom) / 2
    if right - left > bottom - top:
        pen.line(streak, left + 4, y, x, y - 1, right - 4, y, width=0.8)
    else:
        pen.line(streak, x, top + 4, x, bottom - 4, width=0.8)


def table(pen: Pen, paint: Rgb, style: str | None) -> None:
    for x in (20, 73):
        _part(pen, shade(paint, 0.8), style, x, 12, x + 7, 50)
    for x in (6, 86):
        _part(pen, paint, style, x, 12, x + 8, 62)
    _part(pen, paint, style, 6, 8, 94, 18)
    _part(pen, paint, style, 0, 0, 100, 9)


def chair(pen: Pen, paint: Rgb, style: str | None) -> None:
    for y in (3, 19, 35):
        _part(pen, paint, style, 10, y, 50, y + 9)
    for x in (8, 45):
        _part(pen, paint, style, x, 0, x + 7, 88)
    for x in (0, 52):
        _part(pen, paint, style, x, 64, x + 8, 100)
    pen.polygon(paint, 8, 52, 52, 52, 60, 64, 0, 64)
    _part(pen, paint, style, 0, 63, 60, 70)


def cup(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.arc(INK, 54, 17, 100, 67, width=11)
    pen.arc(paint, 55, 18, 99, 66, width=9)
    pen.rectangle(paint, 0, 4, 72, 82, radius=14)
    pen.oval(WHITE, 0, 0, 72, 19)
    pen.oval((80, 50, 30), 6, 4, 66, 17)


def bucket(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.arc(INK, 2, 0, 78, 76, span=(180, 360), width=2)
    pen.polygon(paint, 1, 38, 79, 38, 68, 96, 54, 100, 26, 100, 12, 96)
    if style == "wooden":
        for x in (16, 32, 48, 64):
            pen.line(BROWN, x, 42, 40 + (x - 40) * 0.72, 98)
    for inset, y in ((5, 58), (10, 84)):
        pen.line(shade(paint, 0.6), inset, y, 40, y + 4, 80 - inset, y, width=2)
    pen.oval(shade(paint, 0.6), 0, 29, 80, 47)


def bottle(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.polygon(paint, 12, 6, 24, 6, 25, 26, 36, 42, 36, 97, 33, 100, 3, 100, 0, 97, 0, 42, 11, 26)
    pen.rectangle(GREY, 10, 0, 26, 8, radius=1)
    pen.rectangle(WHITE, 0, 58, 36, 77)
    for y in (65, 70):
        pen.line(GREY, 8, y, 28, y)
    pen.line(WHITE, 14, 30, 6, 44, 6, 53, width=2)


def candle(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.oval(GREY, 0, 87, 48, 100)
    pen.rectangle(paint, 11, 33, 37, 94, radius=2)
    pen.line(shade(paint, 0.75), 17, 35, 17, 50, width=3)
    pen.polygon(LIGHT, 24, 0, 31, 14, 32, 21, 28, 28, 20, 28, 16, 21, 18, 12)
    pen.oval((250, 150, 30), 21, 15, 27, 27, outlined=False)
    pen.line(INK, 24, 24, 24, 34)


def clock(pen: Pen, paint: Rgb, style: str | None) -> None:
    if style == "square":
        pen.rectangle(paint, 0, 0, 100, 100, radius=2)
        pen.rectangle(WHITE, 12, 12, 88, 88)
    else:
        pen.dot(paint, 50, 50, 50, outlined=True)
        pen.dot(WHITE, 50, 50, 38, outlined=True)
    for dx, dy in ((0, 34), (17, 29), (29, 17), (34, 0), (29, -17), (17, -29)):
        for side in (-1, 1):
            x, y = dx * side, dy * side
            pen.line(INK, 50 + x, 50 + y, 50 + 0.82 * x, 50 + 0.82 * y, width=2)
    pen.line(INK, 35, 40, 50, 50, 70, 32, width=3)
    pen.dot(INK, 50, 50, 3.5)


def donut(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.arc(INK, 0, 0, 100, 100, width=37)
    pen.arc((215, 165, 100), 1, 1, 99, 99, width=35)
    pen.arc(paint, 7, 7, 93, 93, width=25)
    sprinkles = ((30, 24), (52, 16), (72, 28), (80, 50), (70, 72), (48, 80), (26, 70), (16, 46))
    for number, (x, y) in enumerate(sprinkles):
        pen.line(WHITE, x, y, x + 5, y + (4, -3, 0)[number % 3], width=2.2)


def lollipop(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle(WHITE, 25, 50, 31, 100, radius=2)
    pen.dot(paint, 28, 28, 28, outlined=True)
    for turn, radius in enumerate((5, 10, 15, 20, 24)):
        x, span = (25.5, (0, 180)) if turn % 2 else (30, (180, 360))
        pen.arc(WHITE, x - radius, 28 - radius, x + radius, 28 + radius, span=span, width=3)


def lamp(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle(GREY, 41, 44, 47, 90)
    pen.dome(GREY, 22, 86, 66, 114)
    if style == "bright":
        for x, y, to_x, to_y in (
            (14, 14, 2, 8),
            (9, 30, 0, 28),
            (22, 53, 12, 68),
            (34, 54, 30, 70),
        ):
            pen.line((250, 200, 20), x, y, to_x, to_y, width=3)
            pen.line((250, 200, 20), 88 - x, y, 88 - to_x, to_y, width=3)
    pen.polygon(paint, 28, 0, 60, 0, 76, 47, 12, 47)
    pen.line(INK, 58, 47, 58, 60, width=0.8)
    pen.dot(INK, 58, 61, 1.6)


def tv(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 30, 0, 50, 22, 72, 0, width=2)
    for x in (16, 78):
        pen.rectangle(INK, x, 84, x + 6, 94)
    pen.rectangle(paint, 0, 21, 100, 87, radius=6)
    pen.rectangle((225, 235, 240), 7, 28, 76, 80, radius=8)
    for y in (38, 53):
        pen.dot(GREY, 88, y, 5, outlined=True)
    for y in (66, 71, 76):
        pen.line(INK, 82, y, 94, y)


def laptop(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle(paint, 12, 0, 88, 50, radius=3)
    pen.rectangle((45, 50, 60), 18, 6, 82, 45)
    pen.polygon(paint, 12, 50, 88, 50, 100, 74, 0, 74)
    for row, y in enumerate((53, 57, 61)):
        for key in range(10):
            x = 17 - 2 * row + key * (6.7 + 0.4 * row)
            pen.line(INK, x, y + 1, x + 5, y + 1, width=2.6)
    pen.rectangle(WHITE, 40, 66, 60, 72)
