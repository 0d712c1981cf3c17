"""The engines' times."""

import pandas as pd
from matplotlib.axes import Axes

from bplib.plots import style

_ENGINES = {"plain": ("Plain", "#b4b4b4", -0.19), "shared": ("Shared", "#0072B2", 0.19)}


def plot_speed(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `speed_table`: a pair of bars for each workload, in seconds an image."""
    ax = style.axes(ax)
    for engine, (title, color, offset) in _ENGINES.items():
        seconds = table[f"{engine}_seconds"] / table["images"]
        bars = ax.barh(table.index + offset, seconds, 0.36, color=color, label=title)
        labels = seconds.map("{:.1f} s".format)
        if engine == "shared":
            labels += ", " + table["speedup"] + " as fast"
        ax.bar_label(bars, labels, padding=3, color=style.INK)
    style.name_rows(ax, table["workload"])
    ax.margins(x=0.1)
    ax.set_xlabel("Seconds for all of one image's rows")
    ax.legend()
    return ax
