"""Tables, timeline, disk and memory on generated exports, each beside its baseline and target.

Usage: ./dev bench reports [EVENTS...]   (1 and 10 million by default)
"""

import contextlib
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

from support.exports import KERNEL, MEMCPY, MEMSET, RUNTIME, generate
from support.jupyter import Server
from support.tables import STATS_TABLES, essentials, nsys_stats, read_report

CELLSIGHT = Path(sys.executable).parent / "cellsight"
WIDTH = 1500
# Each table's columns for a lane and for a name.
LANES = {
    KERNEL: ("deviceId, streamId", "demangledName"),
    MEMCPY: ("deviceId, streamId", "copyKind"),
    MEMSET: ("deviceId, streamId", "memKind"),
    RUNTIME: ("globalTid", "nameId"),
    "OSRT_API": ("globalTid", "nameId"),
    "NVTX_EVENTS": ("globalTid", "text"),
}


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_time(action, runs):
    return statistics.median(timed(action)[0] for _ in range(runs))


def show(label, figure, at_least=None, at_most=None):
    """Prints a figure, and returns whether it meets its target."""
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    target = f"at least {at_least}" if at_least else f"at most {at_most}" if at_most else ""
    print(f"  {label:<72}{figure:8.1f}  {target:<13}{'' if met else 'MISSED'}", flush=True)
    return met


def peak_bytes(export, cache):
    """The largest resident size of the command and of the child that imports."""
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen([CELLSIGHT, "report", export], env=env, stdout=subprocess.DEVNULL) as run:
        return os.wait4(run.pid, 0)[2].ru_maxrss * 1024


def measure_tables(export, events, folder):
    slowest = "nvtx_gpu_proj_sum"
    others = [name for name in STATS_TABLES if name != slowest]
    others_time, expected = timed(lambda: nsys_stats(export, folder, others))
    slowest_time, projected = timed(lambda: nsys_stats(export, folder, [slowest]))
    stats = others_time + slowest_time
    first, summary = timed(lambda: read_report(CELLSIGHT, export, folder / "cache"))
    again = median_time(lambda: read_report(CELLSIGHT, export, folder / "cache"), 5)
    for name, rows in {**expected, **projected}.items():
        assert essentials(summary["tables"][name]) == rows, name
    disk = sum(file.stat().st_size for file in (folder / "cache").rglob("*") if file.is_file())
    return [
        show(f"tables, first sight: {first:.2f} s; nsys stats {stats:.1f} s", stats / first, 3),
        show(f"  leaving out its {slowest}: {others_time:.1f} s", others_time / first, 3),
        show(f"tables, after that: {again * 1e3:.0f} ms", stats / again, 50),
        show("bytes an event on disk", disk / events, at_most=40),
        show("bytes an event of memory", peak_bytes(export, folder / "cold") / events, at_most=100),
    ]


def sql_window(db, start, end):
    """For each lane and pixel: the count, bounds, busy time and longest event's name."""
    for table, (lane, name) in LANES.items():
        db.execute(
            f"SELECT {lane}, (start - :start) * {WIDTH} / (:end - :start) AS pixel, count(*),"
            f" sum(end - start), max(end - start), start, {name} FROM {table}"
            f" WHERE start >= :start AND start < :end GROUP BY {lane}, pixel",
            {"start": start, "end": end},
        ).fetchall()


def measure_timeline(server, export):
    """Through Jupyter, with all lanes. Returns the results, and the time for the whole report."""
    route = f"reports/{server.add_report(export)['id']}"
    length = server.get(f"{route}/summary")["end_ns"]
    windows = {"the whole report": (0, length), "a tenth": (length // 2, length * 6 // 10)}
    ours = {}
    with requests.Session() as session:
        session.headers.update(server.headers)

        def fetch(start, end):
            query = {"start_ns": start, "end_ns": end, "width": WIDTH}
            url = f"{server.url}cellsight/v1/{route}/timeline"
            session.get(url, params=query).raise_for_status()

        for label, window in windows.items():
            ours[label] = median_time(lambda window=window: fetch(*window), 41)

    results = []
    with contextlib.closing(sqlite3.connect(export)) as db:
        for table, (lane, name) in LANES.items():
            db.execute(f"CREATE INDEX by_start_{table} ON {table} (start, end, {lane}, {name})")
        for label, window in windows.items():
            sql = median_time(lambda window=window: sql_window(db, *window), 3)
            text = f"{WIDTH} pixels of {label}: {ours[label] * 1e3:.1f} ms; SQL {sql:.2f} s"
            results.append(show(text, sql / ours[label], 100 if window[0] == 0 else None))
    return results, ours["the whole report"]


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [1_000_000, 10_000_000]
    results, window_times = [], []
    with tempfile.TemporaryDirectory() as top, contextlib.closing(Server(top)) as server:
        server.start()
        for size in sizes:
            folder = server.root / str(size)
            folder.mkdir()
            export = folder / "export.sqlite"
            events = generate(export, size)
            print(f"{events:,} events, an export of {export.stat().st_size / 1e6:.0f} MB")
            results += measure_tables(export, events, folder)
            met, seconds = measure_timeline(server, export)
            results += met
            window_times.append(seconds)
    if len(sizes) > 1:
        growth = window_times[-1] / window_times[0]
        results.append(show("the window's cost, largest over smallest", growth, at_most=2))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
