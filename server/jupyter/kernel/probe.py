"""Times a fixed loop as a cell ends, so that a verdict can tell a slower core from slower code."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from pathlib import Path

# The loop takes about 0.3 ms in all, so it follows only work that is a hundred times as long.
WORK_NS_MIN = 30_000_000
TRIES = 3
TURNS = 2000

_thread = threading.local()


def skip() -> None:
    """The work that this thread has done so far needs no probe."""
    _thread.worked_ns = time.thread_time_ns()


def take(path: Path) -> None:
    """Adds a line to the file, if this thread has computed for long."""
    if time.thread_time_ns() - getattr(_thread, "worked_ns", 0) >= WORK_NS_MIN:
        times = sorted(_time_loop() for _ in range(TRIES))
        with suppress(OSError), path.open("a") as file:
            file.write(f"{times[TRIES // 2]}\n")
    skip()


def _time_loop() -> int:
    """In the thread's own time, which leaves out any wait for a core or for the GIL."""
    started, total = time.thread_time_ns(), 0
    for turn in range(TURNS):
        total += turn * turn
    return time.thread_time_ns() - started
