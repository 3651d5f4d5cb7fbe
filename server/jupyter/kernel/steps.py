"""The steps of a capture that must happen inside the kernel, for the daemon and the magics.

Each returns True, which is how the daemon knows that it ran.
"""

from __future__ import annotations

import os
from typing import Any

# ncu profiles only inside the first of these ranges; the second tells one capture from another.
# They are start/end ranges, since push/pop ranges cover only the thread that opened them.
DOMAIN = "cellsight"
COLLECTING = "collecting"

_open_ranges: list[Any] = []


def synchronize() -> bool:
    """Wait for the GPU's queued work. Creates no CUDA context."""
    import ctypes

    try:
        cuda = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return True
    count = ctypes.c_int()
    if cuda.cuDeviceGetCount(ctypes.byref(count)) != 0:  # Loaded, but never initialised.
        return True
    context = ctypes.c_void_p()
    cuda.cuCtxGetCurrent(ctypes.byref(context))
    if context:
        cuda.cuCtxSynchronize()
    for ordinal in range(count.value):
        device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
        cuda.cuDeviceGet(ctypes.byref(device), ordinal)
        cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        if active and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0:
            cuda.cuCtxPushCurrent_v2(context)
            cuda.cuCtxSynchronize()
            cuda.cuCtxPopCurrent_v2(ctypes.byref(context))
            cuda.cuDevicePrimaryCtxRelease_v2(device)
    return True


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
