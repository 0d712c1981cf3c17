"""Make a benchmark's twin: the same questions about pictures with other answers."""

from bplib.contamination.perturb.steps import caption, judge, redraw
