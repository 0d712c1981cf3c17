"""A finished figure around a plot function: panels, one legend, a footer, and PNG bytes."""

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bplib.formatting import format_value
from bplib.plots import style

WIDTH_INCHES = 6.6
_DPI = 180
_LEGEND_ROW_INCHES = 0.19


def draw_png(
    plot: Callable[..., Any],
    table: pd.DataFrame,
    footer: str,
    height: float,
    panels: str | None = None,
    polar: bool = False,
    **options: Any,
) -> bytes:
    """Calls `plot(rows, ax=ax, **options)` once, or once for each value of the column `panels`."""
    if "n_unknown" in table and "metric" not in table:
        footer = f"Unknown answers left out: {table['n_unknown'].sum():,}.  {footer}"
    parts = list(table.groupby(panels, sort=False)) if panels else [("", table)]
    # Rows line up across panels only if every panel has the same models.
    aligned = "model" not in table or len({frozenset(rows["model"]) for _, rows in parts}) == 1
    with matplotlib.rc_context(style.RC):
        figure = Figure((WIDTH_INCHES, height), layout="constrained")
        grid = figure.subplots(
            1, len(parts), sharex=True, sharey=aligned, squeeze=False, subplot_kw={"polar": polar}
        )[0]
        for ax, (name, rows) in zip(grid, parts, strict=True):
            plot(rows, ax=ax, **options)
            if panels:
                ax.set_title(format_value(panels, name))
                ax.set_ylabel(ax.get_ylabel() if ax is grid[0] else "")
        _merge_legends(figure, list(grid))
        figure.supxlabel(footer, x=0.995, ha="right", size=6.5, color="#666666")
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
    return png.getvalue()


def _merge_legends(figure: Figure, grid: list[Axes]) -> None:
    entries: dict[str, Any] = {}
    for ax in grid:
        if legend := ax.get_legend():
            labels = [text.get_text() for text in legend.get_texts()]
            entries |= dict(zip(labels, legend.legend_handles, strict=True))
            legend.remove()
    if not entries:
        return
    fit = max(1, 88 // (max(map(len, entries)) + 6))
    rows = math.ceil(len(entries) / fit)
    figure.set_figheight(figure.get_figheight() + rows * _LEGEND_ROW_INCHES)
    figure.legend(
        entries.values(),
        entries,
        loc="outside upper center",
        ncols=math.ceil(len(entries) / rows),
        handletextpad=0.2,
        columnspacing=1.2,
    )
