"""One small reader for each foreign format.

A reader has a NAME, the COLUMNS that it knows, `matches(first_row)` and `read(row)`.
"""

from bplib.predictions.readers import dashb, llava, lmms_eval, pope, repope, vcd, vlmevalkit

READERS = (lmms_eval, vlmevalkit, dashb, repope, vcd, llava, pope)
