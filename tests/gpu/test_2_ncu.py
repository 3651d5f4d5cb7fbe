"""What only a real ncu on a real GPU can show."""

import subprocess

import pytest
from on_gpu import (
    SET_UP,
    enable_ncu,
    gpu_kernel,
    launched,
    ncu_command,
    need_gpu,
    need_package,
    run_ok,
)

from support.waiting import wait_for

TRAINING = """
import torch
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.Tanh()).cuda()
batch = torch.randn(256, 256, device="cuda")
def train(steps):
    for _ in range(steps):
        model(batch).sum().backward()
train(1)
"""


@pytest.fixture(scope="module")
def profiled(server):
    with gpu_kernel(server, "ncu", SET_UP) as kernel:
        yield kernel


def test_one_launch_reaches_the_report_without_another_behind_it(server, profiled):
    for _ in range(2):
        reply = profiled.post("profile", code="gpu.launch('first')")
        assert launched(server, reply["report"]) == ["first"]


def test_a_capture_filters_prints_and_notices_that_it_is_empty(server, profiled):
    code = "gpu.launch('first'); gpu.launch('second')"
    reply = profiled.post("profile", code=code, args="-k second --page details")
    assert launched(server, reply["report"]) == ["second"]
    assert "Speed Of Light" in reply["tool_output"]
    assert profiled.post("profile", code="pass", expect=422)["reason"] == "no_kernels"


def test_a_profiling_error_is_met_before_the_restart(profiled):
    refusal = enable_ncu(profiled, "--metrics=no__such_metric.sum", "-k", "other", expect=422)
    assert "tried on one empty GPU kernel" in refusal["message"]
    assert "no__such_metric" in refusal["message"]
    run_ok(profiled, "gpu")


def test_filters_given_when_enabling_count_over_all_captures(server, profiled):
    """This also tries ncu while the kernel's earlier ncu, which has profiled, is still running."""
    enable_ncu(profiled, "-k", "second", "--devices=0", "-s1", "-c2")
    run_ok(profiled, SET_UP + "gpu.launch('second')")
    code = "gpu.launch('first'); gpu.launch('second'); gpu.launch('second')"
    for used_up in (False, True):
        reply = profiled.post("profile", code=code)
        assert launched(server, reply["report"]) == ["second"]
        assert ("count is used up" in reply["tool_output"]) == used_up
    assert profiled.post("profile", code=code, expect=422)["reason"] == "no_kernels"


def test_ncu_follows_the_handover_even_if_it_follows_no_child(server):
    with gpu_kernel(server, "ncu", SET_UP, "--target-processes=application-only") as kernel:
        reply = kernel.post("profile", code="gpu.launch('first')")
        assert launched(server, reply["report"]) == ["first"]


def test_a_kernel_that_ncu_kills_says_why(server):
    with gpu_kernel(server, "ncu", SET_UP) as kernel:
        code = "gpu.launch('fail'); time.sleep(10)"
        reply = server.request("POST", f"kernels/{kernel.id}/profile", json={"code": code})
        assert "ncu killed the kernel" in reply.text
        assert "ncu killed the kernel" in wait_for(lambda: kernel.get()["error"], 20)["message"]


def test_the_probe_gives_ncu_something_to_profile(server, cellsight, tmp_path):
    need_gpu()
    command = [*ncu_command(server), "-o", tmp_path / "probe", cellsight, "gpu-probe"]
    said = subprocess.check_output(command, text=True)
    # The daemon takes a log without such a line to mean that ncu was killed.
    assert ("Launched" in said, "==PROF== Report:" in said) == (True, True), said
    assert launched(server, server.add_report(tmp_path / "probe.ncu-rep")) == ["cellsight_probe"]


def test_the_doctor_finds_nothing_missing(server):
    need_gpu()
    needed = ("ncu", "driver", "counters", "nvtx")
    checks = [check for check in server.get("doctor")["checks"] if check["id"] in needed]
    assert [check for check in checks if check["status"] != "ok"] == []


def test_a_training_cell_is_not_replayed_whole(server):
    """PyTorch launches its backward pass from a thread of its own."""
    need_package("torch")
    flags = ("--kernel-name-base=demangled", "-k", "regex:tanh_backward", "-c3")
    with gpu_kernel(server, "ncu", TRAINING, *flags, memory_mib=256) as kernel:
        assert len(launched(server, kernel.post("profile", code="train(200)")["report"])) == 3
