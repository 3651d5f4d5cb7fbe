"""nsys's agent sometimes crashes on a busy machine. That must not fail the tests of a kernel."""

import contextlib

import requests

from support.jupyter import Kernel
from support.waiting import wait_for

# A request can fail a moment before the daemon learns why.
NOTICE_SECONDS = 5


class ToolCrashError(Exception):
    """The one failure after which a test is run again: see `addopts` in pyproject.toml."""


def revive_kernels(server):
    """Restarts the kernels whose nsys has died, and says whether there were any."""

    def bereft():
        kernels = server.get("kernels")["kernels"]
        return [each for each in kernels if (each["error"] or {}).get("reason") == "tool_died"]

    with contextlib.suppress(AssertionError, requests.RequestException):
        for each in wait_for(bereft, NOTICE_SECONDS):
            kernel = Kernel(server, each["id"])
            kernel.restart()
            wait_for(lambda kernel=kernel: kernel.get()["state"] == "ready")
        return True
    return False
