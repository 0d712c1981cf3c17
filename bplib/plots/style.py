"""One look for all figures, and one colour and marker for each model."""

from collections.abc import Iterable, Mapping
from itertools import cycle, islice
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

Look = tuple[str, str]
Looks = Mapping[str, Look]

INK = "#333333"
GREY = "#8c8c8c"
# Okabe and Ito's colour-blind-safe colours, then Paul Tol's. Markers differ as well.
_COLORS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44AA99"),
)
_MARKERS = ("o", "s", "D", "^", "v", "P", "X", "p", "<", ">")
_LONGEST_LABEL = 28

RC: dict[Any, Any] = {
    **sns.axes_style("whitegrid", {"grid.color": "#e8e8e8", "axes.edgecolor": "#bbbbbb"}),
    "font.family": "DejaVu Sans",  # ships with matplotlib, so figures are alike everywhere
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
}


def looks_for(names: Iterable[str], skip: int = 0) -> dict[str, Look]:
    looks = islice(zip(cycle(_COLORS), cycle(_MARKERS)), skip, None)
    return dict(zip(dict.fromkeys(names), looks, strict=False))


def study_looks(study: str, names: Iterable[str]) -> dict[str, Look]:
    """The first colours stay with the published models, so the scenes study starts after them."""
    return looks_for(names, skip=7 if study == "scenes" else 0)


def group_looks(names: Iterable[str]) -> dict[str, Look]:
    """Greys, since the colours belong to the models."""
    return dict(zip(names, zip(cycle((INK, GREY, "#b8b8b8")), cycle(_MARKERS)), strict=False))


def ordered_looks(names: pd.Series, looks: Looks | None) -> dict[str, Look]:
    """The looks of the names that occur, in the order of `looks`. Strangers come last, in grey."""
    present = list(names.unique())
    if looks is None:
        return looks_for(present)
    known = {name: look for name, look in looks.items() if name in present}
    return known | {name: (GREY, "h") for name in present if name not in known}


def axes(ax: Axes | None, **subplot: Any) -> Axes:
    return ax or plt.subplots(layout="constrained", subplot_kw=subplot)[1]


def label(name: object) -> str:
    """Cut in the middle, since long model names tend to differ at their ends."""
    text = " ".join(str(name).split())
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    labels = [label(name) for name in names]
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.grid(False, axis="y")


def whiskers(row: Mapping[str, Any], column: str) -> np.ndarray:
    """An interval as matplotlib wants it: distances from the estimate, of shape (2, 1)."""
    estimate = row[column]
    low, high = (row.get(f"{column}_{end}", np.nan) for end in ("low", "high"))
    return np.nan_to_num([[estimate - low], [high - estimate]]).clip(0)


def add_legend(ax: Axes, looks: Looks) -> None:
    handles = [plt.Line2D([], [], color=c, marker=m, linestyle="") for c, m in looks.values()]
    legend = ax.legend(handles, map(label, looks), loc="upper left", bbox_to_anchor=(1.02, 1))
    for text in legend.get_texts():
        text.set_parse_math(False)
