"""cellsight.open, last and compare."""

import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import cellsight as api
from support.reports import HOSTILE, KERNEL, MS, Terminal, ncu_sample, write_steps


@pytest.fixture(autouse=True)
def terminal(cellsight, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("CELLSIGHT_KERNEL_ID", raising=False)
    monkeypatch.chdir(tmp_path)
    return Terminal(cellsight, tmp_path)


def refusal(function, *args, **options):
    with pytest.raises(api.ReportError) as caught:
        function(*args, **options)
    return caught.value


def test_a_report_has_the_command_line_s_answers(terminal, tmp_path, monkeypatch):
    file = write_steps(tmp_path / "--a=b é.sqlite")
    report = api.open(file.name)
    monkeypatch.chdir("/")
    printed = terminal.json("report", file)
    assert {**report.summary, "tables": printed["tables"]} == printed
    assert report.summary.gpus[0].busy_ns == report.summary["gpu_busy_ns"] == 40 * MS
    idle = report.findings[0]
    assert (type(idle), idle.id, idle.launch) == (api.Finding, "gpu_idle", None)
    assert repr(idle).startswith("The GPU is idle")
    assert not hasattr(idle, "cost")
    assert report.table("nvtx_sum") == printed["tables"]["nvtx_sum"]
    assert report.summarize(start_ns=0, end_ns=2e7).gpu_busy_ns == 8 * MS
    assert report.table("cuda_gpu_kern_sum", end_ns=20 * MS, search="GEMM")[0].count == 2
    assert pickle.loads(pickle.dumps(report)).summary == report.summary


def test_it_displays_as_its_summary(tmp_path):
    from IPython.core.formatters import DisplayFormatter

    report = api.open(write_steps(tmp_path / "run.sqlite"))
    shown, _ = DisplayFormatter().format(report)
    assert "GPU 0 busy: 40.0 ms" in shown["text/plain"]
    assert ("&lt;img" in shown["text/html"], HOSTILE in shown["text/html"]) == (True, False)
    shown, _ = DisplayFormatter().format(report.table("cuda_gpu_kern_sum"))
    assert shown["text/plain"].split()[:3] == ["name", "count", "total_ns"]


def test_a_table_goes_into_pandas(tmp_path, ncu):
    report = api.open(write_steps(tmp_path / "run.sqlite"))
    table = report.table("cuda_gpu_kern_sum")
    frame = pd.DataFrame(table)
    assert list(frame.columns) == table.columns
    assert (frame["name"][0], frame["total_ns"].sum()) == (KERNEL, 40 * MS)
    assert frame["total_ns"].dtype == "int64"
    empty = report.table("osrt_sum")
    assert pd.DataFrame(empty, columns=empty.columns)["total_ns"].sum() == 0
    assert list(pd.DataFrame(report.findings)["id"]) == [each.id for each in report.findings]
    launches = api.open(ncu_sample(ncu, "sobelFloat"), ncu=ncu).table("launches")
    assert list(pd.DataFrame(launches)["id"]) == [0]


def test_a_comparison_has_the_verdict(terminal, tmp_path):
    slow, quick = (
        write_steps(tmp_path / "a.sqlite", kernel_ms=6),
        write_steps(tmp_path / "b.sqlite"),
    )
    comparison = api.compare(api.open(slow), str(quick))
    assert (comparison.verdict, comparison.reason) == ("faster", None)
    assert comparison.speedup == pytest.approx(1.2)
    assert comparison.table() == terminal.json("compare", slow, quick)["rows"]
    assert [row.delta_ns for row in comparison.table("kernel")] == [-20 * MS]
    assert f"{comparison}\n" == terminal.run("compare", slow, quick)[0]


def test_errors_name_their_cause(tmp_path):
    assert refusal(api.open, "gone.nsys-rep").reason == "file_not_found"
    assert refusal(api.open, []).reason == "missing_field"
    assert refusal(api.last).reason == "report_not_found"
    file = write_steps(tmp_path / "run.sqlite")
    report = api.open(file)
    assert "Its tables are: cuda_gpu_kern_sum" in str(refusal(report.table, "kernels"))
    write_steps(tmp_path / "other.sqlite", steps=300).replace(file)
    assert refusal(report.table, "steps").reason == "report_changed"
    assert refusal(api.compare, report, file).reason == "report_changed"


def test_it_needs_neither_jupyter_nor_pandas(tmp_path):
    write_steps(tmp_path / "run.sqlite")
    code = (
        "import sys, cellsight; repr(cellsight.open('run.sqlite').table('steps'));"
        "print({'jupyter_server', 'tornado', 'IPython', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_last_is_the_newest_capture_and_in_a_kernel_its_own(server, kernel, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(server.data))
    other = server.start_kernel()
    try:
        files = []
        for each in (kernel, other):
            each.enable(args="--trace=nvtx --sample=none")
            files.append(each.post("profile", code="pass")["report"]["file"])
        server.add_report(write_steps(server.root / "only_opened.sqlite"))
        assert list(map(str, api.last().paths)) == files[1:]

        # A sanitizer cannot start under nsys, so the kernel runs the installed program.
        code = "import os, cellsight; os.environ.pop('CELLSIGHT_EXECUTABLE', 0); cellsight.last()"
        shown = kernel.run(code)
        assert shown.text.startswith(f"{files[0]} (Nsight Systems)\nCell time"), shown.text

        other.post("start")
        assert refusal(api.last).reason == "report_not_ready"
        Path(other.post("stop")["report"]["file"]).unlink()
        assert refusal(api.last).reason == "file_not_found"
    finally:
        other.shutdown()
