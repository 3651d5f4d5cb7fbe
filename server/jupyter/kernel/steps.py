"""The steps of a capture that must happen inside the kernel, for the daemon and the magics.

Those that the daemon calls return True, which is how it knows that they ran.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import probe
from .client import CellsightError

# ncu profiles only inside the first of these ranges; the second tells one capture from another.
# They are start/end ranges, since push/pop ranges cover only the thread that opened them.
DOMAIN = "cellsight"
COLLECTING = "collecting"

_open_ranges: list[Any] = []

INTERRUPTED = (
    "The wait for the GPU was interrupted, so the report lacks work that was still queued."
)


def is_capturing() -> bool:
    """Whether a capture collects now, whoever started it."""
    return _capture_file().is_file()


def end_run() -> None:
    """What ends each cell of a capture, and each run of a repeated one."""
    if is_capturing():
        probe.take(_capture_file().with_name("probes"))  # Session.probe_file of the daemon.
    wait_for_gpu()


def wait_for_gpu() -> None:
    """Wait for the GPU's queued work. A failure or an interrupt is noted for the report, too."""
    from . import gpu

    try:
        gpu.wait()
    except (CellsightError, KeyboardInterrupt) as error:
        with suppress(OSError), _capture_file().open("r+") as file:
            file.write(f"{str(error) or INTERRUPTED}\n")
            file.truncate()
        raise


def synchronize() -> bool:
    """Like wait_for_gpu, but it raises nothing, and does not begin again what was given up."""
    with suppress(OSError):
        if _capture_file().stat().st_size:
            return True
    with suppress(CellsightError, KeyboardInterrupt):
        wait_for_gpu()
    return True


def _capture_file() -> Path:
    """Session.capture_file of the daemon."""
    return Path(os.environ.get("CELLSIGHT_CAPTURE_FILE") or os.devnull)


def open_range(report_id: str) -> bool:
    """Have ncu profile the GPU kernels that any thread launches from now on."""
    import nvtx

    close_range()
    for name in (report_id, COLLECTING):
        _open_ranges.append(nvtx.start_range(message=name, domain=DOMAIN))
    return True


def close_range() -> bool:
    """End what open_range began, if anything."""
    while _open_ranges:
        import nvtx

        nvtx.end_range(_open_ranges.pop())
    return True
