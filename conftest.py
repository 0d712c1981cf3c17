"""Tests and nbval write into a scratch folder, never into the committed results."""

import os
import tempfile

import pytest

_results = tempfile.TemporaryDirectory(prefix="bplib-results-")
os.environ["BPLIB_RESULTS"] = _results.name
os.environ["MPLBACKEND"] = "Agg"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs a kernel or outside data is slow."""
    for item in items:
        outside = {"published", "samples"} & set(getattr(item, "fixturenames", ()))
        if outside or item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.slow)
