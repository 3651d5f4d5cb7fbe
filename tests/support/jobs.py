"""Synthetic jobs: exports of ranks that meet in a collective after every step.

paths = write_job(tmp_path / "job", ranks=4, late=2)
"""

import contextlib
import random

from support import exports
from support.exports import EPOCH_NS, PID, Export, global_id

US, MS = 10**3, 10**6
SCRIPT = "/work/train.py"
LATE_LINE, WORK_LINE, COLLECTIVE_LINE = 12, 15, 17
WORK_NS, TRANSFER_NS, DELAY_NS = 10 * MS, MS, 8 * MS
NCCL_KERNEL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
ALL_REDUCE = ("/env/site-packages/torch/distributed/distributed_c10d.py", 2900, "all_reduce")

exports.TABLES.setdefault("MPI_COLLECTIVES_EVENTS", "start end globalTid textId")
exports.TABLES.setdefault("MPI_RANKS", "globalTid rank")


class Rank:
    """Writes one rank's events, whose times are given on the job's true clock."""

    def __init__(self, export, number, library, began_ns=0, device=0):
        self.export, self.library, self.began_ns = export, library, began_ns
        self.pid = PID + 10 * number
        self.gpu = {"pid": self.pid, "device": device}
        self.idle_since = 0
        if library == "gloo":
            export.name_thread("pt_gloo_runloop", self.pid, self.pid + 1)
        if library == "mpi":
            export.insert("MPI_RANKS", globalTid=global_id(self.pid), rank=number)

    def in_line(self, line, start, end, callee=None):
        frames = [*filter(None, [callee]), (SCRIPT, line, "train")]
        for time in range(-(-start // MS) * MS, end, MS):
            self.export.sample(time - self.began_ns, frames, pid=self.pid)

    def range(self, name, start, end):
        self.export.range(name, start - self.began_ns, end - self.began_ns, pid=self.pid)

    def kernel(self, name, start, end, **where):
        start, end = start - self.began_ns, end - self.began_ns
        launch = (start - 20 * US, start - 10 * US)
        self.export.kernel(name, start, end, launch=launch, **self.gpu, **where)

    def collective(self, start, end, stream):
        self.in_line(COLLECTIVE_LINE, start, end, None if self.library == "mpi" else ALL_REDUCE)
        if self.library == "nccl":
            self.kernel(NCCL_KERNEL, start, end, stream=stream)
        start, end = start - self.began_ns, end - self.began_ns
        if self.library == "mpi":
            call = {"globalTid": global_id(self.pid), "textId": self.export.string("MPI_Allreduce")}
            self.export.insert("MPI_COLLECTIVES_EVENTS", start=start, end=end, **call)
        if self.library == "gloo":
            worker = {"pid": self.pid, "tid": self.pid + 1}
            self.export.os_call("pthread_cond_wait", self.idle_since, start, **worker)
            self.export.os_call("writev", start + US, start + 9 * US, **worker)
            self.export.os_call("pthread_cond_timedwait", start + 10 * US, end - US, **worker)
            self.export.os_call("pthread_cond_broadcast", end, end + 5 * US, **worker)
            self.idle_since = end + 6 * US


def run_steps(
    ranks, late, steps, *, delay_ns=DELAY_NS, on_gpu=False, stream=20, last_steps=None, seed=0
):
    """`late` is a rank, None, or a function of the step that gives the late ranks. Their extra work
    comes before the work that all do. Returns each rank's waits and transfers, step by step."""
    rng = random.Random(seed)
    now = 50 * MS
    calls = [[] for _ in ranks]
    for step in range(steps):
        slow = late(step) if callable(late) else {late}
        alive = [n for n in range(len(ranks)) if step < (last_steps or {}).get(n, steps)]
        came = {}
        for number in alive:
            rank, start = ranks[number], now + 100 * US
            if number in slow and on_gpu:
                rank.kernel("sort_extra", start, start + delay_ns)
            if number in slow:
                rank.in_line(LATE_LINE, start, start + delay_ns)
                rank.range("augment", start, start + delay_ns)
                start += delay_ns
            came[number] = start + WORK_NS + rng.randrange(300 * US)
            rank.in_line(WORK_LINE, start, came[number])
            if rank.library == "nccl":
                rank.kernel("gemm", start, came[number] - US)
        last = max(came.values())
        for number in alive:
            end = last + TRANSFER_NS + rng.randrange(10 * US)
            ranks[number].collective(came[number], end, stream)
            ranks[number].range("step", now + 10 * US, end + 20 * US)
            calls[number].append((last - came[number], end - last))
        now = last + TRANSFER_NS + 50 * US
    return calls


class Job(list):
    """The files of a job. `calls` is what run_steps returns, and `began_ns` says when each file's
    recording began."""


def write_job(
    folder,
    ranks=4,
    late=2,
    steps=12,
    *,
    library="nccl",
    name="rank{}",
    skews_ns=None,
    epoch_ns=EPOCH_NS,
    variables=None,
    **options,
):
    """A file for each rank. `library` is nccl, mpi, gloo or sampled, `skews_ns` gives by rank how
    far its host's clock is ahead, and `variables` gives a rank's environment."""
    folder.mkdir(parents=True, exist_ok=True)
    job = Job(folder / f"{name.format(number)}.sqlite" for number in range(ranks))
    job.began_ns = [number * 7 % 5 * 3 * MS for number in range(ranks)]
    with contextlib.ExitStack() as stack:
        writers = []
        for number, path in enumerate(job):
            wall_ns = epoch_ns + job.began_ns[number] + (skews_ns or {}).get(number, 0)
            gpus = ("Test GPU",) if library == "nccl" else ()
            export = stack.enter_context(Export(path, gpus=gpus, epoch_ns=wall_ns))
            export.insert("TARGET_INFO_SYSTEM_ENV", name="Hostname", value=f"node{number // 2}")
            for key, value in (variables(number) if variables else {}).items():
                setting = {"name": "PROCESS_0:ENVIRONMENT_VARIABLE", "value": f'{key}="{value}"'}
                export.insert("META_DATA_CAPTURE", **setting)
            writers.append(Rank(export, number, library, job.began_ns[number]))
        job.calls = run_steps(writers, late, steps, **options)
    return job


def write_one_report(path, ranks=2, late=1, steps=12, *, library="nccl", **options):
    """All ranks in one file. Returns what run_steps does."""
    with Export(path, gpus=("Test GPU",) * ranks if library == "nccl" else ()) as export:
        writers = [Rank(export, number, library, device=number) for number in range(ranks)]
        return run_steps(writers, late, steps, **options)
