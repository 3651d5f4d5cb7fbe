"""Reports to read, the command line that reads them, and an nsys whose exports go wrong."""

import json
import os
import shlex
import subprocess

import pytest

from support.exports import Export

MS = 10**6
HOSTILE = "=<img src=x onerror=alert(1)> $x$"
KERNEL = "void blas::gemm<float>(float *)"


def ncu_sample(ncu, name):
    """One of the reports, each of one launch, that Nsight Compute comes with."""
    patterns = ("extras/samples/*", "../nsight-compute*/extras/samples/*")
    for pattern in patterns:
        for file in ncu.resolve().parent.glob(f"{pattern}/{name}.ncu-rep"):
            return file.resolve()
    return pytest.skip("this Nsight Compute has no sample reports")


def write_steps(path, kernel_ms=4, steps=10):
    """An export whose steps each load for 6 ms, in a range with a hostile name, then compute."""
    with Export(path) as export:
        for step in range(steps):
            start = step * (6 + kernel_ms) * MS
            loaded = start + 6 * MS
            export.range(HOSTILE, start, loaded - 2000)
            export.kernel(KERNEL, loaded, loaded + kernel_ms * MS, launch=(loaded - 1000, loaded))
    return path


def nsys_with_export(folder, real_nsys, script):
    """An nsys that runs a shell script before each export. Returns its path."""
    folder.mkdir(exist_ok=True)
    program = folder / "nsys"
    real = shlex.quote(str(real_nsys))
    program.write_text(f'#!/bin/sh\nif [ "$1" = export ]; then\n{script}\nfi\nexec {real} "$@"\n')
    program.chmod(0o755)
    return program


class Terminal:
    """Runs `cellsight` with a cache of its own."""

    def __init__(self, cellsight, folder):
        self.cellsight = cellsight
        self.cache = folder / "cellsight" / "indexes"
        self.env = {**os.environ, "XDG_CACHE_HOME": str(folder)}

    def start(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen([self.cellsight, *args], env=self.env, **pipes)

    def run(self, *args, status=0):
        """What it prints: standard output, then standard error."""
        process = self.start(*args)
        out, err = process.communicate(timeout=180)
        assert process.returncode == status, out + err
        return out, err

    def json(self, *args, status=0):
        return json.loads(self.run(*args, "--json", status=status)[0])

    def stored(self):
        """The indexes and scratch folders in the cache."""
        return sorted(path for path in self.cache.glob("*") if path.name != "locks")
