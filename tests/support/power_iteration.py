"""Exports of any size with the variety of a real run of power iteration in CuPy.

The model is a public report of 13,408 events: 55% are CUDA calls of 9 names, 28% kernels of 10,
11% OS calls of 8, and 6% NVTX ranges of some 220. Beside them it has 430 context switches and 893
samples of the CPU with 8 frames each. One such run is made with random times, and then repeated.
"""

import random

from support.exports import DEVICE_TO_HOST, PAGEABLE, PID, Export

STEPS = 89
# Each with its usual time and grid.
KERNELS = {
    "void gemv_kernel<int, double, 128, 16, 4, 4, false>(GemvParams<double const>)": (2e6, 2500),
    "void reduce_kernel<Policy<double, unsigned int>, double*, Sum>(double*, int)": (5e3, 40),
    "void reduce_tile_kernel<Policy<double, unsigned int>, Sum>(double*, int)": (3e3, 1),
    "void dot_kernel<double, 128, 0, DotParams<double const>>(DotParams<double>)": (4e3, 160),
    **{f"array_{name}__float64": (2e3, 157) for name in ("mul", "div", "sub", "abs", "sqrt", "cp")},
}
# The columns that real rows fill, as their width decides what a scan costs.
KERNEL_COLUMNS = {
    **dict.fromkeys(("launchType", "cacheConfig", "localMemoryPerThread"), 0),
    "localMemoryTotal": 127_401_984,
    "sharedMemoryExecuted": 16_384,
    "sharedMemoryLimitConfig": 0,
}


class Run:
    def __init__(self, export):
        self.export = export
        self.rng = random.Random(0)
        self.now = 1_000
        self.gpu_free = 0
        self.launches = 0

    def lasting(self, usual_ns):
        return 1 + int(usual_ns * self.rng.lognormvariate(0, 0.5))

    def spend(self, usual_ns):
        """The times of the thread's next call, after a little Python."""
        start = self.now + self.lasting(8_000)
        self.now = start + self.lasting(usual_ns)
        return start, self.now

    def launch(self, name):
        usual_ns, grid = KERNELS[name]
        if self.rng.random() < 0.7:
            self.export.call("cudaStreamGetCaptureInfo_v2_v11030", *self.spend(350))
        if self.rng.random() < 0.14:
            self.export.call("cudaStreamIsCapturing_v10000", *self.spend(1_000))
        call = self.spend(6_000)
        start = max(self.gpu_free, call[1]) + self.lasting(1_200)
        self.gpu_free = start + self.lasting(usual_ns)
        self.launches += 1
        api = "cuLaunchKernel" if name.startswith("array") else "cudaLaunchKernel_v7000"
        columns = {"gridX": grid, "gridId": self.launches, **KERNEL_COLUMNS}
        self.export.kernel(name, start, self.gpu_free, api, launch=call, **columns)
        if self.rng.random() < 0.12:
            self.export.call("cudaEventRecord_v3020", *self.spend(1_900))

    def compute(self):
        first, *others = KERNELS
        for _ in range(6):
            start = self.now = self.now + 500
            for name in first, *self.rng.choices(others, k=self.rng.choice([5, 6, 6, 6, 6, 7])):
                self.launch(name)
            self.export.range("gemv", start, self.now + 200)

    def save(self):
        start = max(self.gpu_free, self.now) + self.lasting(20_000)
        self.gpu_free = start + self.lasting(4_000)
        call = (self.now + 900, self.gpu_free + 2_000)
        self.export.copy(start, self.gpu_free, 160_000, DEVICE_TO_HOST, PAGEABLE, launch=call)
        self.now = call[1]
        self.export.call("cudaStreamSynchronize_v3020", *self.spend(3_500))
        calls = {"stat64": 2_400, "open64": 40_000, "fstat64": 2_000, "close": 26_000}
        for name, usual_ns in *calls.items(), *[("write", 9_000)] * 12:
            self.export.os_call(name, *self.spend(usual_ns))

    def step(self, number):
        start = self.now = self.now + 500
        self.compute()
        self.export.range(f"compute {number}", start + 100, self.now + 300)
        saving = self.now = self.now + 400
        self.save()
        self.export.range(f"IO {number}", saving, self.now + 100)
        self.export.range(f"step {number % 44}", start, self.now + 200)

    def observe(self):
        """What other threads and the samplers record meanwhile."""
        export, rng = self.export, self.rng
        for start in range(0, self.now - self.now // 18, self.now // 18):
            export.os_call("poll", start, start + self.now // 19, tid=PID + 1)
        switches = sorted(rng.sample(range(self.now), 430))
        for start, end in zip(switches[::2], switches[1::2]):
            export.on_cpu(start, end)
        frames = [(f"function_{n}", f"/usr/lib/lib{n % 12}.so") for n in range(300)]
        trunks = [rng.sample(frames, rng.randrange(2, 11)) for _ in range(60)]
        for time in sorted(rng.sample(range(self.now), 893)):
            export.cpu_sample(time, rng.sample(frames[:40], 2) + rng.choice(trunks))


def generate(path, events):
    """Writes about `events` events, and returns their number."""
    with Export(path) as export:
        run = Run(export)
        export.call("cuProfilerStart", *run.spend(4_000))
        export.call("cudaEventCreateWithFlags_v3020", *run.spend(11_000))
        for name in "pthread_cond_signal", "[Unknown]":
            export.os_call(name, *run.spend(10_000))
        for number in range(STEPS):
            run.step(number)
        run.observe()
        once = export.event_count()
        times = max(1, round(events / once))
        export.repeat(times)
    return once * times
