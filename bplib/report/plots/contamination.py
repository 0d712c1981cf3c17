"""The change in accuracy against epochs of fine-tuning, and pairs of pictures."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from PIL.Image import Image

from bplib.report.plots import style

_DODGE = 0.07


def plot_drop_by_epoch(
    table: pd.DataFrame, ax: Axes | None = None, looks: style.Looks | None = None
) -> Axes:
    """A line for each `arm`. Models with no epochs stand alone; a filled mark is flagged."""
    ax = style.axes(ax)
    series = table["arm"].where(table["epochs"] > 0, table["model"])
    looks = style.ordered_looks(series, looks)
    # Side by side, so that the intervals at one epoch do not hide each other.
    by_epoch = table.groupby("epochs")
    x = table["epochs"] + _DODGE * (
        by_epoch.cumcount() - (by_epoch["delta"].transform("size") - 1) / 2
    )
    ax.axhline(0, color=style.INK, linewidth=0.8)
    for name, (colour, marker) in looks.items():
        rows = table[series == name]
        ax.plot(x[rows.index], rows["delta"], color=colour, linewidth=1.2)
        ax.vlines(x[rows.index], rows["delta_low"], rows["delta_high"], colour, linewidth=1)
        faces = np.where(rows["ours"], colour, "white")
        ax.scatter(
            x[rows.index], rows["delta"], 30, faces, marker=marker, edgecolors=colour, zorder=3
        )
    ax.set_xticks(sorted(table["epochs"].unique()))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0, symbol=""))
    ax.set(xlabel="Epochs of fine-tuning", ylabel="Change in accuracy (points)")
    style.add_legend(ax, looks)
    return ax


def plot_pairs(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A column for each row: its `question`, `original` over `perturbed`, and their answers."""
    ax = style.axes(ax)
    ax.set_axis_off()
    width = 1 / len(table)
    for column, row in enumerate(table.to_dict("records")):
        for level, side in enumerate(("original", "perturbed")):
            cell = ax.inset_axes((column * width, 0.5 * (1 - level), 0.95 * width, 0.43))
            answer = f"{side.title()}: {row[f'{side}_answer']}"
            _show(cell, row[side], "" if level else row["question"], answer)
    return ax


def _show(ax: Axes, picture: Image, above: str, below: str) -> None:
    ax.imshow(picture)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.set_title(fill(above, 30, max_lines=3), size=8)
    ax.set_xlabel(fill(below, 30, max_lines=1), size=8, labelpad=2)
