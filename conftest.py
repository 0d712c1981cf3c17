"""Tests and nbval write into a scratch folder, never into the committed results."""

import os
import tempfile

_results = tempfile.TemporaryDirectory(prefix="bplib-results-")
os.environ["BPLIB_RESULTS"] = _results.name
os.environ["MPLBACKEND"] = "Agg"
