"""`export --perfetto`: the trace is valid, and says what the tables say."""

import os
import subprocess
from collections import Counter

import pytest

from support.exports import PID, Export, generate
from support.reports import KERNEL, MS
from support.traces import ReadTrace

MIB = 2**20
CATEGORIES = {
    "cuda_gpu_kern_sum": ["kernel"],
    "cuda_gpu_graph_sum": ["graph"],
    "cuda_gpu_mem_time_sum": ["copy", "fill"],
    "cuda_api_sum": ["cuda_api"],
    "nvtx_sum": ["nvtx"],
    "osrt_sum": ["os_runtime"],
}


def trace_of(terminal, folder, *files):
    terminal.run("export", *files, "--perfetto", folder / "run.pftrace")
    return ReadTrace((folder / "run.pftrace").read_bytes())


def check_totals(terminal, file, trace):
    tables = terminal.json("report", file)["tables"]
    for table, categories in CATEGORIES.items():
        counts, times = Counter(), Counter()
        for row in tables[table]:
            counts[row["name"]] += row["count"]
            times[row["name"]] += row["total_ns"]
        assert trace.totals(*categories) == {name: (counts[name], times[name]) for name in counts}
    return tables


def test_its_totals_are_the_tables_and_all_work_is_linked_to_its_launch(terminal, tmp_path):
    generate(file := tmp_path / "run.sqlite", events=5_000)
    trace = trace_of(terminal, tmp_path, file)
    assert len(check_totals(terminal, file, trace)["cuda_gpu_kern_sum"]) == 40
    work = [each for each in trace.slices if each.category in ("kernel", "copy", "fill")]
    assert sorted(id(end) for _, end in trace.flows) == sorted(map(id, work))
    calls = {"kernel": "cudaLaunchKernel", "copy": "cudaMemcpyAsync", "fill": "cudaMemsetAsync"}
    assert all(call.name.startswith(calls[end.category]) for call, end in trace.flows)
    assert all(call.start < end.start for call, end in trace.flows)


@pytest.mark.parametrize("name", ["cupy-power-iteration.sqlite", "nccl-2gpu-before.sqlite"])
def test_also_of_reports_from_real_gpus(terminal, shared_reports, tmp_path, name):
    trace = trace_of(terminal, tmp_path, shared_reports / name)
    tables = check_totals(terminal, shared_reports / name, trace)
    assert len(trace.flows) >= sum(row["count"] for row in tables["cuda_gpu_kern_sum"]) > 0


def test_ranges_nest_or_overlap_with_their_own_times_at_any_depth(terminal, tmp_path):
    spans = {"outer": (0, 100), "same": (0, 100), "inner": (10, 50), "across": (40, 150)}
    spans |= {"next": (100, 120), "empty": (100, 100), "after": (150, 160)}
    spans |= {f"deep {n}": (200 + n, 500 - n) for n in range(100)}
    with Export(file := tmp_path / "run.sqlite") as export:
        export.shift(-1000)
        for name, (start, end) in spans.items():
            export.range(name, start - 1000, end - 1000, eventType=60 if name == "across" else 59)
        export.kernel(KERNEL, -900, -800, launch=(-990, -980))
        export.kernel("overlapping", -850, -700)
    trace = trace_of(terminal, tmp_path, file)
    ranges = {each.name: each for each in trace.slices if each.category == "nvtx"}
    assert {name: (each.start, each.end) for name, each in ranges.items()} == spans
    assert (ranges["inner"].parent.name, ranges["deep 9"].parent.name) == ("same", "deep 8")
    [(call, kernel)] = trace.flows
    assert (call.start, kernel.start, kernel.end, kernel.name) == (10, 100, 200, "gemm")
    assert (kernel.args["full_name"], kernel.args["grid"]) == (KERNEL, "128x1x1")
    assert trace.totals("kernel")["overlapping"] == (1, 150)


def test_it_has_counters_threads_and_findings(terminal, tmp_path):
    with Export(file := tmp_path / "run.sqlite") as export:
        export.kernel("gemm", 0, 10 * MS, launch=(0, 1))
        export.kernel("gemm", 290 * MS, 300 * MS, launch=(289 * MS, 290 * MS))
        export.on_cpu(0, 7 * MS)
        export.db.executescript(
            "CREATE TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);"
            "INSERT INTO TARGET_INFO_GPU_METRICS VALUES (0, 1, 'SMs Active [Throughput %]');"
            "CREATE TABLE GPU_METRICS (timestamp, typeId, metricId, value)"
        )
        samples = [(n * 100 * MS, value) for n, value in enumerate([80, 0, 35], 1)]
        export.db.executemany("INSERT INTO GPU_METRICS VALUES (?, 0, 1, ?)", samples)
    trace = trace_of(terminal, tmp_path, file)
    summary = terminal.json("report", file)
    [row] = summary["tables"]["counters"]
    values = trace.counters[row["name"]]
    area = sum(value * (end - start) for (start, value), (end, _) in zip(values, values[1:]))
    assert {value for _, value in values} == {80, 0, 35}
    assert area == pytest.approx(row["mean"] * row["covered_ns"])
    assert trace.totals("on_cpu") == {"Running": (1, 7 * MS)}
    assert [t.thread.tid for t in trace.tracks.values() if t.HasField("thread")] == [PID]
    found = {each.name: each.args["message"] for each in trace.slices if each.category == "finding"}
    assert found == {f["title"]: f["message"] for f in summary["findings"] if f["cost_ns"]} != {}


def test_a_trace_is_written_in_less_memory_than_its_size(terminal, tmp_path):
    if {"ASAN_OPTIONS", "TSAN_OPTIONS"} & os.environ.keys():
        pytest.skip("the sanitizers reserve more than any cap")
    generate(file := tmp_path / "large.sqlite", events=500_000)
    terminal.run("report", file, "--table=cells")
    cap = 16 * MIB
    capped = ["sh", "-c", f'ulimit -d {cap // 1024} && exec "$@"', "sh", terminal.cellsight]
    out = tmp_path / "large.pftrace"
    subprocess.run([*capped, "export", file, "--perfetto", out], env=terminal.env, check=True)
    assert out.stat().st_size > 2 * cap
