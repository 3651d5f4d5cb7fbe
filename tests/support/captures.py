"""Cells to capture, and the real nsys as the judge of what a report holds."""

import csv
import io
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil


def ranges_code(name, count):
    return f"import nvtx\nfor _ in range({count}):\n    with nvtx.annotate({name!r}):\n        pass"


def nvtx_counts(file):
    """{range: instances}, as `nsys stats` counts them."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["nsys", "stats", "-q", "-r", "nvtx_sum", "-f", "csv"]
        command += ["--sqlite", f"{folder}/export.sqlite", file]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = csv.DictReader(io.StringIO(text.strip()))
    return {row["Range"].removeprefix(":"): int(row["Instances"]) for row in rows}


def tool_processes(kernel):
    """The live processes that this kernel's launches have made: nsys's, and the kernel's."""
    found = []
    for process in kernel.server.processes():
        try:
            env = process.environ()
        except psutil.Error:
            continue
        if env.get("CELLSIGHT_KERNEL_ID") == kernel.id and "CELLSIGHT_LAUNCH" in env:
            found.append(process)
    return found


def wrap_nsys(folder, pattern, action):
    """An installation whose nsys is the real one, except that it first runs the shell command
    `action` when its arguments match the glob `pattern`: a way to bring about a fault."""
    program = folder / "bin" / "nsys"
    program.parent.mkdir(exist_ok=True)
    real = Path(shutil.which("nsys")).resolve()
    pattern = pattern.replace(" ", "\\ ")
    program.write_text(f'#!/bin/sh\ncase "$*" in {pattern}) {action} ;; esac\nexec {real} "$@"\n')
    program.chmod(0o755)
    return folder


# Stand-ins for nsys's loss of its agent: which command fails, and what it does. A launch can leave
# the process that it made for the kernel, which then waits for ever.
LOSSES = {
    "launch": ("launch --session-new=cellsight*", "setsid sleep 600 & sleep 0.3; echo End of file"),
    "unknown": ("launch --session-new=cellsight*", "echo Words that nobody has met"),
    "start": ("start --session*", "echo Connection to Agent lost. This is most likely a bug."),
}


def losing_nsys(folder, command, count):
    """An installation whose first `count` of nsys's `launch` or `start` lose their agent. The file
    `tries` in it has a byte for each try."""
    pattern, loss = LOSSES[command]
    tries = folder / "tries"
    action = f"echo >>{tries}; if [ $(wc -c <{tries}) -le {count} ]; then {loss} >&2; exit 1; fi"
    return wrap_nsys(folder, pattern, action)
