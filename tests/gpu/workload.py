"""CUDA work that needs nothing but the driver: kernels in PTX, launched through ctypes."""

import ctypes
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
PTX = ".version 7.0\n.target sm_60\n.address_size 64\n" + "".join(
    ENTRY.replace("NAME", name) for name in NAMES
)


def why_no_gpu():
    """None if there is a GPU."""
    try:
        code = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        return "no NVIDIA driver is installed"
    return f"the driver finds no GPU (cuInit gave {code})" if code else None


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

    def _call(self, name, *arguments):
        code = getattr(self._cuda, name)(*arguments)
        if code != 0:
            raise RuntimeError(f"{name} failed with CUDA error {code}")
