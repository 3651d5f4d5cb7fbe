"""Tables, timeline, disk and memory on generated exports, each beside its baseline and target.

Run alone, it takes other sizes than 1 and 10 million events as its arguments.
"""

import contextlib
import functools
import os
import sqlite3
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from support.bench import median_time, running_server, show, timed
from support.exports import KERNEL, MEMCPY, MEMSET, RUNTIME, generate
from support.tables import STATS_TABLES, essentials, nsys_stats, read_report

CELLSIGHT = Path(sys.executable).parent / "cellsight"
WIDTH = 1500
REQUESTS = 100
# Each table's columns for a lane and for a name.
LANES = {
    KERNEL: ("deviceId, streamId", "demangledName"),
    MEMCPY: ("deviceId, streamId", "copyKind"),
    MEMSET: ("deviceId, streamId", "memKind"),
    RUNTIME: ("globalTid", "nameId"),
    "OSRT_API": ("globalTid", "nameId"),
    "NVTX_EVENTS": ("globalTid", "text"),
}


def peak_bytes(export, cache):
    """The largest resident size of the command and of the child that imports."""
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    # A child's figure is never below its parent's size, so the parent is a bare interpreter.
    watch = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", watch, CELLSIGHT, "report", export]
    return int(subprocess.check_output(command, env=env)) * 1024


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


def time_get(server, route):
    """The daemon's CPU time for one request, and the time that a client waits for it."""
    daemon = psutil.Process(server.get("status")["pid"])
    with contextlib.closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:

        def get():
            connection.request("GET", f"/cellsight/v1/{route}", headers=server.headers)
            response = connection.getresponse()
            body = response.read()
            assert response.status == 200, body

        get()
        before = sum(daemon.cpu_times()[:2])
        waited = median_time(get, REQUESTS)
        return (sum(daemon.cpu_times()[:2]) - before) / REQUESTS, waited


def measure_timeline(server, export):
    """With all lanes. The target is for the daemon's work on the whole report. The rest shows what
    Jupyter adds, and that SQL catches up as a window narrows. Returns the results and that time.
    """
    route = f"reports/{server.add_report(export)['id']}"
    length = server.get(f"{route}/summary")["end_ns"]
    windows = {"all": (0, length), "a tenth": (length // 2, length * 6 // 10)}
    ours = {}
    for label, (start, end) in windows.items():
        times = time_get(server, f"{route}/timeline?start_ns={start}&end_ns={end}&width={WIDTH}")
        ours[label, "daemon"], ours[label, "through Jupyter"] = times

    with contextlib.closing(sqlite3.connect(export)) as db:
        for table, (lane, name) in LANES.items():
            db.execute(f"CREATE INDEX by_start_{table} ON {table} (start, end, {lane}, {name})")
        sql = {
            label: median_time(functools.partial(sql_window, db, *window), 3)
            for label, window in windows.items()
        }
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
