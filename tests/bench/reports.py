"""Tables, timeline, disk and memory on generated exports, each beside its baseline and target.

Run alone, it takes other sizes than 1 and 10 million events as its arguments.
"""

import contextlib
import functools
import sqlite3
import sys

from support.bench import median_time, running_server, show, timed
from support.exports import KERNEL, MEMCPY, RUNTIME
from support.report_costs import (
    CELLSIGHT,
    WIDTH,
    large_export,
    open_report,
    peak_bytes,
    time_window,
)
from support.tables import PLAIN_TABLES, essentials, nsys_stats, read_report

# Below this, the program's own size counts for too much.
MEMORY_TARGET_FROM = 10_000_000
# Each table's columns for a lane and for a name.
LANES = {
    KERNEL: ("deviceId, streamId", "demangledName"),
    MEMCPY: ("deviceId, streamId", "copyKind"),
    RUNTIME: ("globalTid", "nameId"),
    "OSRT_API": ("globalTid", "nameId"),
    "NVTX_EVENTS": ("globalTid", "text"),
}


def measure_tables(export, size, folder):
    peak = peak_bytes(export, folder / "cold")  # Also brings the export into memory for both.
    stats, expected = timed(lambda: nsys_stats(export, folder, PLAIN_TABLES))
    first, summary = timed(lambda: read_report(CELLSIGHT, export, folder / "cache"))
    again = median_time(lambda: read_report(CELLSIGHT, export, folder / "cache"), 5)
    for name, rows in expected.items():
        assert essentials(summary["tables"][name]) == rows, name
    events = summary["event_count"]
    print(f"{events:,} events, an export of {export.stat().st_size / 1e6:.0f} MB")
    disk = sum(file.stat().st_size for file in (folder / "cache").rglob("*") if file.is_file())
    memory_target = 40 if size >= MEMORY_TARGET_FROM else None
    return [
        show(f"tables, first sight: {first:.2f} s; nsys stats {stats:.1f} s", stats / first, 5),
        show(f"summary and tables, after that: {again * 1e3:.0f} ms", stats / again),
        show("bytes an event on disk", disk / events, at_most=18),
        show("bytes an event of memory", peak / events, at_most=memory_target),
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


def time_sql(export, windows, folder):
    """On a copy of the columns that it needs, with covering indexes."""
    with contextlib.closing(sqlite3.connect(folder / "indexed.sqlite")) as db:
        db.execute("ATTACH ? AS export", [str(export)])
        for table, (lane, name) in LANES.items():
            columns = f"start, end, {lane}, {name}"
            db.execute(f"CREATE TABLE main.{table} AS SELECT {columns} FROM export.{table}")
            db.execute(f"CREATE INDEX main.by_start_{table} ON {table} ({columns})")
        return {
            label: median_time(functools.partial(sql_window, db, *window), 3)
            for label, window in windows.items()
        }


def measure_timeline(server, export, folder):
    """With all lanes. The target is for the daemon's work on the whole report. The rest shows what
    Jupyter adds, and that SQL catches up as a window narrows. Returns the results and that time.
    """
    route, summary = open_report(server, export)
    length = summary["end_ns"]
    windows = {"all": (0, length), "a tenth": (length // 2, length * 6 // 10)}
    ours = {}
    for label, window in windows.items():
        ours[label, "daemon"], ours[label, "through Jupyter"] = time_window(server, route, *window)

    sql = time_sql(export, windows, folder)
    results = []
    for (label, client), seconds in ours.items():
        text = (
            f"{WIDTH} pixels of {label}, {client}: {seconds * 1e3:.1f} ms; SQL {sql[label]:.2f} s"
        )
        target = 100 if (label, client) == ("all", "daemon") else None
        results.append(show(text, sql[label] / seconds, target))
    return results, ours["all", "daemon"]


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [1_000_000, 10_000_000]
    results, window_times = [], []
    with running_server() as server:
        for size in sizes:
            folder = server.root / str(size)
            folder.mkdir()
            export = large_export(size, folder)
            results += measure_tables(export, size, folder)
            met, seconds = measure_timeline(server, export, folder)
            results += met
            window_times.append(seconds)
    if len(sizes) > 1:
        growth = window_times[-1] / window_times[0]
        results.append(show("the window's cost, largest over smallest", growth, at_most=2))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
