"""The wait for the tables of a .nsys-rep, nsys's export included, against `nsys stats` on it.

One report is recorded here. The public ones come from $CELLSIGHT_REPORTS, where that has them.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support.bench import show, timed
from support.report_costs import CELLSIGHT
from support.tables import PLAIN_TABLES, essentials, nsys_stats, read_report

RANGES = 1_000_000
RUNS = 3
PROGRAM = f"""\
import nvtx
for n in range({RANGES}):
    with nvtx.annotate(f"step {{n % 200}}"):
        pass
"""
PUBLIC = (
    "pytorch-mnist-1-nvtx.nsys-rep",
    "pytorch-mnist-3-opt2-gpu-metrics.nsys-rep",
    "torchcodec-decode-before.nsys-rep",
)


def record(folder):
    file = folder / "recorded-nvtx.nsys-rep"
    command = ["nsys", "profile", "--trace=nvtx", "-o", file, sys.executable, "-c", PROGRAM]
    subprocess.run(command, capture_output=True, check=True)
    return file


def first_sight(file):
    """The seconds that `nsys stats` and Cellsight take, and the report's events."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy = shutil.copyfile(file, folder / file.name)
        stats, expected = timed(lambda: nsys_stats(copy, folder, PLAIN_TABLES))
        ours, summary = timed(lambda: read_report(CELLSIGHT, copy, folder / "cache"))
    del expected["osrt_sum"]  # Ours clips the waits that began before the capture.
    for table, rows in expected.items():
        assert essentials(summary["tables"][table]) == rows, table
    return stats, ours, summary["event_count"]


def main():
    shared = Path(os.environ.get("CELLSIGHT_REPORTS", "../shared/reports"))
    with tempfile.TemporaryDirectory() as folder:
        for file in record(Path(folder)), *(shared / name for name in PUBLIC):
            if not file.exists():
                print(f"  Skipped: there is no {file}.")
                continue
            stats, ours, events = map(statistics.median, zip(*map(first_sight, [file] * RUNS)))
            print(f"{file.name}, {events:,} events")
            show(f"tables, first sight: {ours:.2f} s; nsys stats {stats:.2f} s", stats / ours)
    return 0


if __name__ == "__main__":
    sys.exit(main())
