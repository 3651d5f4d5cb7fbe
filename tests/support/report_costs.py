"""What the benchmarks of large reports share."""

import contextlib
import os
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from support.bench import median_time
from support.power_iteration import generate

CELLSIGHT = Path(sys.executable).parent / "cellsight"
WIDTH = 1500
REQUESTS = 200


def large_export(size, folder):
    """An export of about `size` events in `folder`. It is made once and kept, if the variable
    CELLSIGHT_BENCH_EXPORTS names a folder for that."""
    kept = Path(os.environ.get("CELLSIGHT_BENCH_EXPORTS", folder))
    name = f"power-iteration-{size}.sqlite"
    if not (kept / name).exists():
        kept.mkdir(parents=True, exist_ok=True)
        generate(kept / f"{name}.part", size)
        (kept / f"{name}.part").rename(kept / name)
    if not (folder / name).exists():
        (folder / name).symlink_to((kept / name).resolve())
    return folder / name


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


def open_report(server, export):
    """Its route and its summary."""
    route = f"reports/{server.add_report(export)['id']}"
    return route, server.get(f"{route}/summary")


def time_window(server, route, start, end):
    """The daemon's CPU time for a window of all lanes, and the time that a client waits for it.
    Each request is moved a little, as in a pan, so that none finds the last one's data at hand."""
    daemon = psutil.Process(server.get("status")["pid"])
    shifts = iter(range(REQUESTS + 1))
    with contextlib.closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:

        def get():
            shift = next(shifts) * (end - start) // (WIDTH * REQUESTS)
            query = f"start_ns={start + shift}&end_ns={end + shift}&width={WIDTH}"
            path = f"/cellsight/v1/{route}/timeline?{query}"
            connection.request("GET", path, headers=server.headers)
            response = connection.getresponse()
            body = response.read()
            assert response.status == 200, body

        get()
        before = sum(daemon.cpu_times()[:2])
        waited = median_time(get, REQUESTS)
        return (sum(daemon.cpu_times()[:2]) - before) / REQUESTS, waited
