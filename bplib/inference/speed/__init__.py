"""The speed and memory benchmark of notebook 08. Its results need no torch to be read."""
