"""Each model's scores on several benchmarks, as a polygon."""

from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes

from bplib.formatting import format_value
from bplib.plots import style
from bplib.plots.style import Looks


def plot_radar(
    table: pd.DataFrame, ax: Axes | None = None, looks: Looks | None = None, value: str = "f1"
) -> Axes:
    """`ax` must be polar. The centre is the first tenth below the lowest score, not zero."""
    polar = cast(PolarAxes, style.axes(ax, projection="polar"))
    looks = style.ordered_looks(table["model"], looks)
    spokes = list(table["benchmark"].unique())
    scores = table.pivot(index="model", columns="benchmark", values=value)[[*spokes, spokes[0]]]
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    for model, (color, marker) in looks.items():
        polar.plot(angles, scores.loc[model], color=color, marker=marker, ms=4, linewidth=1.2)

    centre = max(0, np.floor(10 * table[value].fillna(1).min() - 0.5) / 10)
    polar.set_theta_zero_location("N")
    polar.set_theta_direction(-1)
    polar.set_xticks(angles[:-1], [format_value("benchmark", s).replace(" ", "\n") for s in spokes])
    polar.tick_params(axis="x", pad=12)
    rings = np.arange(1, centre + 0.01, -0.1 if centre >= 0.4 else -0.2)[::-1]
    polar.set_rgrids(rings, [f"{ring:.1f}" for ring in rings], angle=180 / len(spokes), size=7)
    polar.set_ylim(centre, 1)
    polar.set_title(format_value("metric", value), loc="left")
    style.add_legend(polar, looks)
    return polar
