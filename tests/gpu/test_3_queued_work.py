"""GPU work that a cell leaves queued, and our own wait for it."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from on_gpu import SET_UP, gpu_kernel, rows, run_ok, summary

from support.waiting import wait_for


@pytest.fixture(scope="module")
def profiled(server):
    with gpu_kernel(server, "nsys", SET_UP) as kernel:
        yield kernel


@pytest.fixture(scope="module")
def queued(profiled):
    return profiled.post("profile", code="gpu.spin(2)")["report"]


def waits(server, report):
    calls = rows(server, report, "cuda_api_sum")
    return {row["name"]: row["count"] for row in calls if "Synchronize" in row["name"]}


def test_it_counts_in_the_cells_time(server, queued):
    (cell,) = summary(server, queued)["cells"]
    assert cell["total_ns"] > 1.9e9


def test_deleting_a_synchronize_gains_nothing(server, profiled, queued):
    waited = profiled.post("profile", code="gpu.spin(2); gpu.synchronize()")["report"]
    times = [summary(server, report)["cells"][0]["total_ns"] for report in (queued, waited)]
    assert times[0] == pytest.approx(times[1], rel=0.2)
    assert waits(server, waited) == {"cuCtxSynchronize": 1}


def test_our_wait_is_not_among_the_cuda_calls(server, queued):
    assert "cuLaunchKernel" in [row["name"] for row in rows(server, queued, "cuda_api_sum")]
    assert waits(server, queued) == {}


def test_our_wait_can_be_interrupted(server, profiled, tmp_path):
    marker = tmp_path / "queued"
    code = f"gpu.spin(8); open('{marker}', 'w').close()"
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(profiled.post, "profile", code=code)
        wait_for(marker.exists)
        time.sleep(1)
        profiled.interrupt()
        reply = pending.result()
    assert "wait for the GPU was interrupted" in reply["tool_output"]
    assert summary(server, reply["report"])["cells"][0]["total_ns"] < 6e9
    run_ok(profiled, "gpu.synchronize()")


def test_our_wait_reports_a_cuda_error(profiled):
    """Last, since the error spoils the kernel's CUDA context."""
    reply = profiled.post("profile", code="gpu.spin(0.2); gpu.launch('fail')")
    assert "CUDA_ERROR_" in str([reply["outputs"], reply["tool_output"]])
