"""How vehicles, buildings and other made things found outdoors are drawn."""

from bplib.datasets.scenes.pen import BROWN, GREY, INK, WHITE, Pen, Rgb, shade


def _wheels(pen: Pen, xs: tuple[int, ...], y: int, radius: int) -> None:
    for x in xs:
        pen.dot(INK, x, y, radius)
        pen.dot(GREY, x, y, radius / 2)


def car(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.polygon(paint, 14, 22, 28, 0, 64, 0, 80, 22)
    pen.rectangle(paint, 0, 20, 100, 42, radius=7)
    pen.polygon(WHITE, 22, 19, 31, 4, 45, 4, 45, 19)
    pen.polygon(WHITE, 49, 19, 49, 4, 62, 4, 72, 19)
    pen.line(INK, 47, 21, 47, 41)
    pen.line(INK, 51, 26, 57, 26)
    pen.oval(WHITE, 92, 24, 99, 30)
    _wheels(pen, (22, 78), 42, 11)


def bus(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle(paint, 0, 0, 100, 44, radius=6)
    for x in (5, 21, 37, 53):
        pen.rectangle(WHITE, x, 7, x + 13, 21, radius=1)
    pen.rectangle(WHITE, 69, 7, 81, 38)
    pen.line(INK, 75, 7, 75, 38)
    pen.rectangle(WHITE, 85, 7, 99, 25, radius=2)
    pen.line(INK, 0, 28, 69, 28)
    _wheels(pen, (20, 85), 45, 9)


def train(pen: Pen, paint: Rgb, style: str | None) -> None:
    for x, y, radius in ((74, 11, 5), (65, 6, 6), (53, 5, 5)):
        pen.dot(GREY, x, y, radius)
    pen.polygon(INK, 71, 38, 68, 18, 84, 18, 81, 38)
    pen.dome(paint, 48, 29, 60, 45)
    pen.rectangle(paint, 30, 36, 92, 60, radius=8)
    pen.rectangle(paint, 4, 18, 36, 60)
    pen.rectangle(INK, 0, 14, 40, 19)
    pen.rectangle(WHITE, 11, 24, 29, 38)
    pen.polygon(INK, 86, 56, 100, 73, 86, 73)
    _wheels(pen, (20,), 62, 13)
    _wheels(pen, (45, 61, 77), 67, 8)
    pen.line(GREY, 20, 66, 77, 66, width=2.5)
    pen.line(INK, 0, 76, 100, 76, width=2.5)


def bicycle(pen: Pen, paint: Rgb, style: str | None) -> None:
    for x in (20, 80):
        pen.arc(INK, x - 20, 22, x + 20, 62, width=3)
        for dx, dy in ((18, 0), (0, 18), (13, 13), (13, -13)):
            pen.line(GREY, x - dx, 42 - dy, x + dx, 42 + dy, width=0.7)
    pen.line(paint, 20, 42, 37, 16, 70, 14, 47, 43, 20, 42, width=4)
    pen.line(paint, 47, 43, 34, 8, width=4)
    pen.line(paint, 80, 42, 67, 3, width=4)
    pen.line(INK, 59, 1, 69, 2, 76, 5, width=3)
    pen.oval(INK, 25, 4, 44, 10)
    pen.dot(INK, 47, 43, 4)


def airplane(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.polygon(shade(paint, 0.8), 46, 26, 36, 4, 44, 4, 64, 26)
    pen.polygon(paint, 5, 30, 0, 6, 9, 6, 24, 26)
    pen.polygon(paint, 3, 25, 84, 23, 94, 27, 100, 34, 96, 38, 86, 40, 22, 40, 3, 32)
    pen.polygon(shade(paint, 0.8), 44, 35, 27, 62, 37, 62, 65, 35)
    pen.rectangle(GREY, 48, 45, 61, 52, radius=3)
    for x in range(28, 80, 7):
        pen.dot(WHITE, x, 29, 2)
    pen.polygon(WHITE, 85, 26, 92, 27, 95, 31, 85, 31)


def boat(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 50, 0, 50, 74, width=2.5)
    pen.polygon(WHITE, 53, 4, 88, 66, 53, 66)
    pen.polygon(WHITE, 47, 14, 47, 66, 16, 66)
    pen.polygon(paint, 0, 71, 100, 71, 82, 98, 16, 98)
    for x in (32, 50, 68):
        pen.dot(WHITE, x, 82, 3.5, outlined=True)


def house(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.rectangle(GREY, 68, 6, 79, 34)
    pen.rectangle(paint, 10, 42, 90, 96)
    if style == "brick":
        for row, y in enumerate(range(42, 96, 6)):
            pen.line(WHITE, 11, y, 89, y, width=0.8)
            for x in range(16 + 6 * (row % 2), 89, 12):
                pen.line(WHITE, x, y, x, y + 5, width=0.8)
    if style == "wooden":
        for y in range(42, 96, 9):
            pen.rectangle(paint, 6, y, 94, y + 9, radius=4)
            pen.line(BROWN, 14 + y % 20, y + 4, 60 + y % 20, y + 5, width=0.7)
    pen.polygon((85, 80, 80), 0, 44, 50, 0, 100, 44)
    pen.rectangle(BROWN, 22, 62, 42, 96)
    pen.dot(WHITE, 38, 80, 1.5)
    pen.rectangle(WHITE, 56, 56, 80, 78)
    pen.line(INK, 68, 56, 68, 78)
    pen.line(INK, 56, 67, 80, 67)


def tent(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 0, 66, 36, 4)
    pen.line(INK, 100, 66, 72, 6)
    pen.polygon(shade(paint, 0.8), 36, 4, 72, 6, 95, 60, 64, 66)
    pen.polygon(paint, 8, 66, 36, 4, 64, 66)
    pen.polygon(INK, 24, 66, 36, 24, 48, 66)
    pen.line(INK, 33, 0, 38, 8, width=2)


def umbrella(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 50, 0, 50, 89, width=3)
    pen.arc(INK, 31, 78, 51.5, 99, span=(0, 180), width=3)
    scallops = [(0, 50), (6, 46), (13, 44), (20, 46), (25, 50), (31, 46), (38, 44), (45, 46)]
    edge = [*scallops, (50, 50), *((100 - x, y) for x, y in reversed(scallops))]
    top = (97, 35, 88, 21, 76, 12, 63, 7, 50, 6, 37, 7, 24, 12, 12, 21, 3, 35)
    pen.polygon(paint, *(value for point in edge for value in point), *top)
    pen.line(INK, 25, 50, 28, 30, 37, 15, 50, 6, 63, 15, 72, 30, 75, 50)
    pen.line(INK, 50, 6, 50, 50)


def balloon(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 26, 62, 22, 72, 29, 82, 22, 92, 26, 100)
    pen.polygon(paint, 26, 58, 21, 67, 31, 67)
    pen.oval(paint, 0, 0, 52, 62)
    pen.oval(WHITE, 11, 11, 18, 24, outlined=False)


def kite(pen: Pen, paint: Rgb, style: str | None) -> None:
    pen.line(INK, 30, 68, 24, 78, 32, 88, 46, 92, 58, 99)
    for x, y in ((25, 79), (35, 89), (50, 94)):
        pen.polygon(paint, x - 5, y - 3, x + 5, y + 3, x + 5, y - 3, x - 5, y + 3)
    pen.polygon(paint, 30, 0, 58, 25, 30, 70, 2, 25)
    pen.polygon(shade(paint, 0.8), 30, 0, 58, 25, 30, 25)
    pen.polygon(shade(paint, 0.8), 30, 70, 2, 25, 30, 25)


def flag(pen: Pen, paint: Rgb, style: str | None) -> None:
    if style == "triangular":
        pen.polygon(paint, 6, 7, 78, 30, 6, 54)
    else:
        pen.polygon(paint, 6, 8, 24, 5, 52, 11, 78, 7, 78, 52, 52, 56, 24, 50, 6, 53)
    pen.rectangle(GREY, 2, 5, 7, 100)
    pen.dot(GREY, 4.5, 4, 4, outlined=True)


def ladder(pen: Pen, paint: Rgb, style: str | None) -> None:
    for y in range(10, 95, 15):
        pen.rectangle(paint, 4, y, 42, y + 6)
    for x in (0, 38):
        pen.rectangle(paint, x, 0, x + 8, 100)
        pen.line(BROWN if style == "wooden" else WHITE, x + 4, 4, x + 4, 96, width=0.8)
