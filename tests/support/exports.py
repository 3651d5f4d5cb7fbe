"""Synthetic Nsight Systems exports that `nsys stats` accepts: small ones by hand, or any size.

with Export(tmp_path / "run.sqlite") as export:
    export.range("step", 0, 900)
    export.kernel("gemm", 200, 800, launch=(100, 150))

generate(tmp_path / "large.sqlite", events=1_000_000)
"""

import html
import json
import random
import sqlite3

PID = 4242
EPOCH_NS = 1_700_000_000 * 10**9
PAGEABLE, PINNED, DEVICE = 0, 1, 2
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, PEER_TO_PEER = 1, 2, 8, 10

RUNTIME = "CUPTI_ACTIVITY_KIND_RUNTIME"
KERNEL = "CUPTI_ACTIVITY_KIND_KERNEL"
MEMCPY = "CUPTI_ACTIVITY_KIND_MEMCPY"
MEMSET = "CUPTI_ACTIVITY_KIND_MEMSET"
GRAPH = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"

# The event tables are as wide as real ones, as that decides what a scan costs.
_WORK = "start end deviceId contextId greenContextId streamId correlationId globalPid"
EVENT_TABLES = {
    RUNTIME: "start end eventClass globalTid correlationId nameId returnValue callchainId",
    KERNEL: f"""{_WORK} demangledName shortName mangledName launchType cacheConfig
        registersPerThread gridX gridY gridZ blockX blockY blockZ staticSharedMemory
        dynamicSharedMemory localMemoryPerThread localMemoryTotal gridId sharedMemoryExecuted
        graphNodeId sharedMemoryLimitConfig""",
    MEMCPY: f"""{_WORK} bytes copyKind deprecatedSrcId srcKind dstKind srcDeviceId srcContextId
        dstDeviceId dstContextId migrationCause graphNodeId virtualAddress copyCount""",
    MEMSET: f"{_WORK} value bytes graphNodeId memKind",
    GRAPH: f"{_WORK} graphId graphExecId",
    "OSRT_API": "start end eventClass globalTid nameId returnValue nestingLevel callchainId",
    "NVTX_EVENTS": """start end eventType rangeId category color text globalTid endGlobalTid textId
        domainId uint64Value int64Value doubleValue uint32Value int32Value floatValue jsonTextId
        jsonText binaryData""",
}
TABLES = {
    **EVENT_TABLES,
    "SCHED_EVENTS": "start cpu isSchedIn globalTid threadState threadBlock",
    "COMPOSITE_EVENTS": "id start cpu threadState globalTid cpuCycles",
    "SAMPLING_CALLCHAINS": """id symbol module kernelMode thumbCode unresolved specialEntry
        originalIP unwindMethod stackDepth""",
    "ANALYSIS_DETAILS": "globalVid duration startTime stopTime",
    "TARGET_INFO_SESSION_START_TIME": "utcEpochNs",
    "TARGET_INFO_GPU": "vmId id name",
    "TARGET_INFO_CUDA_DEVICE": "gpuId cudaId pid",
    "TARGET_INFO_SYSTEM_ENV": "name value",
    "META_DATA_CAPTURE": "name value",
    "META_DATA_EXPORT": "name value",
    "DIAGNOSTIC_EVENT": "timestamp severity text",
    "PROCESSES": "globalPid pid name",
    "ThreadNames": "nameId priority globalTid",
    "ENUM_CUDA_MEMCPY_OPER": "id name label",
}
_TEXT_COLUMNS = {"text", "jsonText", "name", "label", "value"}
_COPY_LABELS = {
    HOST_TO_DEVICE: "Host-to-Device",
    DEVICE_TO_HOST: "Device-to-Host",
    DEVICE_TO_DEVICE: "Device-to-Device",
    PEER_TO_PEER: "Peer-to-Peer",
}


def global_id(pid=PID, tid=None):
    """The export's id of a thread: by default the main one, and with tid=0 the process."""
    return 1 << 48 | pid << 24 | (pid if tid is None else tid)


class Export:
    """Writes an export when its `with` block ends. Times are in nanoseconds.

    GPU work takes `launch=(start, end)` for the call that launched it, `api` for that call's name,
    and `device`, `stream`, `pid` and `tid`. A thread's events take `pid` and `tid`.
    """

    def __init__(self, path, duration_ns=None, gpus=("Test GPU",), epoch_ns=EPOCH_NS):
        self.path = path
        self.duration_ns = duration_ns
        self.clock_start_ns = 0
        self.last_end = 0
        self.correlations = {}
        self._cpu_samples = 0
        self._strings = {}
        self._tables = set()
        path.unlink(missing_ok=True)
        self.db = sqlite3.connect(path)
        self.db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL)"
        )
        self.insert("TARGET_INFO_SESSION_START_TIME", utcEpochNs=epoch_ns)
        self.insert("META_DATA_EXPORT", name="EXPORT_SCHEMA_VERSION", value="3.24.8")
        self.insert("PROCESSES", globalPid=global_id(tid=0), pid=PID, name="python")
        self.insert("ThreadNames", nameId=self.string("main"), globalTid=global_id())
        for device, name in enumerate(gpus):
            self.insert("TARGET_INFO_GPU", id=device, name=name)
        for kind, label in _COPY_LABELS.items():
            self.insert("ENUM_CUDA_MEMCPY_OPER", id=kind, name=label, label=label)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        duration = self.last_end if self.duration_ns is None else self.duration_ns
        start = self.clock_start_ns
        self.insert(
            "ANALYSIS_DETAILS", duration=duration, startTime=start, stopTime=start + duration
        )
        self.db.commit()
        self.db.close()

    def insert(self, table, **row):
        """Adds any row. As in real exports, a table exists only if it has rows."""
        if table not in self._tables:
            self._tables.add(table)
            columns = ", ".join(
                f"{name} {'TEXT' if name in _TEXT_COLUMNS else 'INTEGER'}"
                for name in TABLES[table].split()
            )
            self.db.execute(f"CREATE TABLE {table} ({columns})")
        if isinstance(row.get("end"), int):
            self.last_end = max(self.last_end, row["end"])
        marks = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])

    def string(self, text):
        """The id of a text, which may be bytes that are not UTF-8."""
        if text not in self._strings:
            self._strings[text] = len(self._strings)
            self.db.execute(
                "INSERT INTO StringIds VALUES (?, CAST(? AS TEXT))", (self._strings[text], text)
            )
        return self._strings[text]

    def shift(self, ns):
        """Says that the times were moved by `--ts-shift`, so that the capture began at `ns`."""
        self.insert("META_DATA_EXPORT", name="EXPORT_PARAM_TIME_SHIFT", value=str(ns))

    def name_thread(self, name, pid=PID, tid=None):
        self.insert("ThreadNames", nameId=self.string(name), globalTid=global_id(pid, tid))

    def call(self, name, start, end, pid=PID, tid=None):
        """A CUDA API call. Returns its correlation id."""
        correlation = self.correlations[pid] = self.correlations.get(pid, 0) + 1
        self._thread_event(
            RUNTIME, start, end, pid, tid, nameId=self.string(name), correlationId=correlation
        )
        return correlation

    def os_call(self, name, start, end, pid=PID, tid=None):
        self._thread_event(
            "OSRT_API", start, end, pid, tid, nameId=self.string(name), eventClass=27
        )

    def range(self, name, start, end, pid=PID, tid=None, **columns):
        """An NVTX range, by default push/pop in the default domain."""
        columns = {"eventType": 59, "domainId": 0, "text": name, **columns}
        self._thread_event("NVTX_EVENTS", start, end, pid, tid, **columns)

    def mark(self, name, time, **where):
        self.range(name, time, None, eventType=34, **where)

    def sample(self, time, frames, **where):
        """A Python sample of (file, line, function) frames, the innermost first."""
        stack = [
            {
                "Function": self.string(html.escape(function)),
                "File": self.string(html.escape(file)),
                "Line": line,
            }
            for file, line, function in frames
        ]
        payload = json.dumps({"Python Periodic Sampling": {"Frames": stack}})
        self.mark(None, time, domainId=1, jsonText=payload, **where)
        self.last_end = max(self.last_end, time)

    def cpu_sample(self, time, frames, pid=PID, tid=None):
        """A sample of the CPU, with (symbol, module) frames, the innermost first."""
        self._cpu_samples += 1
        sample = {"id": self._cpu_samples}
        thread = global_id(pid, tid)
        self.insert("COMPOSITE_EVENTS", **sample, start=time, globalTid=thread, cpuCycles=1)
        for depth, (symbol, module) in enumerate(frames):
            names = {"symbol": self.string(symbol), "module": self.string(module)}
            place = {"stackDepth": depth, "originalIP": 2**47 + names["symbol"], "unresolved": 0}
            self.insert("SAMPLING_CALLCHAINS", **sample, **names, **place)

    def on_cpu(self, start, end, pid=PID, tid=None):
        """A thread's time on a core, as two context switches."""
        for time, arrives in (start, 1), (end, 0):
            self.insert(
                "SCHED_EVENTS", start=time, isSchedIn=arrives, globalTid=global_id(pid, tid)
            )

    def kernel(self, name, start, end, api="cudaLaunchKernel_v7000", **where):
        text = self.string(name)
        names = {"demangledName": text, "shortName": text, "mangledName": text}
        shape = {"gridX": 128, "gridY": 1, "gridZ": 1, "blockX": 256, "blockY": 1, "blockZ": 1}
        memory = {"registersPerThread": 32, "staticSharedMemory": 0, "dynamicSharedMemory": 1024}
        self._work(KERNEL, start, end, api, **{**names, **shape, **memory, **where})

    def copy(self, start, end, size=2**20, kind=HOST_TO_DEVICE, host=PINNED, **where):
        ends = {
            "srcKind": host if kind == HOST_TO_DEVICE else DEVICE,
            "dstKind": host if kind == DEVICE_TO_HOST else DEVICE,
        }
        where.setdefault("api", "cudaMemcpyAsync_v3020")
        self._work(MEMCPY, start, end, bytes=size, copyKind=kind, **ends, **where)

    def fill(self, start, end, size=4096, **where):
        self._work(MEMSET, start, end, "cudaMemsetAsync_v3020", bytes=size, memKind=DEVICE, **where)

    def graph(self, start, end, **where):
        self._work(GRAPH, start, end, "cudaGraphLaunch_v10000", graphId=1, **where)

    def _thread_event(self, table, start, end, pid, tid, **columns):
        self.insert(table, start=start, end=end, globalTid=global_id(pid, tid), **columns)

    def _work(self, table, start, end, api, *, launch=None, device=0, stream=7, **columns):
        pid, tid = columns.pop("pid", PID), columns.pop("tid", None)
        if launch:
            columns["correlationId"] = self.call(api, *launch, pid, tid)
        place = {"deviceId": device, "streamId": stream, "globalPid": global_id(pid, 0)}
        self.insert(table, start=start, end=end, contextId=1, **place, **columns)

    def event_count(self):
        tables = self._tables & EVENT_TABLES.keys()
        return sum(self.db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables)

    def repeat(self, times):
        """Makes all events so far happen `times` times, with durations that vary a little."""
        period = self.last_end + 10_000
        changes = {
            "start": f"start + n * {period}",
            "end": f"max(end - (n * 7919 + start) % 97, start) + n * {period}",
            "id": f"id + n * {self._cpu_samples}",
            "correlationId": f"correlationId + n * {max(self.correlations.values(), default=0)}",
        }
        self.db.execute("CREATE TEMP TABLE rounds (n INTEGER PRIMARY KEY)")
        self.db.executemany("INSERT INTO rounds VALUES (?)", [(n,) for n in range(1, times)])
        activity = {"SCHED_EVENTS", "COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS"}
        for table in sorted(self._tables & {*EVENT_TABLES, *activity}):
            columns = ", ".join(changes.get(name, name) for name in TABLES[table].split())
            self.db.executescript(
                f"CREATE TEMP TABLE once AS SELECT * FROM {table};"
                f"INSERT INTO {table} SELECT {columns} FROM rounds CROSS JOIN once;"
                "DROP TABLE once"
            )
        self.last_end = period * times


_KERNELS = [
    f"void at::native::{family}_kernel<{width}, float>(int, float*, float const*)"
    for family in ("gemm", "conv", "reduce", "softmax", "norm", "gather", "scan", "dropout")
    for width in (1, 2, 4, 8, 16)
]


def _training_step(export, rng, now, device):
    """One rank's step, of about 110 events. Returns the time at which it ends."""
    rank = {"pid": PID + device}
    gpu = {"device": device, **rank}
    step_start = now
    now += rng.randrange(20_000, 300_000)
    export.range("load", step_start + 200, now, **rank)
    export.os_call("sem_wait", step_start + 500, now - 500, **rank)
    export.os_call("read", step_start, now - 900, tid=PID + 100, **rank)
    free = now + 9_000 + rng.randrange(30_000, 90_000)
    size = 2 ** rng.randrange(16, 22)
    export.copy(now + 9_000, free, size, launch=(now + 200, now + 8_000), stream=13, **gpu)
    export.fill(now + 14_000, now + 16_000, launch=(now + 8_500, now + 12_000), **gpu)
    now += 12_500
    for phase in "forward", "backward", "optimizer":
        phase_start = now
        for layer in range(4):
            layer_start = now = now + 400
            for _ in range(3 + layer % 2):
                launch = (now + 300, now + rng.randrange(4_000, 9_000))
                start = max(free, launch[1]) + rng.randrange(500, 1_500)
                free = start + 1_500 + int(rng.lognormvariate(9, 1.2))
                export.kernel(rng.choice(_KERNELS), start, free, launch=launch, **gpu)
                now = launch[1] + rng.randrange(500, 6_000)
            export.range(f"{phase} layer {layer}", layer_start, now, **rank)
        now += 400
        export.range(phase, phase_start, now, **rank)
    end = max(free, now + 1_000) + 3_000
    export.call("cudaStreamSynchronize_v3020", now + 300, end, **rank)
    export.range("step", step_start, end + 400, **rank)
    return end + 2_000


def generate(path, events, seed=0):
    """Writes about `events` events of a training loop on two GPUs, and returns their number."""
    rng = random.Random(seed)
    with Export(path, gpus=("Test GPU", "Test GPU")) as export:
        clocks = [1_000, 1_000]
        while export.event_count() < min(events, 5_000):
            clocks = [_training_step(export, rng, clocks[gpu], gpu) for gpu in (0, 1)]
        once = export.event_count()
        times = max(1, round(events / once))
        export.repeat(times)
    return once * times
