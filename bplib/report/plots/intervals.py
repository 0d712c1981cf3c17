"""Estimates with their intervals, one row each."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bplib.report.formats import format_value
from bplib.report.plots import style
from bplib.report.plots.style import Looks


def plot_scores(
    table: pd.DataFrame,
    ax: Axes | None = None,
    looks: Looks | None = None,
    value: str = "f1",
    xlabel: str = "",
    reference: float | None = None,
) -> Axes:
    """A dot for each model. `reference` draws a dashed line."""
    ax, looks = style.axes(ax), style.ordered_looks(table["model"], looks)
    for row in table.to_dict("records"):
        color, marker = looks[row["model"]]
        y, error = list(looks).index(row["model"]), style.whiskers(row, value)
        ax.errorbar(row[value], y, xerr=error, color=color, marker=marker, markersize=4.5)
    style.name_rows(ax, looks)
    return _finish(ax, xlabel or format_value("metric", value), reference)


def plot_yes_bias(table: pd.DataFrame, ax: Axes | None = None, looks: Looks | None = None) -> Axes:
    """Diverging bars: to the right a model says yes more often than the labels do."""
    ax, looks = style.axes(ax), style.ordered_looks(table["model"], looks)
    for row in table.to_dict("records"):
        y, error = list(looks).index(row["model"]), style.whiskers(row, "yes_bias")
        color = looks[row["model"]][0]
        ax.barh(y, row["yes_bias"], 0.65, xerr=error, color=color, ecolor=style.INK)
    style.name_rows(ax, looks)
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.update_datalim([(-x, 0) for x in ax.dataLim.intervalx])
    ax.autoscale_view(scaley=False)
    return _finish(ax, "← no    Yes-bias    yes →", None)


def plot_by_category(
    table: pd.DataFrame,
    ax: Axes | None = None,
    looks: Looks | None = None,
    category: str = "benchmark",
    value: str = "accuracy",
    series: str = "model",
    xlabel: str = "",
    reference: float | None = None,
) -> Axes:
    """A band for each category, with a dot for each member of `series` in it."""
    ax, looks = style.axes(ax), style.ordered_looks(table[series], looks)
    categories = list(table[category].unique())
    for row in table.to_dict("records"):
        offset = 0.8 * ((list(looks).index(row[series]) + 0.5) / len(looks) - 0.5)
        color, marker = looks[row[series]]
        y, error = categories.index(row[category]) + offset, style.whiskers(row, value)
        ax.errorbar(row[value], y, xerr=error, color=color, marker=marker, ms=4, linewidth=1.1)
    for band in range(1, len(categories), 2):
        ax.axhspan(band - 0.5, band + 0.5, color="#f5f5f5", zorder=0)
    style.name_rows(ax, (format_value(category, name) for name in categories))
    style.add_legend(ax, looks)
    return _finish(ax, xlabel or format_value("metric", value), reference)


def plot_hallucinated(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `most_hallucinated`: a bar for each object."""
    ax = style.axes(ax)
    for y, row in enumerate(table.to_dict("records")):
        error = style.whiskers(row, "fpr")
        ax.barh(y, row["fpr"], 0.65, xerr=error, color="#b4b4b4", ecolor=style.INK)
    style.name_rows(ax, table["object"] + " (" + table["n_images"].astype(str) + ")")
    ax.set_xlim(0, 1)
    return _finish(ax, "Share of yes where the object is absent", None)


def _finish(ax: Axes, xlabel: str, reference: float | None) -> Axes:
    if reference is not None:
        ax.axvline(reference, color=style.INK, linestyle="--", linewidth=0.9)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    ax.set_xlabel(xlabel)
    return ax
