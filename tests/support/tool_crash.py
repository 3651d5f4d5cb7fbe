"""nsys sometimes crashes on a busy machine. That must not fail the tests of a kernel, but a fault
of ours that ends nsys must. Only Linux's own log tells the two apart."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile

import requests

from support.jupyter import Kernel
from support.waiting import wait_for

# A request can fail a moment before the daemon learns why.
NOTICE_SECONDS = 5
RERUNS = "CELLSIGHT_TEST_RERUN"
# A rerun can meet a crash of its own.
RERUNS_MAX = 2
# A thread of nsys's met a fault of the processor. A process that is killed leaves no such line.
CRASH = re.compile(
    r"\] (traps: )?(nsys[\w-]*|\[?NSys[^[]*)\[\d+\]:? (segfault at|trap |general protection)"
    r"|segfault at .* in nsys\["
)


def crashes():
    """The log's lines about crashes of nsys. None are found where the log cannot be read."""
    with contextlib.suppress(OSError):
        log = subprocess.run(
            ["dmesg"], capture_output=True, text=True, errors="replace", check=False
        )
        return {line for line in log.stdout.splitlines() if CRASH.search(line)}
    return set()


def revive_kernels(server):
    """Restarts the kernels whose nsys has died. Then sets every shared kernel up again, since
    Jupyter has restarted one that nsys's Python sampler took with it."""

    def bereft():
        kernels = server.get("kernels")["kernels"]
        return [each for each in kernels if (each["error"] or {}).get("reason") == "tool_died"]

    with contextlib.suppress(AssertionError, requests.RequestException):
        for each in wait_for(bereft, NOTICE_SECONDS):
            kernel = Kernel(server, each["id"])
            kernel.restart()
            wait_for(lambda kernel=kernel: kernel.get()["state"] == "ready")
    with contextlib.suppress(AssertionError, requests.RequestException):
        for each in server.get("kernels")["kernels"]:
            if cells := server.preparations.get(each["id"]):
                Kernel(server, each["id"]).prepare(*cells)


def passes_alone(item, report):
    """Runs a test once more, with fixtures that its first run has not touched."""
    reruns = int(os.environ.get(RERUNS, 0))
    if reruns == RERUNS_MAX:
        return False
    signal.setitimer(signal.ITIMER_REAL, 0)  # The second run has a timeout of its own.
    config = item.config
    with tempfile.TemporaryDirectory(prefix="rerun-") as folder:
        command = [sys.executable, "-m", "pytest", "-c", config.inipath, "-oaddopts="]
        command += ["-pno:cacheprovider", f"--basetemp={folder}/runs"]
        command += [f"{item.path}::{item.nodeid.partition('::')[2]}"]
        env = {**os.environ, RERUNS: str(reruns + 1)}
        second = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    report.sections.append(("The second run", second.stdout + second.stderr))
    return second.returncode == 0
