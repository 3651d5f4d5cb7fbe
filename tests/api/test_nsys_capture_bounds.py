"""What is no part of the user's capture: all that came before it, and Cellsight's own thread."""

import pytest

from support.exports import PID, Export, global_id
from support.tables import read_report

S = 10**9
EARLY = -62 * S


@pytest.fixture
def read(cellsight, tmp_path):
    return lambda export: read_report(cellsight, export.path, tmp_path)


def totals(report):
    """{name: (count, total)} over all the tables of times."""
    names = "osrt", "cuda_api", "nvtx", "cuda_gpu_kern", "cuda_gpu_mem_time", "cuda_gpu_graph"
    rows = [row for name in names for row in report["tables"].get(f"{name}_sum", [])]
    return {row["name"]: (row["count"], row["total_ns"]) for row in rows}


def add_every_kind(export, start, end):
    export.os_call("poll", start, end)
    export.range("range", start, end)
    export.kernel("kernel", start, end, launch=(start, end), api="launch")
    export.copy(start, end, stream=8)
    export.fill(start, end, stream=9)
    export.graph(start, end, stream=10)
    export.on_cpu(start, end)


def test_what_began_before_the_capture_is_cut_to_it(read, tmp_path):
    with Export(tmp_path / "run.sqlite", duration_ns=5 * S) as export:
        add_every_kind(export, EARLY - 2 * S, EARLY - S)
        add_every_kind(export, EARLY, 4 * S)
        export.mark("mark", EARLY)
        export.sample(EARLY, [("train.py", 1, "fit")])
        export.insert("COMPOSITE_EVENTS", start=EARLY, globalTid=global_id(), cpuCycles=1)
        export.os_call("read", EARLY, 0, tid=9)
    report = read(export)

    assert (report["start_ns"], report["end_ns"], report["event_count"]) == (0, 4 * S, 7)
    assert report["focus"] == {"start_ns": 0, "end_ns": 4 * S}
    assert list(totals(report).values()) == [(1, 4 * S)] * 7
    (gpu,) = report["gpus"]
    assert (gpu["start_ns"], gpu["busy_ns"], report["gpu_busy_ns"]) == (0, 4 * S, 4 * S)
    (thread,) = report["tables"]["threads"]
    keys = "cpu_share", "samples", "cpu_ns", "os_runtime_ns", "cuda_api_ns"
    assert [thread[key] for key in keys] == [0.8, 0, 4 * S, 4 * S, 4 * S]
    assert report["dropped"] == []


def test_a_range_that_is_open_at_both_ends_covers_the_capture(read, tmp_path):
    with Export(tmp_path / "run.sqlite", duration_ns=5 * S) as export:
        export.clock_start_ns = 1000 * S
        export.range("no end", EARLY, None)
        export.range("an end on nsys's clock", EARLY, 1005 * S)
        export.range("closed", S, 3 * S)
    assert totals(read(export)) == {
        "no end": (1, 3 * S),
        "an end on nsys's clock": (1, 5 * S),
        "closed": (1, 2 * S),
    }


def test_an_export_with_shifted_times_is_cut_where_its_capture_began(read, tmp_path):
    with Export(tmp_path / "run.sqlite", duration_ns=5 * S) as export:
        export.shift(-3 * S)
        export.os_call("poll", EARLY, -2 * S)
        export.os_call("read", -2 * S, -S)
    assert totals(read(export)) == {"poll": (1, S), "read": (1, S)}


def test_cellsights_wait_for_the_gpu_leaves_no_trace(read, tmp_path):
    def write(name, waits):
        with Export(tmp_path / name, duration_ns=5 * S) as export:
            export.kernel("kernel", 1000, 2 * S, launch=(0, 900))
            export.on_cpu(0, 900)
            for tid in waits:
                export.name_thread("python", tid=tid)
                export.name_thread("cellsight-wait", tid=tid)
                export.call("cuCtxSynchronize", 2000, 3 * S, tid=tid)
                export.os_call("poll", 3000, S, tid=tid)
                export.range("range", 2000, 3 * S, tid=tid)
                export.mark("mark", 2000, tid=tid)
                export.sample(2000, [("wait.py", 1, "wait")], tid=tid)
                export.on_cpu(2000, 3 * S, tid=tid)
                thread = global_id(tid=tid)
                export.insert("COMPOSITE_EVENTS", start=2500, globalTid=thread, cpuCycles=1)
        return read(export)

    report = write("with.sqlite", [PID + 1, PID + 2])
    assert set(totals(report)) == {"kernel", "cudaLaunchKernel"}
    assert report == write("without.sqlite", [])
