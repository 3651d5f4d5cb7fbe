"""Whose GPU time it is, the repeating step, and the findings that rest on them."""

import json
import sqlite3
import subprocess

import pytest

from support.exports import DEVICE_TO_HOST, PID, Export, global_id
from support.full_exports import FullExport, nsys_schema
from support.tables import read_report

US = 1_000
MS = 1_000_000
HELPER = PID + 1


@pytest.fixture(scope="module")
def schema(nsys, tmp_path_factory):
    return nsys_schema(nsys, tmp_path_factory.mktemp("schema"))


@pytest.fixture
def read(cellsight, tmp_path_factory):
    """The summary of the export that `fill` writes, with its findings by id."""

    def run(fill, *arguments, schema=None):
        folder = tmp_path_factory.mktemp("steps")
        path = folder / "export.sqlite"
        with FullExport(path, schema) if schema else Export(path) as export:
            fill(export, *arguments)
        return by_id(read_report(cellsight, export.path, folder))

    return run


def by_id(summary):
    return {**summary, "findings": {each["id"]: each for each in summary["findings"]}}


def column(summary, table, key):
    return {row["name"]: row[key] for row in summary["tables"][table]}


def launch(export, name, at, length, **where):
    export.kernel(name, at + 20 * US, at + 20 * US + length, launch=(at, at + 10 * US), **where)


def loop(export, loads, annotated=True, at=MS):
    """A step for each load time, which 4 ms of kernels follow. Gives the end."""
    for step, load in enumerate(loads):
        if annotated:
            export.range("load data", at, at + load)
            export.range(f"batch {step}", at + load, at + load + 4 * MS + 100 * US)
        at += load
        for kernel in "embed", "gemm", "norm", "gemm":
            launch(export, kernel, at + US, MS - 20 * US)
            at += MS
        at += 100 * US
    return at


def test_names_are_folded(read):
    names = [f"aten::mm, seq = {i}, op_id = {3 * i}" for i in range(5)]
    names += ["Batch 9", "Batch 10", "Epoch 2", "conv1d", "conv2d"]
    names += [f"chunk{i}" for i in range(12)]

    def fill(export):
        for i, name in enumerate(names):
            export.range(name, i * MS, (i + 1) * MS)

    summary = read(fill)
    counts = {"aten::mm": 5, "Batch N": 2, "Epoch 2": 1, "conv1d": 1, "conv2d": 1, "chunkN": 12}
    assert column(summary, "ranges", "count") == counts
    assert column(summary, "operators", "cpu_ns") == {"aten::mm": 5 * MS}
    assert len(summary["tables"]["nvtx_sum"]) == len(names)


@pytest.mark.parametrize(
    ("thread", "outer", "wait", "own_range", "stream", "counts"),
    [
        ("pt_autograd_0", "second half", None, None, 7, True),
        (None, "second half", None, "autograd::engine::evaluate_function: MulBackward0", 7, True),
        (None, "Backward", None, None, 7, True),
        (None, "second half", "pthread_cond_wait", None, 7, True),
        (None, "second half", None, None, 7, False),
        (None, "second half", "pthread_cond_timedwait", None, 7, False),
        (None, "Backward", None, None, 9, False),
        (None, "Backward", None, "prefetch", 7, False),
    ],
)
def test_work_on_a_ranges_behalf(read, thread, outer, wait, own_range, stream, counts):
    def fill(export):
        if thread:
            export.name_thread(thread, tid=HELPER)
        for at in range(0, 50 * MS, 10 * MS):
            export.range(outer, at, at + 8 * MS)
            launch(export, "loss", at + US, MS)
            if wait:
                export.os_call(wait, at + MS, at + 7 * MS)
            if own_range:
                export.range(own_range, at + 2 * MS, at + 3 * MS, tid=HELPER)
            launch(export, "gradient", at + 2 * MS + US, 3 * MS, tid=HELPER, stream=stream)
            launch(export, "other process", at + 2 * MS, MS, pid=PID + 50)

    summary = read(fill)
    expected = 20 * MS if counts else 5 * MS
    assert column(summary, "ranges", "gpu_ns")[outer] == expected
    assert column(summary, "nvtx_sum", "gpu_ns")[outer] == expected
    assert column(summary, "nvtx_gpu_proj_sum", "total_ns")[outer] == 5 * MS


def test_operators_and_the_callers_of_kernels(read):
    def fill(export):
        export.range("forward", 0, 10 * MS)
        export.range("aten::linear, op_id = 1", MS, 5 * MS)
        export.range("aten::addmm, op_id = 2", 2 * MS, 4 * MS)
        export.range("aten::addmm, op_id = 3", 2 * MS + US, 3 * MS)
        launch(export, "bias", MS + US, 100 * US)
        launch(export, "gemm", 2 * MS + 2 * US, 2 * MS)
        launch(export, "gemm", 6 * MS, MS)

    tables = read(fill)["tables"]
    keys = "name", "count", "gpu_ns", "self_gpu_ns", "launches"
    assert [tuple(row[key] for key in keys) for row in tables["operators"]] == [
        ("aten::linear", 1, 2100 * US, 100 * US, 2),
        ("aten::addmm", 2, 2 * MS, 2 * MS, 1),
    ]
    keys = "name", "operator", "range", "gpu_ns"
    assert [tuple(row[key] for key in keys) for row in tables["kernel_callers"]] == [
        ("gemm", "aten::addmm", "forward", 2 * MS),
        ("gemm", None, "forward", MS),
        ("bias", "aten::linear", "forward", 100 * US),
    ]


def test_a_lines_gpu_time_is_not_given_to_the_line_that_waits(read, schema):
    def fill(export):
        export.name_thread("pt_autograd_0", tid=HELPER)
        for at in range(0, 100 * MS, 20 * MS):
            for ms in range(20):
                export.sample(at + ms * MS, [("/project/train.py", min(ms, 2) + 1, "train")])
            launch(export, "early", at + 200 * US, 2 * MS)
            launch(export, "gradient", at + 1500 * US, 5 * MS, tid=HELPER)
            export.call("cudaStreamSynchronize", at + 1900 * US, at + 19_500 * US)
            launch(export, "after the wait", at + 19_800 * US, 100 * US)

    rows = read(fill, schema=schema)["tables"]["python_lines"]
    lines = {row["line"]: row["gpu_ns"] for row in rows}
    assert lines == {1: 10 * MS + 400 * US, 2: 25 * MS, 3: 0}


def test_backtraces_give_a_line_its_gpu_time_exactly(read, schema):
    def fill(export):
        names = {"Function": export.string("train"), "File": export.string("/project/train.py")}
        stack = json.dumps({"Python Backtrace on CUDA": {"Frames": [{**names, "Line": 9}]}})
        for at in range(0, 10 * MS, MS):
            export.sample(at, [("/project/train.py", 1, "train")])
            launch(export, "traced", at + 100 * US, 300 * US)
            export.mark(None, at + 105 * US, domainId=2, jsonText=stack)
            launch(export, "sampled", at + 500 * US, 100 * US)

    keys = "line", "samples", "gpu_ns", "gpu_estimated"
    rows = read(fill, schema=schema)["tables"]["python_lines"]
    assert [tuple(row[key] for key in keys) for row in rows] == [
        (1, 10, MS, True),
        (9, 0, 3 * MS, False),
    ]


@pytest.mark.parametrize("annotated", [True, False])
def test_steps_and_the_slow_one(read, annotated):
    def fill(export):
        at = loop(export, [2 * MS] * 7 + [30 * MS] + [2 * MS] * 12, annotated)
        for _ in range(5):
            launch(export, "evaluate", at := at + MS, 500 * US)

    summary = read(fill)
    steps = summary["tables"]["steps"]
    assert [step["index"] for step in steps] == list(range(20))
    assert [step["index"] for step in steps if step["slow"] or step["warm_up"]] == [7]
    assert summary["steps"]["range"] == ("batch N" if annotated else None)
    typical = {"total_ns": 6100 * US, "gpu_ns": 3920 * US, "idle_ns": 2180 * US}
    assert summary["steps"]["typical"] == {**typical, "communication_ns": 0}
    slow = summary["findings"]["slow_steps"]
    assert slow["cost_ns"] == pytest.approx(28 * MS, rel=0.01)
    assert ('"batch 7"' if annotated else "step 7") in slow["message"]
    assert ('"load data"' in slow["message"]) == annotated


def test_a_cpu_that_runs_ahead_makes_no_slow_step(read):
    def fill(export):
        for step in range(30):
            at, free = step // 10 * 100 * MS + step % 10 * MS, step * 10 * MS + 50 * US
            end = at + 900 * US if step % 10 < 9 else free + 9900 * US
            export.range("step", at, end)
            export.kernel("gemm", free, free + 9800 * US, launch=(at + US, at + 9 * US))

    summary = read(fill)
    assert (summary["steps"]["count"], summary["steps"]["slow"]) == (30, 0)
    assert summary["steps"]["typical"]["total_ns"] == pytest.approx(10 * MS, rel=0.02)


@pytest.mark.parametrize("copies", [True, False])
def test_steps_are_neither_layers_nor_epochs(read, copies):
    def fill(export):
        at = 0
        for _ in range(3 if copies else 1):
            launch(export, "shuffle", at := at + MS, 100 * US)
            for _ in range(8):
                for name in ["embed", *["attend", "mix"] * 12, "head"]:
                    launch(export, name, at := at + MS, 900 * US)
                if copies:
                    export.copy(at + 950 * US, at + 960 * US, kind=DEVICE_TO_HOST)

    assert read(fill)["steps"]["count"] == (24 if copies else 8)


def test_work_that_does_not_repeat_has_no_steps(read):
    def fill(export):
        for i in range(200):
            launch(export, f"kernel_{i * i % 199 % 41}", i * MS, 900 * US)

    assert read(fill)["steps"] is None


@pytest.mark.parametrize(("every", "words"), [(2, "alternate steps"), (5, "in every 5")])
def test_steps_that_stall_in_a_rhythm(read, every, words):
    loads = [40 * MS if step % every == 1 else MS for step in range(30)]
    message = read(loop, loads)["findings"]["slow_steps"]["message"]
    assert words in message
    assert '"load data"' in message


def test_the_steady_state_is_judged_without_the_warm_up(read):
    def fill(export):
        launch(export, "fill", 0, 10 * US)
        loop(export, [500 * MS] + [100 * US] * 19)

    summary = read(fill)
    assert [step["warm_up"] for step in summary["tables"]["steps"]] == [True] + [False] * 19
    assert "gpu_idle" not in summary["findings"]
    cost = summary["findings"]["one_time_cost"]
    assert cost["cost_ns"] == summary["one_time_ns"] == pytest.approx(500 * MS, rel=0.01)
    assert "is a warm-up" in cost["message"]


def compile_in_python(export, start, end):
    stack = [("/env/site-packages/numba/core/dispatcher.py", 9, "compile"), ("/p/a.py", 3, "main")]
    for at in range(start, end, MS):
        export.sample(at, stack)


def capture_graph(export, start, end):
    export.call("cudaStreamBeginCapture_v10000", start, start + US)
    export.call("cudaStreamEndCapture_v10000", end - US, end)


ONE_TIME = {
    "compilation": lambda export, *span: export.range("XlaCompile:#module=jit_f#", *span),
    "of compilation": compile_in_python,
    "probably compilation": lambda export, _, end: export.call("cuLinkCreate_v2", end - US, end),
    "module loading": lambda export, *span: export.call("cuLibraryLoadData", *span),
    "of module loading": lambda export, start, end: export.kernel(
        "first", end, end + US, launch=(start, end)
    ),
    "graph capture": capture_graph,
    "first allocations": lambda export, *span: export.call("cudaMalloc", *span),
}


@pytest.mark.parametrize("cause", ONE_TIME)
def test_one_time_costs_are_not_blamed_on_the_cpus_work(read, cause):
    def fill(export):
        launch(export, "fill", 0, 10 * US)
        ONE_TIME[cause](export, MS, 301 * MS)
        loop(export, [100 * US] * 20, at=301 * MS)

    findings = read(fill)["findings"]
    assert next(iter(findings)) == "one_time_cost"
    assert findings["one_time_cost"]["cost_ns"] == pytest.approx(300 * MS, rel=0.01)
    assert cause in findings["one_time_cost"]["message"]
    assert not {"gpu_idle", "hot_line"} & set(findings)


def test_compiling_in_every_step_is_no_one_time_cost(read):
    def fill(export):
        for at in range(0, 500 * MS, 50 * MS):
            export.range("step", at, at + 50 * MS)
            export.range("compile", at + US, at + 45 * MS)
            launch(export, "generated", at + 46 * MS, MS)

    findings = read(fill)["findings"]
    assert "one_time_cost" not in findings
    assert "every step" in findings["gpu_idle"]["fix"]


def test_time_in_mpi(read, schema):
    def fill(export, offset):
        for at in range(0, 200 * MS, 10 * MS):
            launch(export, f"stencil_{at // (10 * MS) % 3}", at, 6 * MS if offset else 9900 * US)
            export.range("step", at, at + 10 * MS)
            export.insert(
                "MPI_COLLECTIVES_EVENTS",
                start=at + offset + 100 * US,
                end=at + offset + 3900 * US,
                globalTid=global_id(),
                textId=export.string("MPI_Allreduce"),
            )

    summary = read(fill, 6 * MS, schema=schema)
    assert list(summary["findings"]) == ["mpi_wait"]
    assert summary["findings"]["mpi_wait"]["cost_ns"] == 19 * 3800 * US
    assert "MPI_Allreduce" in summary["findings"]["mpi_wait"]["message"]
    assert summary["steps"]["typical"]["communication_ns"] == 3800 * US
    assert read(fill, 0, schema=schema)["findings"] == {}


def test_time_outside_the_gpus_work_counts_when_it_is_most(read):
    def fill(export, before):
        export.range("parse input", 0, before)
        loop(export, [100 * US] * 20, at=before)

    outside = read(fill, 900 * MS)["findings"]["outside_gpu_work"]
    assert outside["cost_ns"] == pytest.approx(900 * MS, rel=0.01)
    assert '"parse input"' in outside["message"]
    assert "outside_gpu_work" not in read(fill, 50 * MS)["findings"]


def test_a_share_of_part_of_the_run_says_so(read):
    def fill(export):
        export.range("start-up", 0, 100 * MS)
        launch(export, "first", 100 * MS, 10 * MS)
        launch(export, "last", 190 * MS, 10 * MS)

    message = read(fill)["findings"]["gpu_idle"]["message"]
    assert "(80% of the time from the first GPU work to the last)" in message


def test_a_minor_finding_says_so(read):
    def fill(export):
        loop(export, [100 * MS] * 9 + [140 * MS])

    findings = read(fill)["findings"]
    assert {name: each["minor"] for name, each in findings.items()} == {
        "gpu_idle": False,
        "slow_steps": True,
    }
    assert findings["slow_steps"]["lead"].startswith("Minor: ")


@pytest.fixture(scope="module")
def real(cellsight, shared_reports, tmp_path_factory):
    cache = tmp_path_factory.mktemp("real")
    return lambda name: by_id(read_report(cellsight, shared_reports / name, cache))


def test_a_real_training_loop(real, shared_reports, tmp_path):
    export = tmp_path / "mnist.sqlite"
    tables = "--tables=StringIds,NVTX_EVENTS,CUPTI_ACTIVITY_KIND_.*"
    command = ["nsys", "export", "-t", "sqlite", tables, "-o", export]
    subprocess.run([*command, shared_reports / "pytorch-mnist-1-nvtx.nsys-rep"], check=True)
    summary = real(export)
    on_gpu = column(summary, "ranges", "gpu_ns")
    assert on_gpu["Backward pass"] == pytest.approx(256.9 * MS, abs=0.05 * MS)
    assert on_gpu["Forward pass"] == pytest.approx(106.8 * MS, abs=0.05 * MS)
    assert summary["steps"]["count"] == 59

    with sqlite3.connect(export) as db:
        db.execute("DROP TABLE NVTX_EVENTS")
    db.close()
    assert real(export)["steps"]["count"] == 59


def test_real_warm_ups(real):
    summary = real("pytorch-transformer-warm-up.nsys-rep")
    assert column(summary, "ranges", "gpu_ns")["Backward"] == pytest.approx(765 * MS, abs=MS)
    assert '"Warm-up Step 1", is a warm-up' in next(iter(summary["findings"].values()))["message"]
    findings = real("pytorch-module-loading.nsys-rep")["findings"]
    assert "module loading" in next(iter(findings.values()))["message"]


def test_real_slow_steps_and_operators(real):
    slow = real("cupy-power-iteration.sqlite")["findings"]["slow_steps"]
    assert '"Step 190 to 200"' in slow["message"]
    summary = real("nccl-2gpu-before.sqlite")
    assert 80 < len(summary["tables"]["ranges"]) < 100
    assert summary["tables"]["operators"][0]["gpu_ns"] > 250 * MS
