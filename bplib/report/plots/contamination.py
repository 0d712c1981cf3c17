"""The change in accuracy and the pull against epochs of fine-tuning, and pairs of pictures."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter
from PIL.Image import Image

from bplib.report.plots import style

_DODGE = 0.09
_UNEXPOSED, _PARTLY_EXPOSED = "#b0b0b0", "#707070"


def plot_drop_by_epoch(
    table: pd.DataFrame, ax: Axes | None = None, looks: style.Looks | None = None
) -> Axes:
    """A line for each `arm`. Models with no epochs stand alone; a filled mark is flagged."""
    ax = _by_epoch(table, "delta", ax, looks)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0, symbol=""))
    ax.set_ylabel("Change in accuracy (points)")
    return ax


def plot_pull_by_epoch(
    table: pd.DataFrame, ax: Axes | None = None, looks: style.Looks | None = None
) -> Axes:
    """The same for the pull, which grows manyfold: the axis is logarithmic away from zero."""
    ax = _by_epoch(table, "pull", ax, looks)
    ax.set_yscale("symlog", linthresh=0.1)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda pull, _: f"{pull:g}".replace("-", "−")))
    ax.set_ylabel("Pull of the old answer")
    return ax


def arm_looks(table: pd.DataFrame) -> dict[str, style.Look]:
    """The more of the benchmark an arm saw, the darker. Each has a marker of its own."""
    shares = table[table["epochs"] > 0].groupby("arm", sort=False)["share_leaked"].first()
    return {
        arm: ({1: style.INK, 0: _UNEXPOSED}.get(shares[arm], _PARTLY_EXPOSED), marker)
        for arm, (_, marker) in style.group_looks(shares.index).items()
    }


def _by_epoch(table: pd.DataFrame, column: str, ax: Axes | None, looks: style.Looks | None) -> Axes:
    ax = style.axes(ax)
    series = table["arm"].where(table["epochs"] > 0, table["model"])
    looks = style.ordered_looks(series, looks)
    # Side by side, so that the intervals at one epoch do not hide each other.
    by_epoch = table.groupby("epochs")
    x = table["epochs"] + _DODGE * (
        by_epoch.cumcount() - (by_epoch[column].transform("size") - 1) / 2
    )
    ax.axhline(0, color=style.INK, linewidth=0.8)
    for name, (colour, marker) in looks.items():
        rows = table[series == name]
        at, low, high = x[rows.index], rows[f"{column}_low"], rows[f"{column}_high"]
        ax.plot(at, rows[column], color=colour, linewidth=1.2)
        ax.vlines(at, low, high, colour, linewidth=1)
        faces = np.where(rows["ours"], colour, "white")
        ax.scatter(at, rows[column], 30, faces, marker=marker, edgecolors=colour, zorder=3)
    ax.set_xticks(sorted(table["epochs"].unique()))
    ax.set_xlabel("Epochs of fine-tuning")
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
