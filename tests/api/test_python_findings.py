"""The findings about Python, on exports that hold what real captures here cannot: GPU work, a
machine that records no context switches, a Python that nsys refuses."""

import pytest

from support.exports import PID, Export
from support.tables import read_report

MS = 1_000_000
STANDARD = "/usr/lib/python3.11"


def line(number, function="main"):
    return ("/work/train.py", number, function)


def stay(export, start_ms, end_ms, *frames, **where):
    for time in range(start_ms, end_ms):
        export.sample(time * MS, frames, **where)


@pytest.fixture
def read(cellsight, tmp_path):
    def run(fill):
        with Export(tmp_path / "export.sqlite") as export:
            fill(export)
        report = read_report(cellsight, export.path, tmp_path)
        findings = {finding["id"]: finding for finding in report["findings"]}
        return findings, report["tables"].get("python_lines")

    return run


def test_a_line_costs_only_what_it_leaves_the_gpu_idle(read):
    def fill(export):
        export.kernel("first", 0, 20 * MS)
        export.kernel("last", 90 * MS, 100 * MS)
        stay(export, 0, 100, line(7, "prepare"), line(2))

    hot = read(fill)[0]["hot_line"]
    assert (hot["file"], hot["line"], hot["function"]) == line(7, "prepare")
    assert hot["cost_ns"] == 70 * MS
    assert "reached from train.py, line 2, through main()" in hot["message"]


@pytest.mark.parametrize(("hot_ms", "is_named"), [(100, True), (60, False)])
def test_a_program_s_lines_are_judged_without_its_imports(read, hot_ms, is_named):
    def fill(export):
        stay(export, 0, 160, ("<frozen importlib._bootstrap>", 1, "_find_and_load"), line(1))
        stay(export, 160, 160 + hot_ms, line(2))
        for time in range(160 + hot_ms, 400, 20):
            stay(export, time, time + 20, line(time, f"other{time}"))

    findings = read(fill)[0]
    assert "at every start" in findings["one_time_cost"]["fix"]
    assert findings.get("hot_line", {}).get("line") == (2 if is_named else None)


def test_a_wait_for_a_busy_gpu_is_not_the_lines_fault(read):
    def fill(export):
        export.kernel("gemm", 0, 100 * MS)
        export.call("cudaDeviceSynchronize", 0, 100 * MS)
        stay(export, 0, 100, line(3))

    findings, [row] = read(fill)
    assert next(iter(findings)) == "dominant_kernel"
    assert "waiting for the GPU" in findings["hot_line"]["message"]
    assert (findings["hot_line"]["cost_ns"], row["waiting_ns"]) == (0, row["total_ns"])


@pytest.mark.parametrize(
    ("call", "inside", "kind", "words"),
    [
        ("read", [], "waiting_io", "files"),
        ("poll", [(f"{STANDARD}/socket.py", 1, "readinto")], "waiting_io", "network"),
        ("read", [(f"{STANDARD}/subprocess.py", 1, "communicate")], "waiting_workers", "unknown"),
        ("clock_nanosleep", [], "hot_line", "sleeping"),
        ("sem_wait", [], "hot_line", "a lock"),
        # With no other thread, a timed wait is not one for the GIL.
        ("pthread_cond_timedwait", [], "hot_line", "inside native code"),
    ],
)
def test_a_wait_is_named_for_what_it_awaits(read, call, inside, kind, words):
    def fill(export):
        export.os_call(call, 0, 200 * MS)
        stay(export, 0, 200, *inside, line(3))
        stay(export, 200, 220, line(4))

    findings, rows = read(fill)
    assert list(findings) == [kind, "no_gpu_data"]
    assert words in findings[kind]["message"]
    assert [(row["line"], row["waiting_ns"]) for row in rows] == [(3, 200 * MS), (4, 0)]


def test_a_thread_that_is_pushed_off_its_core_still_computes(read):
    def fill(export):
        export.os_call("close", 0, 1)
        for time in range(0, 200, 40):
            export.on_cpu(time * MS, (time + 4) * MS)
        stay(export, 0, 160, line(3))

    assert [row["waiting_ns"] for row in read(fill)[1]] == [0]


def test_sleepers_are_no_cause_even_without_context_switches(read):
    def fill(export):
        stay(export, 0, 100, line(3))
        stay(export, 0, 100, (f"{STANDARD}/threading.py", 1, "wait"), line(8, "listen"), tid=2)
        stay(export, 0, 100, line(9, "nap"), tid=3)

    findings, rows = read(fill)
    assert [(row["line"], row["share"]) for row in rows] == [(3, 1)]
    assert findings["hot_line"]["line"] == 3


def test_workers_side_by_side_take_no_longer_than_the_wait(read):
    def fill(export):
        export.os_call("waitpid", 0, 100 * MS)
        stay(export, 0, 100, line(3))
        for pid in PID + 1, PID + 2:
            export.on_cpu(0, 80 * MS, pid=pid)
            stay(export, 0, 81, line(20, "work"), pid=pid)

    findings, rows = read(fill)
    assert list(findings) == ["waiting_workers", "hot_line", "no_gpu_data"]
    assert "2 worker processes" in findings["waiting_workers"]["message"]
    assert findings["waiting_workers"]["line"] == 20
    assert [(row["line"], row["total_ns"]) for row in rows] == [(3, 100 * MS), (20, 81 * MS)]


@pytest.mark.parametrize(("version", "words"), [("3.14.8", "3.14 is too new"), ("3.8.1", "old")])
def test_a_python_that_nsys_refuses_is_named(read, version, words):
    def fill(export):
        export.range("work", 0, MS)
        text = (
            f"Unsupported Python version detected: {version} (main) [GCC 15.3.0]. Python Sampling "
            "requires Python version 3.9 or later. Python Sampling is therefore disabled."
        )
        export.insert("DIAGNOSTIC_EVENT", severity=3, text=text)

    assert words in read(fill)[0]["no_python_samples"]["message"]
