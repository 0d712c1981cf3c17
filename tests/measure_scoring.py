"""Time and peak memory of `bplib score` as a file grows: ./run python -m tests.measure_scoring"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.made_up import answered, plain_rows, write_lines

QUESTIONS_PER_IMAGE = 6


def write(folder, n_rows):
    rows = answered(plain_rows(n_rows // QUESTIONS_PER_IMAGE, QUESTIONS_PER_IMAGE))
    write_lines(Path(folder, f"made-up-{n_rows}_xpope_existence.jsonl"), rows)


def measure(label, module, *arguments):
    """Prints the seconds and peak MB of `python -m module`."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", module, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    print(f"{label}\t{time.perf_counter() - start:.1f}\t{usage.ru_maxrss / 1024:,.0f}", flush=True)


def main():
    print("rows\tseconds\tpeak MB")
    for n_rows in (3_000, 90_000, 900_000):
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, since a child inherits its parent's peak memory.
            code = f"import sys, tests.measure_scoring as m; m.write(sys.argv[1], {n_rows})"
            subprocess.run([sys.executable, "-c", code, folder], check=True)
            measure(f"{n_rows:,}", "bplib", "score", folder)


if __name__ == "__main__":
    main()
