"""Stored measurements as a table."""

from typing import Any

import pandas as pd


def speed_table(result: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(result["workloads"])
    return table.assign(
        speedup=(table["plain_seconds"] / table["shared_seconds"]).map("{:.2f}×".format),
        plain=table["plain_seconds"].map("{:.1f} s".format),
        shared=table["shared_seconds"].map("{:.1f} s".format),
        p_yes_within=table["largest_difference"].map("{:.0e}".format),
    )
