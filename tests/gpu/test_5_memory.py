"""Unified memory and memory in use, which need their own flags. Answers are model-labelled."""

import pytest
from on_gpu import need_gpu, need_package, rows, run_ok, summary

FLAGS = ["--cuda-um-gpu-page-faults=true", "--cuda-memory-usage=true"]
BYTES = 2**26

# The CPU fills a small buffer, so that the kernel's first touch of each page faults.
SET_UP = f"""
import ctypes, cupy
memory = cupy.cuda.malloc_managed({BYTES})
field = cupy.ndarray({BYTES}, dtype=cupy.uint8, memptr=memory)
field += 1
cupy.cuda.runtime.deviceSynchronize()
ctypes.memset(memory.ptr, 0, {BYTES})
"""


@pytest.fixture(scope="module")
def kernel(server):
    need_gpu(256)
    need_package("cupy")
    kernel = server.start_kernel()
    try:
        kernel.enable("nsys", args=FLAGS)
        run_ok(kernel, SET_UP)
        yield kernel
    finally:
        kernel.shutdown()


def profile(kernel, code, name):
    reply = kernel.post("profile", code=code, name=name)
    assert reply["status"] == "ok", reply["outputs"]
    return reply["report"]


def finding_ids(server, report):
    return [finding["id"] for finding in summary(server, report)["findings"]]


def test_the_first_touch_faults_and_the_second_does_not(server, kernel):
    first, second = (profile(kernel, "field += 1", name) for name in ("first_touch", "resident"))
    assert "page_faults" in finding_ids(server, first)
    assert rows(server, first, "page_fault_sum")
    assert "page_faults" not in finding_ids(server, second)


def test_an_allocation_shows_as_memory_in_use(server, kernel):
    code = f"block = cupy.cuda.runtime.malloc({BYTES})\nfield += 1\ncupy.cuda.runtime.free(block)"
    counters = rows(server, profile(kernel, code, "memory_in_use"), "counters")
    assert [row["max"] for row in counters if row["name"].startswith("Device memory")] == [BYTES]


def test_launches_that_build_a_graph_are_not_missing_kernels(server, kernel):
    code = """
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    for _ in range(20):
        field += 1
    stream.end_capture().launch(stream)
    stream.synchronize()
"""
    assert "missing_kernels" not in finding_ids(server, profile(kernel, code, "graph_capture"))
