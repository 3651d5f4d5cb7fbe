"""The tables against `nsys stats`, and what the public reports are known to show."""

import functools
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.captures import ranges_code
from support.exports import Export, generate, global_id
from support.tables import STATS_TABLES, essentials, nsys_stats, read_report

FINDINGS = {
    "cupy-power-iteration.sqlite": ["dominant_kernel", "gpu_idle", "slow_steps"],
    "jacobi-2gpu-p2p.qdrep": ["dominant_kernel"],
    "nccl-2gpu-before.sqlite": ["dominant_kernel", "exposed_communication", "slow_steps"],
    "no-cuda-nvtx-only.nsys-rep": ["no_gpu_data"],
    "no-events.qdrep": ["no_events"],
    "nvfuser-matmul-run1.nsys-rep": ["one_time_cost", "gpu_idle"],
    "nvfuser-matmul-run2.nsys-rep": ["one_time_cost", "gpu_idle"],
    "pytorch-mnist-1-nvtx.nsys-rep": ["gpu_idle", "pageable_copy"],
    "pytorch-mnist-3-opt2-gpu-metrics.nsys-rep": ["gpu_idle", "slow_steps"],
    "torchcodec-decode-after.nsys-rep": [
        "outside_gpu_work",
        "gpu_idle",
        "one_time_cost",
        "slow_steps",
    ],
    "torchcodec-decode-before.nsys-rep": ["dominant_kernel", "slow_steps"],
    "triton-cuda-graphs.nsys-rep": ["opaque_graphs", "one_time_cost"],
}


@pytest.fixture(scope="module")
def read(cellsight, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return functools.cache(lambda file: read_report(cellsight, file, cache))


@pytest.fixture
def public(read, shared_reports):
    return lambda name: read(shared_reports / name)


def cut_to_capture(export):
    """`nsys stats` counts the whole of a wait that began before the capture, and we do not."""
    with closing(sqlite3.connect(export)) as db, db:
        if db.execute("PRAGMA table_info(OSRT_API)").fetchall():
            db.execute("DELETE FROM OSRT_API WHERE start < 0 AND end <= 0")
            db.execute("UPDATE OSRT_API SET start = 0 WHERE start < 0")


def assert_tables_equal_stats(tables, file, folder):
    source = shutil.copyfile(file, folder / f"copy{file.suffix}")
    export = folder / "copy.sqlite"
    if source != export:
        # All but the bulky tables, which `nsys stats` does not read.
        wanted = "CUPTI_.*,NVTX_.*,OSRT_API,StringIds,ENUM_.*,META_.*,TARGET_INFO_.*"
        command = ["nsys", "export", "-t", "sqlite", "--tables", wanted, "-o", export, source]
        subprocess.run(command, capture_output=True, check=True)
    cut_to_capture(export)
    for name, expected in nsys_stats(export, folder).items():
        assert essentials(tables[name]) == expected, name


@pytest.mark.parametrize("name", FINDINGS)
def test_public_report(public, shared_reports, name, tmp_path):
    summary = public(name)
    assert_tables_equal_stats(summary["tables"], shared_reports / name, tmp_path)
    assert [finding["id"] for finding in summary["findings"]] == FINDINGS[name]
    assert summary["dropped"] == []


def test_mnist_waits_for_its_data(public):
    summary = public("pytorch-mnist-1-nvtx.nsys-rep")
    (gpu,) = summary["gpus"]
    assert (gpu["busy_ns"], round(gpu["busy_ns"] / gpu["span_ns"], 3)) == (419_596_496, 0.034)
    assert '"Data loading"' in summary["findings"][0]["message"]
    assert "num_workers" in summary["findings"][0]["fix"]


def test_power_iteration_is_one_gemv(public):
    summary = public("cupy-power-iteration.sqlite")
    dominant, idle, _ = summary["findings"]
    assert summary["gpus"][0]["busy_ns"] == 1_132_064_724
    assert "gemv2T_kernel_val takes 95% of all kernel time" in dominant["message"]
    assert '"IO N"' in idle["message"]


def test_graphs_count_as_busy_time(public):
    (gpu,) = public("triton-cuda-graphs.nsys-rep")["gpus"]
    assert (gpu["busy_ns"], gpu["name"]) == (9_595_763_719, "NVIDIA H100 PCIe")


def test_each_gpu_has_its_own_span(public):
    gpus = public("jacobi-2gpu-p2p.qdrep")["gpus"]
    assert [gpu["device"] for gpu in gpus] == [0, 3]
    assert all(gpu["busy_ns"] > 0.94 * gpu["span_ns"] for gpu in gpus)


def test_reports_without_gpu_work_say_why(public):
    assert "has no events" in public("no-events.qdrep")["findings"][0]["message"]
    assert "tracing was off" in public("no-cuda-nvtx-only.nsys-rep")["findings"][0]["message"]


def test_generated_export(read, tmp_path):
    file = tmp_path / "generated.sqlite"
    events = generate(file, 10_000)
    summary = read(file)
    assert summary["event_count"] == events
    assert all(summary["tables"][name] for name in STATS_TABLES)
    assert_tables_equal_stats(summary["tables"], file, tmp_path)


def test_corner_cases_of_ranges(read, tmp_path):
    with Export(tmp_path / "corners.sqlite") as export:
        export.kernel("k", 1000, 1500, launch=(110, 120))
        export.kernel("k", 1100, 1200, launch=(110, 120), pid=7)
        export.graph(2000, 2700, launch=(410, 420))
        export.range("exact", 110, 120)
        export.range("starts inside the call", 115, 200)
        export.range("ends inside the call", 50, 115)
        export.range("on another thread", 100, 200, tid=9)
        export.range("ends elsewhere", 100, 200, eventType=60, endGlobalTid=global_id(tid=9))
        export.range("only a graph", 400, 500)
        export.range("never ends", 105, None)
        export.range(None, 100, 200)
        export.range("unused", 100, 200, textId=export.string("registered"))
        for style in 59, 60, 70, 71:
            export.range("styles", 100, 200, eventType=style)
        for pid, domain in (4242, "ours"), (7, "theirs"):
            export.range("in a domain", 90, 210, domainId=1, pid=pid)
            export.range(domain, 0, None, eventType=75, domainId=1, pid=pid)
    tables = read(export.path)["tables"]
    assert_tables_equal_stats(tables, export.path, tmp_path)
    assert {row["name"]: row["gpu_ns"] for row in tables["nvtx_sum"]}["only a graph"] == 700


def test_fresh_capture(server, kernel, tmp_path):
    kernel.enable(args="--trace=nvtx,osrt --python-sampling=true")
    kernel.run("import time\ndef nap():\n    time.sleep(0.3)")
    code = "\n" + ranges_code("step", 50) + "\nnap()"
    report = kernel.post("profile", code=code)["report"]
    route = f"reports/{report['id']}"
    tables = {name: server.get(f"{route}/tables/{name}")["rows"] for name in STATS_TABLES}
    assert [(row["name"], row["count"]) for row in tables["nvtx_sum"]] == [("step", 50)]
    assert_tables_equal_stats(tables, server.root / report["path"], tmp_path)

    summary = server.get(f"{route}/summary")
    assert summary["cells"][0]["total_ns"] > 0.29e9
    lines = server.get(f"{route}/tables/python_lines")["rows"]
    hot = [(row["line"], row["function"], row["source"]) for row in lines]
    assert (3, "nap", "time.sleep(0.3)") in hot
    assert all(row["source"] for row in lines)

    # nsys exports a range that is still open with times on another clock.
    code = "nvtx.push_range('open'); nvtx.start_range('open'); nap()"
    route = f"reports/{kernel.post('profile', code=code)['report']['id']}"
    summary = server.get(f"{route}/summary")
    assert [(each["reason"], each["count"]) for each in summary["dropped"]] == [("open_range", 2)]
    for row in server.get(f"{route}/tables/nvtx_sum")["rows"]:
        assert 0.29e9 < row["total_ns"] < summary["duration_ns"]
