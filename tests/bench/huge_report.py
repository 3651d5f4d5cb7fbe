"""An export of 100 million events: its import's memory, and a window against one at 1 million.

It needs 9 GB of disk and some minutes, so it runs only if CELLSIGHT_BENCH_HUGE is set.
"""

import os
import sys

from support.bench import running_server, show, timed
from support.report_costs import WIDTH, large_export, open_report, peak_bytes, time_window

SMALL, HUGE = 1_000_000, 100_000_000


def main():
    if not os.environ.get("CELLSIGHT_BENCH_HUGE"):
        print("  Skipped: set CELLSIGHT_BENCH_HUGE=1 to run it.")
        return 0
    with running_server() as server:
        exports = [large_export(size, server.root) for size in (SMALL, HUGE)]
        # Into the server's own cache, so that it is imported only once.
        seconds, peak = timed(lambda: peak_bytes(exports[1], server.folder / "cache"))
        results = [show(f"GB of memory to import it, in {seconds:.0f} s", peak / 1e9, at_most=4)]
        costs = []
        for export in exports:
            route, summary = open_report(server, export)
            costs.append(time_window(server, route, 0, summary["end_ns"])[0])
        small, huge = costs
        text = (
            f"{WIDTH} pixels of all, daemon: {huge * 1e3:.1f} ms; {small * 1e3:.1f} ms at 1 million"
        )
        results.append(show(text, huge / small, at_most=2))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
