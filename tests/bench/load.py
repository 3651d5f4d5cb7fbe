"""The daemon under load, and the list of reports as it grows.

Usage: ./dev bench load   (CELLSIGHT_LOAD_CAPTURES changes the 300 captures)
"""

import contextlib
import json
import os
import sqlite3
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import websocket

from support.bench import median_time, running_server, show, timed
from support.captures import ranges_code
from support.exports import generate
from support.faults import counts_in

CAPTURES = int(os.environ.get("CELLSIGHT_LOAD_CAPTURES", 300))
KERNELS = 4
CLIENTS = 50
EVENTS = 10_000_000
SAMPLE_S = 0.25


def measure_listing():
    with running_server() as server:
        generate(server.root / "listed.sqlite", events=100)
        server.add_report(server.root / "listed.sqlite")
        times = []
        with contextlib.closing(sqlite3.connect(server.data / "cellsight/cellsight.db")) as db:
            columns = "tool, file, name, created, state, origin"
            for total in (1000, 10_000):
                [(present,)] = db.execute("SELECT count(*) FROM reports")
                db.executemany(
                    f"INSERT INTO reports (id, {columns}) SELECT ?, {columns} FROM reports LIMIT 1",
                    [(f"copy-{number}",) for number in range(present, total)],
                )
                db.commit()
                assert len(server.get("reports")["reports"]) == 100
                times.append(
                    median_time(lambda: server.jupyter("GET", "cellsight/v1/reports"), 200)
                )
    label = (
        f"a page of 10,000 reports ({times[1] * 1e3:.1f} ms) / of 1,000 ({times[0] * 1e3:.1f} ms)"
    )
    return show(label, times[1] / times[0], at_most=2)


def capture_many(kernel, refusals):
    """{report id: the ranges that it should hold}. A kernel that refuses one is restarted."""
    expected = {}
    while (count := len(expected) + 1) <= CAPTURES // KERNELS:
        body = {"code": ranges_code(kernel.id, count), "wait": False}
        reply = kernel.server.request("POST", f"kernels/{kernel.id}/profile", json=body)
        if reply.ok:
            expected[reply.json()["report"]["id"]] = {kernel.id: count}
        else:
            refusals.append(reply.text)
            print(f"  capture {count} of a kernel was refused: {reply.text}", flush=True)
            assert len(refusals) <= KERNELS
            kernel.restart()
    return expected


def listen(socket):
    """The reports that one client hears are ready."""
    ready = set()
    with contextlib.suppress(websocket.WebSocketException, OSError):
        while text := socket.recv():
            report = json.loads(text).get("report", {})
            if report.get("state") == "ready":
                ready.add(report["id"])
    return ready


def watch(server, done):
    """Samples of the latency of `status`, and of the daemon's memory and descriptors."""
    daemon = server.daemon()
    samples = []
    while not done():
        took, reply = timed(lambda: server.jupyter("GET", "cellsight/v1/status"))
        assert reply.json()["pid"] == daemon.pid
        samples.append((took, daemon.memory_info().rss / 1e6, daemon.num_fds()))
        time.sleep(SAMPLE_S)
    return list(zip(*samples))


def show_levelling(name, values):
    quarter = len(values) // 4
    early, late = (statistics.median(values[n * quarter : (n + 1) * quarter]) for n in (1, 3))
    label = f"{name}, last quarter ({late:.1f}) / second quarter ({early:.1f})"
    return show(label, late / early, at_most=1.1)


def measure_load():
    with running_server() as server, ThreadPoolExecutor(CLIENTS + KERNELS + 1) as pool:
        generate(server.root / "large.sqlite", events=EVENTS)
        kernels = [server.start_kernel() for _ in range(KERNELS)]
        for kernel in kernels:
            kernel.enable()
        sockets = [server.connect("cellsight/v1/events", timeout=None) for _ in range(CLIENTS)]
        listeners = [pool.submit(listen, socket) for socket in sockets]
        rested = threading.Event()
        threading.Timer(10, rested.set).start()
        idle = statistics.median(watch(server, rested.is_set)[0])

        refusals = []
        try:
            runs = [pool.submit(capture_many, kernel, refusals) for kernel in kernels]
            large = pool.submit(server.add_report, server.root / "large.sqlite")
            latencies, memory, descriptors = watch(server, lambda: all(r.done() for r in runs))
            expected = {key: value for run in runs for key, value in run.result().items()}
            lost = sum(counts_in(server, key) != value for key, value in expected.items())
            assert large.result()["index_state"] == "ready"
        finally:
            for socket in sockets:
                socket.abort()
        unheard = max(len(expected.keys() - listener.result()) for listener in listeners)
    loaded = statistics.median(latencies)
    label = f"status under load ({loaded * 1e3:.1f} ms) / idle ({idle * 1e3:.1f} ms)"
    return [
        show(f"reports lost or wrong, of {len(expected)}", lost, at_most=0),
        show("captures refused", len(refusals), at_most=0),
        show(f"reports that any of {CLIENTS} clients missed", unheard, at_most=0),
        show(label, loaded / idle, at_most=5),
        show_levelling("resident MB", memory),
        show_levelling("descriptors", descriptors),
    ]


if __name__ == "__main__":
    sys.exit(not all([measure_listing(), *measure_load()]))
