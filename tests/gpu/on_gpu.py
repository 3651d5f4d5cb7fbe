"""Kernels on a GPU that others may be using: no setting of it changes, and none runs short."""

import contextlib
import importlib.util
import subprocess
import sys

import pytest
import workload

# Room for a CUDA context, a framework's libraries and the tool's buffers.
OVERHEAD_MIB = 2048
# By default ncu locks the clocks, and holds the Tensor Cores' boost steady.
HANDS_OFF = ("--clock-control=none", "--pipeline-boost-state=dynamic")

# A launch outside any capture, and long enough to be still running if nothing waited for it.
SET_UP = f"""
import runpy, time
gpu = runpy.run_path({workload.__file__!r})["Gpu"]()
gpu.launch("before", 10_000_000)
"""


def need_gpu(memory_mib=0):
    """Skips the test unless there is a GPU with that much to spare, now."""
    done = subprocess.run([sys.executable, workload.__file__], capture_output=True, text=True)
    if done.returncode != 0:
        pytest.skip(done.stderr.strip())
    needed_mib = memory_mib + OVERHEAD_MIB
    if int(done.stdout) < needed_mib:
        pytest.skip(f"it needs {needed_mib} MiB on the GPU, and {int(done.stdout)} are free")


def need_package(name):
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"{name} is not installed")


def ncu_command(server):
    """ncu, with the flags that keep it from changing the GPU's settings."""
    ncu = server.get("status")["tools"]["ncu"]["path"]
    known = subprocess.check_output([ncu, "--help"], text=True)
    return [ncu, *(flag for flag in HANDS_OFF if flag.partition("=")[0] in known)]


def enable_ncu(kernel, *flags, expect=200):
    """The only way in which these tests may enable ncu."""
    need_package("nvtx")
    return kernel.enable("ncu", args=[*ncu_command(kernel.server)[1:], *flags], expect=expect)


def run_ok(kernel, code):
    result = kernel.run(code)
    assert result.status == "ok", result.text
    return result.text


@contextlib.contextmanager
def gpu_kernel(server, tool, set_up, *ncu_flags, memory_mib=0):
    """A kernel under the tool, which has run `set_up`."""
    need_gpu(memory_mib)
    kernel = server.start_kernel()
    try:
        if tool == "ncu":
            enable_ncu(kernel, *ncu_flags)
        else:
            kernel.enable(tool)
        run_ok(kernel, set_up)
        yield kernel
    finally:
        kernel.shutdown()


def rows(server, report, table):
    return server.get(f"reports/{report['id']}/tables/{table}")["rows"]


def summary(server, report):
    return server.get(f"reports/{report['id']}/summary")


def launched(server, report):
    """The names of the GPU kernels in a report, one for each launch."""
    found = rows(server, report, "launches" if report["tool"] == "ncu" else "cuda_gpu_kern_sum")
    return sorted(
        row["name"].partition("(")[0] for row in found for _ in range(row.get("count", 1))
    )


def newest_report(server):
    return server.get("reports", limit=1)["reports"][0]


def umask_of(kernel):
    return run_ok(kernel, "import os; mask = os.umask(0); os.umask(mask); oct(mask)")
