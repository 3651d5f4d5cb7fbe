"""How often a comparison is wrong, and how often it finds a true change, on real captures.

Usage: ./dev bench verdicts
       python tests/bench/verdicts.py FOLDER [idle|busy]...

The second form keeps the captures in FOLDER and makes only those that are missing there, so that a
changed rule can be judged on the same ones. Each capture is of a cell of its own, so no verdict has
earlier captures to go on.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.bench import show
from support.jupyter import Server

PAIRS = 40
REPEATED_PAIRS = 10
SETUP = """
import os, time
import numpy as np
matrix = np.random.default_rng(0).random((400, 400))
block = os.urandom(1 << 20)
"""
# Each takes about a tenth of a second at the size 100.
CELLS = {
    "Python loop": "total = 0\nfor i in range({size} * 15_000):\n    total += i * i",
    "NumPy": "for _ in range({size}):\n    np.sort(matrix, axis=1).cumsum()",
    "sleep": "time.sleep({size} / 1000)",
    "file I/O": (
        "for _ in range({size}):\n"
        "    with open('block', 'wb') as file:\n"
        "        file.write(block)\n"
        "        os.fsync(file.fileno())"
    ),
}
# Other people's jobs come and go: each of these spins and rests for up to a third of a second.
NEIGHBOUR = """
import random, time
while True:
    until = time.monotonic() + random.random() / 3
    while time.monotonic() < until: pass
    time.sleep(random.random() / 6)
"""


@contextlib.contextmanager
def neighbours(count):
    """Yields a context in which so many other programs compete for the CPU."""
    started = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]

    def tell(number):
        for each in started:
            each.send_signal(number)

    @contextlib.contextmanager
    def competing():
        tell(signal.SIGCONT)
        yield
        tell(signal.SIGSTOP)

    try:
        yield competing
    finally:
        for each in started:
            each.kill()
            each.wait()


def series(machine):
    """By name: the size of each capture in turn, and its runs. Each is compared with the last."""
    plans = {"single": ([(100, 100, 300, 300)[i % 4] for i in range(2 * PAIRS + 1)], 1)}
    if machine == "idle":
        plans["repeated"] = ([(100, 130)[i % 2] for i in range(REPEATED_PAIRS + 1)], 10)
    return plans


def report_file(folder, machine, kind, plan, number):
    return folder / "root" / f"{machine}_{kind.split()[0]}_{plan}_{number}.nsys-rep"


def record(folder, machine):
    missing = [
        (report_file(folder, machine, kind, plan, number), code.format(size=size), runs)
        for kind, code in CELLS.items()
        for plan, (sizes, runs) in series(machine).items()
        for number, size in enumerate(sizes)
    ]
    missing = [each for each in missing if not each[0].exists()]
    if not missing:
        return
    with (
        contextlib.closing(Server(folder)) as server,
        neighbours(2 * os.cpu_count() if machine == "busy" else 0) as competing,
    ):
        kernel = server.start().start_kernel()
        for file, code, runs in missing:
            while not file.exists():
                if kernel.get()["state"] == "off" or kernel.run("len(block)").status != "ok":
                    kernel.enable()
                    kernel.run(
                        "\n".join([SETUP, *(each.format(size=9) for each in CELLS.values())])
                    )
                body = {"code": code, "repeat": runs, "name": file.stem, "cell_id": file.stem}
                route = f"kernels/{kernel.id}/profile"
                with competing():
                    reply = server.request("POST", route, json={**body, "wait": False})
                if reply.ok:  # Else nsys has crashed. Our own reading must not disturb the next.
                    server.request("GET", f"reports/{reply.json()['report']['id']}/summary")


def verdict(folder, base, new):
    command = [Path(sys.executable).parent / "cellsight", "compare", "--json", base, new]
    env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    return json.loads(subprocess.check_output(command, env=env))["verdict"]


def judge(folder, machine, kind, plan, apart=1):
    """The true verdict and ours, for each pair of captures that are so far `apart`."""
    sizes, _ = series(machine)[plan]
    files = [report_file(folder, machine, kind, plan, number) for number in range(len(sizes))]
    truths = [
        "unclear" if base == new else "faster" if new < base else "slower"
        for base, new in zip(sizes, sizes[apart:])
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(
            zip(truths, pool.map(lambda *pair: verdict(folder, *pair), files, files[apart:]))
        )


def show_share(label, hits, **target):
    return show(f"{label}: {sum(hits)} of {len(hits)}", sum(hits) / len(hits), **target)


def measure(folder, machine):
    record(folder, machine)
    for kind in CELLS:
        name, pairs = f"{machine}, {kind}", judge(folder, machine, kind, "single")
        false = [ours != truth for truth, ours in pairs if truth == "unclear"]
        found = [ours == truth for truth, ours in pairs if truth != "unclear"]
        yield show_share(f"{name}: unchanged, yet a verdict", false, at_most=0.05)
        yield show_share(f"{name}: 3x found", found, at_least=0.95)
        if "repeated" in series(machine):
            found = [ours == truth for truth, ours in judge(folder, machine, kind, "repeated")]
            yield show_share(f"{name}: 1.3x found with --repeat 10", found, at_least=0.8)
            pairs = judge(folder, machine, kind, "repeated", apart=2)
            false = [ours != truth for truth, ours in pairs]
            yield show_share(
                f"{name}: unchanged with --repeat 10, yet a verdict", false, at_most=0.05
            )


def main(kept=None, *machines):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(kept or temporary).resolve()
        met = [
            each for machine in machines or ("idle", "busy") for each in measure(folder, machine)
        ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
