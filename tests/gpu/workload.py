"""CUDA work that needs nothing but the driver: kernels in PTX, launched through ctypes.

As a program it prints how many MiB of the GPU's memory are free, or fails with the reason.
"""

import ctypes
import sys
import threading

NAMES = ("before", "first", "second", "threaded", "after")

# Each thread counts up to `rounds` in memory, so that `rounds` sets how long a launch takes.
ENTRY = """
.visible .entry NAME(.param .u64 counter, .param .u32 rounds)
{
    .reg .pred %more;
    .reg .u32 %done, %rounds;
    .reg .u64 %counter;
    ld.param.u64 %counter, [counter];
    ld.param.u32 %rounds, [rounds];
    mov.u32 %done, 0;
again:
    add.u32 %done, %done, 1;
    st.volatile.global.u32 [%counter], %done;
    setp.lt.u32 %more, %done, %rounds;
    @%more bra again;
    ret;
}
"""
# `spin` takes `rounds` microseconds on any GPU, and `fail` ends in a CUDA error.
OTHER_ENTRIES = """
.visible .entry spin(.param .u64 counter, .param .u32 rounds)
{
    .reg .pred %more;
    .reg .u32 %rounds;
    .reg .u64 %now, %end;
    ld.param.u32 %rounds, [rounds];
    mov.u64 %now, %globaltimer;
    mad.wide.u32 %end, %rounds, 1000, %now;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %more, %now, %end;
    @%more bra again;
    ret;
}
.visible .entry fail(.param .u64 counter, .param .u32 rounds)
{
    trap;
}
"""
PTX = (
    ".version 7.0\n.target sm_60\n.address_size 64\n"
    + "".join(ENTRY.replace("NAME", name) for name in NAMES)
    + OTHER_ENTRIES
)


class Gpu:
    def __init__(self):
        self._cuda = ctypes.CDLL("libcuda.so.1")
        self._context, self._module = ctypes.c_void_p(), ctypes.c_void_p()
        self._counter = ctypes.c_uint64()
        device = ctypes.c_int()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", ctypes.byref(device), 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(self._context), device)
        self._call("cuCtxSetCurrent", self._context)
        self._call("cuModuleLoadData", ctypes.byref(self._module), PTX.encode())
        self._call("cuMemAlloc_v2", ctypes.byref(self._counter), ctypes.c_size_t(4))

    def launch(self, name, rounds=1000):
        """Queue one kernel, and do not wait for it."""
        self._call("cuCtxSetCurrent", self._context)
        function = ctypes.c_void_p()
        self._call("cuModuleGetFunction", ctypes.byref(function), self._module, name.encode())
        count = ctypes.c_uint32(rounds)
        params = (ctypes.c_void_p * 2)(ctypes.addressof(self._counter), ctypes.addressof(count))
        grid, block = (1, 1, 1), (32, 1, 1)
        self._call("cuLaunchKernel", function, *grid, *block, 0, None, params, None)

    def launch_from_thread(self, name):
        thread = threading.Thread(target=self.launch, args=(name,))
        thread.start()
        thread.join()

    def spin(self, seconds):
        self.launch("spin", int(seconds * 1e6))

    def synchronize(self):
        self._call("cuCtxSynchronize")

    def stop_profiler(self):
        self._call("cuProfilerStop")

    def free_mib(self):
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self._call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return free.value >> 20

    def _call(self, name, *arguments):
        code = getattr(self._cuda, name)(*arguments)
        if code != 0:
            raise RuntimeError(f"{name} failed with CUDA error {code}")


if __name__ == "__main__":
    try:
        print(Gpu().free_mib())
    except OSError:
        sys.exit("no NVIDIA driver is installed")
    except RuntimeError as error:
        sys.exit(f"the driver gives no GPU: {error}")
