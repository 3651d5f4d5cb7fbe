"""What real workloads do to ncu: many launches, torn reports and profiling errors."""

import sys

from support import ncu_stand_in
from support.captures import tool_processes
from support.ncu_stand_in import PLUG_IN
from support.waiting import wait_for

BUSY = "==ERROR== Profiling failed because a driver resource was unavailable."


def names(server, reply):
    rows = server.get(f"reports/{reply['report']['id']}/tables/launches")["rows"]
    return [row["name"].partition("(")[0] for row in sorted(rows, key=lambda row: row["id"])]


def test_filters_given_when_enabling_limit_what_is_measured(
    server, kernel, use_stand_in, sample, tmp_path
):
    use_stand_in(sample)
    refusal = kernel.enable("ncu", args="--nvtx-include step/", expect=400)
    assert (refusal["reason"], "measure more" in refusal["message"]) == ("flag_misplaced", True)
    assert kernel.enable("ncu", args="-k 'regex:('", expect=400)["reason"] == "invalid_flag_value"

    kernel.enable("ncu", args="-k regex:addConst --devices 1 --nvtx-exclude warm-up -s 1 -c 2")
    kernel.run(PLUG_IN + "import nvtx\ngpu.launch(device=1)")
    passed_over = (
        "held = nvtx.start_range('warm-up'); gpu.launch(device=1); nvtx.end_range(held)\n"
        "gpu.launch(device=0)\n"
    )
    reply = kernel.post("profile", code=passed_over + "gpu.launch(device=1)\n" * 2)
    assert names(server, reply) == ["addConstDouble"]
    assert len(ncu_stand_in.profiled(tmp_path)) == 1
    assert "--kernel-name=regex:addConst --devices=1" in reply["tool_output"]
    assert "from the kernel's start" in reply["tool_output"]

    reply = kernel.post("profile", code="gpu.launch(device=1)\n" * 2)
    assert names(server, reply) == ["addConstDouble"]
    assert "count is used up" in reply["tool_output"]
    refusal = kernel.post("profile", code="gpu.launch(device=1)", expect=422)
    assert (refusal["reason"], "count is used up" in refusal["message"]) == ("no_kernels", True)


def test_a_torn_last_block_costs_only_its_own_launch(server, kernel, use_stand_in, sample):
    use_stand_in(sample)
    kernel.enable("ncu")
    kernel.run(PLUG_IN)
    reply = kernel.post("profile", code="gpu.launch(); gpu.launch(); gpu.launch(torn=True)")
    assert len(names(server, reply)) == 2
    assert "profiled 3 launches, but the report has only 2" in reply["tool_output"]

    refusal = kernel.post("profile", code="gpu.launch(torn=True)", expect=422)
    assert refusal["reason"] == "launches_unwritten"

    # The torn launches are whole by now, and belong to their own captures.
    reply = kernel.post("profile", code="gpu.launch(delay_s=1)")
    assert (len(names(server, reply)), "has only" in reply["tool_output"]) == (1, False)


def test_cuda_profiler_stop_ends_no_capture(server, kernel, use_stand_in, sample):
    use_stand_in(sample)
    kernel.enable("ncu")
    kernel.run(PLUG_IN)
    reply = kernel.post("profile", code="gpu.launch(); gpu.stop_profiler(); gpu.launch()")
    assert len(names(server, reply)) == 2


def test_a_profiling_error_is_met_before_the_restart(
    server, use_stand_in, sample, tmp_path, request
):
    use_stand_in(sample)
    ncu_stand_in.install_driver(tmp_path)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("driver", argv, env={"LD_LIBRARY_PATH": str(tmp_path)})
    kernel = server.start_kernel("driver")
    request.addfinalizer(kernel.shutdown)
    kernel.run("kept = 7")

    args = "--cache-control none -k other -s 5 --devices 1"
    ncu_stand_in.set_fault(tmp_path, BUSY)
    refusal = kernel.enable("ncu", args=args, expect=422)
    assert (refusal["reason"], BUSY in refusal["message"]) == ("counters_busy", True)
    ncu_stand_in.set_fault(tmp_path, "==ERROR== Something new.")
    refusal = kernel.enable("ncu", args=args, expect=422)
    assert (refusal["reason"], "Something new." in refusal["message"]) == ("tool_failed", True)
    assert (kernel.run("kept").text, kernel.get()["tool"]) == ("7", None)

    (tmp_path / "fault").unlink()
    assert kernel.enable("ncu", args=args)["tool"] == "ncu"
    tried = ncu_stand_in.profiled(tmp_path)
    assert len(tried) == 3
    assert "--cache-control=none" in tried[-1]
    assert list(server.tmp.glob("ncu-rehearsal-*")) == []


def await_error(kernel, reason):
    def probe():
        error = kernel.get()["error"]
        return error if error and error["reason"] == reason else None

    return wait_for(probe, 30, f"the kernel's error {reason}")


def test_a_kernel_that_ncu_kills_says_why(kernel, use_stand_in, sample, tmp_path):
    use_stand_in(sample)
    kernel.enable("ncu")
    kernel.run(PLUG_IN)
    code = f"""\
gpu.say("==ERROR== ERR_NVGPUCTRPERM, which did no harm")
gpu.launch()
gpu.set_fault(__import__("pathlib").Path({str(tmp_path)!r}), {BUSY!r})
gpu.launch()
"""
    reply = kernel.post("profile", code=code)
    assert (reply["status"], reply["outputs"][-1]["ename"]) == ("error", "KernelDied")
    assert reply["report"]["state"] == "ready"
    error = await_error(kernel, "counters_busy")
    for text in (reply["outputs"][-1]["evalue"], f"{error['message']} {error['hint']}"):
        assert "ncu killed the kernel" in text
        assert (BUSY in text, "dcgmi profile --pause" in text) == (True, True)
        assert "--clock-control reset" not in text

    # With no launch before the error, there is no report either.
    kernel.run(PLUG_IN)
    refusal = kernel.post("profile", code="gpu.launch()", expect=422)
    assert (refusal["reason"], "ncu killed" in refusal["message"]) == ("counters_busy", True)


def test_a_kernel_that_kills_itself_is_not_blamed_on_ncu(kernel, use_stand_in, sample):
    use_stand_in(sample)
    kernel.enable("ncu")
    kernel.run(PLUG_IN)
    reply = kernel.post("profile", code="gpu.launch(); import os; os.kill(os.getpid(), 9)")
    assert reply["outputs"][-1]["ename"] == "KernelDied"
    assert "ncu" not in reply["outputs"][-1]["evalue"]


def test_a_killed_ncu_may_have_left_the_clocks_locked(
    server, kernel, use_stand_in, sample, tmp_path
):
    use_stand_in(sample)

    def error_after(ending, args=""):
        kernel.enable("ncu", args=args)
        kernel.run(PLUG_IN)
        kernel.post("profile", code="gpu.launch()")
        (growing,) = server.tmp.glob("*/*/growing.ncu-rep")
        ending([each for each in tool_processes(kernel) if "--nvtx" in each.cmdline()])
        wait_for(lambda: not growing.exists())
        return kernel.get()["error"] or {"hint": ""}

    def kill(ncu):
        for process in ncu:
            process.kill()

    def hang_at_a_restart(ncu):
        for process in ncu:
            process.suspend()
        kernel.restart()

    fix = f"{tmp_path}/ncu' --clock-control reset"
    for ending in (kill, hang_at_a_restart):
        error = error_after(ending)
        assert (error.get("reason"), fix in error["hint"]) == ("clocks_locked", True)
    assert fix not in error_after(lambda _: kernel.restart())["hint"]
    assert fix not in error_after(kill, "--clock-control none")["hint"]
