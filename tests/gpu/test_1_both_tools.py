"""Both tools on CUDA work that needs nothing but the driver."""

import pytest
from on_gpu import SET_UP, gpu_kernel, launched, newest_report, umask_of

from support.waiting import wait_for


@pytest.fixture(scope="module", params=["ncu", "nsys"])
def tool(request):
    return request.param


@pytest.fixture(scope="module")
def profiled(server, tool):
    with gpu_kernel(server, tool, SET_UP) as kernel:
        yield kernel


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


def test_a_stopped_profiler_ends_no_capture(server, profiled):
    code = "gpu.launch('first'); gpu.stop_profiler(); gpu.launch('second')"
    assert launched(server, profiled.post("profile", code=code)["report"]) == ["first", "second"]


def test_the_umask_is_a_plain_kernels(profiled, kernel):
    assert umask_of(profiled) == umask_of(kernel)
