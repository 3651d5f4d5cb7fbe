"""Waiting for the GPU, against a driver library that prints what it is asked to do."""

import subprocess
import sys

import pytest

# Three devices, of which only the second has a context.
DRIVER = r"""
#include <stdio.h>
#define HIGH (1L << 40) /* So that a handle cut to 32 bits shows. */
static int initialised;
static long current;
int cuInit(unsigned flags) { initialised = 1; return 0; }
int cuDeviceGetCount(int *count) { *count = 3; return initialised ? 0 : 3; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDevicePrimaryCtxGetState(int d, unsigned *flags, int *active) { *active = d == 1; return 0; }
int cuDevicePrimaryCtxRetain(long *c, int d) { *c = HIGH + d; return !printf("retain%d ", d); }
int cuDevicePrimaryCtxRelease_v2(int d) { return !printf("release%d ", d); }
int cuCtxGetCurrent(long *context) { *context = current; return 0; }
int cuCtxPushCurrent_v2(long context) { current = context; return 0; }
int cuCtxPopCurrent_v2(long *context) { *context = current; current = 0; return !printf("pop "); }
int cuCtxSynchronize(void) { return !printf("wait%ld ", current - HIGH); }
__attribute__((constructor)) static void load(void) { printf("load "); }
"""


@pytest.mark.parametrize(
    ("before", "calls"),
    [
        ("", ""),
        ("ctypes.CDLL('libcuda.so.1')", "load"),
        ("ctypes.CDLL('libcuda.so.1').cuInit(0)", "load retain1 wait1 pop release1"),
    ],
)
def test_only_contexts_that_exist_are_waited_for(tmp_path, before, calls):
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER, text=True, check=True)
    code = (
        f"import ctypes\nfrom cellsight.kernel import steps\n{before}\nassert steps.synchronize()"
    )
    env = {"LD_LIBRARY_PATH": str(tmp_path), "HOME": str(tmp_path)}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == calls
    )
