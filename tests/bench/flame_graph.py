"""The flame graph of a ten-minute capture, against that of one minute and against its import."""

import random
import sys

from support.bench import running_server, show
from support.exports import PID
from support.stack_exports import JUPYTER, MS, StackExport, random_stacks

ROUND_MS = 10_000
IDLE_THREADS = 3
RUNS = 10


def write(path, minutes):
    """A sample each millisecond of a thread whose stack always changes, and of Jupyter's."""
    stacks = random.Random(0).choices(random_stacks(3000, 24), k=ROUND_MS)
    with StackExport(path) as export:
        for time, stack in enumerate(stacks):
            export.sample(time * MS, stack)
        for thread in range(1, 1 + IDLE_THREADS):
            export.python(0, ROUND_MS, JUPYTER[:1], runs=False, tid=PID + thread)
        export.last_end = ROUND_MS * MS
        export.repeat(minutes * 60_000 // ROUND_MS)
    return path


def cpu_seconds(daemon):
    times = daemon.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def cost(server, route, **query):
    """The daemon's CPU time for a request, and the reply's size."""
    daemon = server.daemon()
    before = cpu_seconds(daemon)
    for _ in range(RUNS):
        reply = server.jupyter("GET", f"cellsight/v1/{route}", params=query)
        assert reply.ok, reply.text
    return (cpu_seconds(daemon) - before) / RUNS, len(reply.content)


def measure(server, minutes):
    file = write(server.root / f"{minutes}.sqlite", minutes)
    before = cpu_seconds(server.daemon())
    route = f"reports/{server.add_report(file)['id']}"
    server.get(f"{route}/lanes")
    importing = cpu_seconds(server.daemon()) - before
    file_mb = file.stat().st_size / 1e6
    seconds, size = cost(server, f"{route}/stacks", width=640)
    print(f"  {minutes} min ({file_mb:.0f} MB): import {importing:.1f} s,", end=" ")
    print(f"tree {seconds * 1e3:.0f} ms and {size / 1e3:.0f} kB")
    return importing, seconds, size


def main():
    with running_server() as server:
        _, short, short_size = measure(server, 1)
        importing, long, long_size = measure(server, 10)
    return all(
        [
            show("The tree of ten minutes: times quicker than the import", importing / long, 20),
            show("Its CPU time, against one minute's", long / short, at_most=10),
            show("Its size, against one minute's", long_size / short_size, at_most=1.2),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
