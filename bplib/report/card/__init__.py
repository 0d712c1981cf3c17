"""One model's results as a self-contained HTML page."""
