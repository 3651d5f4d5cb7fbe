"""Waiting for the GPU's queued work, through the CUDA driver. It creates no CUDA context."""

from __future__ import annotations

import ctypes
import os
import threading
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue

from .client import CellsightError

# A thread of its own leaves the kernel's free for an interrupt. Reports leave out all that a thread
# of this name does, so our calls are never taken for the user's.
THREAD_NAME = "cellsight-wait"
NOT_INITIALIZED = 3


class CudaError(CellsightError):
    """GPU work that was queued has failed."""


def wait() -> None:
    """Return once every context that exists is idle."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return
    current = ctypes.c_void_p()
    if cuda.cuCtxGetCurrent(ctypes.byref(current)) == NOT_INITIALIZED:
        return
    outcome: Future[int] = Future()
    _orders().put((cuda, current, outcome))
    if code := outcome.result():
        name = ctypes.c_char_p()
        cuda.cuGetErrorName(code, ctypes.byref(name))
        raise CudaError(
            f"GPU work that was still queued failed with CUDA error {code} "
            f"({(name.value or b'unknown').decode()}).",
            "To find the call that caused it, restart the kernel with CUDA_LAUNCH_BLOCKING=1.",
        )


@cache
def _orders() -> SimpleQueue[tuple[ctypes.CDLL, ctypes.c_void_p, Future[int]]]:
    orders: SimpleQueue[tuple[ctypes.CDLL, ctypes.c_void_p, Future[int]]] = SimpleQueue()

    def serve() -> None:
        own = ctypes.c_ulong(threading.get_ident())
        ctypes.CDLL(None).pthread_setname_np(own, THREAD_NAME.encode())
        while True:
            cuda, current, outcome = orders.get()
            try:
                outcome.set_result(_wait_for_all(cuda, current))
            except Exception as error:
                outcome.set_exception(error)

    # A daemon thread, so that a GPU that hangs does not keep the kernel from ending.
    threading.Thread(target=serve, name=THREAD_NAME, daemon=True).start()
    return orders


def _wait_for_all(cuda: ctypes.CDLL, current: ctypes.c_void_p) -> int:
    """The first error of the caller's context and of the primary ones, or 0."""
    codes = [_wait_for(cuda, current)] if current else []
    count = ctypes.c_int()
    if cuda.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return next(filter(None, codes), 0)
    for ordinal in range(count.value):
        device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
        context = ctypes.c_void_p()
        cuda.cuDeviceGet(ctypes.byref(device), ordinal)
        cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        if active and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0:
            codes.append(_wait_for(cuda, context))
            cuda.cuDevicePrimaryCtxRelease_v2(device)
    return next(filter(None, codes), 0)


def _wait_for(cuda: ctypes.CDLL, context: ctypes.c_void_p) -> int:
    if cuda.cuCtxPushCurrent_v2(context) != 0:  # Destroyed meanwhile, and its work with it.
        return 0
    code: int = cuda.cuCtxSynchronize()
    cuda.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))
    return code
