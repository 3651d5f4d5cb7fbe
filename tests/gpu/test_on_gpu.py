"""Both tools on a real CUDA workload. tests/gpu/run runs these; they have not yet met a GPU."""

import pytest
import workload

from support.waiting import wait_for

NO_GPU = workload.why_no_gpu()
pytestmark = pytest.mark.skipif(NO_GPU is not None, reason=str(NO_GPU))

# A launch outside any capture, and long enough to be still running if nothing waited for it.
SET_UP = f"""
import runpy, time
gpu = runpy.run_path({workload.__file__!r})["Gpu"]()
gpu.launch("before", 10_000_000)
"""


@pytest.fixture(scope="module", params=["nsys", "ncu"])
def tool(request):
    return request.param


@pytest.fixture(scope="module")
def profiled(server, tool):
    kernel = server.start_kernel()
    kernel.enable(tool)
    result = kernel.run(SET_UP)
    assert result.status == "ok", result.text
    yield kernel
    kernel.shutdown()


def launched(server, report):
    """The names of the GPU kernels in a report, one for each launch."""
    table = "launches" if report["tool"] == "ncu" else "cuda_gpu_kern_sum"
    rows = server.get(f"reports/{report['id']}/tables/{table}")["rows"]
    return sorted(row["name"].partition("(")[0] for row in rows for _ in range(row.get("count", 1)))


def newest_report(server):
    return server.get("reports", limit=1)["reports"][0]


def test_the_doctor_finds_nothing_missing(server):
    needed = ("nsys", "ncu", "driver", "counters", "nvtx")
    checks = [check for check in server.get("doctor")["checks"] if check["id"] in needed]
    assert [check for check in checks if check["status"] != "ok"] == []


def test_two_captures_in_a_row_hold_their_own_launches(server, profiled):
    code = "gpu.launch('first'); gpu.launch('first', 1_000_000)"
    first = profiled.post("profile", code=code, wait=False, expect=202)["report"]
    second = profiled.post("profile", code="gpu.launch('second')")["report"]
    profiled.run("gpu.launch('after')")
    assert launched(server, first) == ["first", "first"]
    assert launched(server, second) == ["second"]


def test_a_magic_sees_a_second_thread(server, profiled, tool):
    result = profiled.run(f"%%{tool}\ngpu.launch('first')\ngpu.launch_from_thread('threaded')")
    assert result.status == "ok", result.text
    assert launched(server, newest_report(server)) == ["first", "threaded"]


def test_an_interrupt_leaves_the_kernel_and_the_report(server, profiled, tool, tmp_path):
    marker = tmp_path / "running"
    body = f"gpu.launch('first')\nopen('{marker}', 'w').close()\nwhile True: time.sleep(0.05)"
    pending = profiled.send(f"%%{tool}\n{body}")
    wait_for(marker.exists)
    profiled.interrupt()
    assert "KeyboardInterrupt" in pending().text
    assert launched(server, newest_report(server)) == ["first"]
    report = profiled.post("profile", code="gpu.launch('second')")["report"]
    assert launched(server, report) == ["second"]


def test_ncu_filters_prints_and_notices_an_empty_capture(server, profiled, tool):
    if tool != "ncu":
        pytest.skip("these flags are ncu's")
    code = "gpu.launch('first'); gpu.launch('second')"
    reply = profiled.post("profile", code=code, args="-k second --page details")
    assert launched(server, reply["report"]) == ["second"]
    assert "Speed Of Light" in reply["tool_output"]
    assert profiled.post("profile", code="pass", expect=422)["reason"] == "no_kernels"
