"""Nsight Compute captures. A stand-in launches the kernel; the real ncu does all the rest."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from support.captures import tool_processes
from support.ncu_stand_in import PLUG_IN
from support.waiting import wait_for


def launches(report):
    """The names of a report's kernels, as the real ncu reads them."""
    command = ["ncu", "-i", report["file"], "--csv", "--page=raw", "--print-kernel-base=function"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [row["Kernel Name"] for row in csv.DictReader(lines) if row["ID"]]


def begin_endless_cell(kernel, code, marker):
    pending = kernel.send(
        f"{code}\nopen('{marker}', 'w').close()\nwhile True: __import__('time').sleep(0.05)"
    )
    wait_for(marker.exists)
    return pending


@pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="this machine has a driver")
def test_the_real_ncu_is_refused_without_a_driver(kernel):
    kernel.run("kept = 7")
    refusal = kernel.enable("ncu", expect=422)
    assert refusal["reason"] == "driver_missing"
    assert "failed to connect to the CUDA driver" in refusal["message"]
    assert "nvidia-smi" in kernel.run("%ncu enable --set full").text
    assert kernel.enable("ncu", args="--page raw", expect=400)["reason"] == "flag_misplaced"
    assert (kernel.run("kept").text, kernel.get()["tool"], kernel.get()["next"]) == (
        "7",
        None,
        None,
    )


def test_an_interrupt_spares_a_kernel_under_the_real_ncu(server, kernel, ncu, tmp_path, request):
    # With no process to profile, the real ncu launches without looking for a driver.
    wrapper = tmp_path / "ncu"
    wrapper.write_text(f'#!/bin/sh\n"{ncu}" --target-processes-filter=nothing "$@"\n')
    wrapper.chmod(0o755)
    server.patch("settings", {"ncu": {"installationPath": str(wrapper)}})
    request.addfinalizer(lambda: server.patch("settings", {"ncu": None}))
    assert kernel.enable("ncu")["tool"] == "ncu"

    pending = begin_endless_cell(kernel, "kept = 7", tmp_path / "running")
    kernel.interrupt()
    assert "KeyboardInterrupt" in pending().text
    assert (kernel.run("kept").text, kernel.get()["tool"]) == ("7", "ncu")

    kernel.run("import subprocess; subprocess.Popen(['sleep', '600'])")
    kernel.post("disable")
    wait_for(lambda: not tool_processes(kernel))


def test_a_kernel_without_nvtx_is_refused(server, use_stand_in, sample, tmp_path, request):
    use_stand_in(sample)
    (tmp_path / "nvtx.py").write_text("raise ImportError('not in this environment')")
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("no-nvtx", argv, env={"PYTHONPATH": str(tmp_path)})
    kernel = server.start_kernel("no-nvtx")
    request.addfinalizer(kernel.shutdown)
    kernel.run("kept = 7")
    refusal = kernel.enable("ncu", expect=422)
    assert (refusal["reason"], kernel.run("kept").text) == ("nvtx_missing", "7")
    assert "%pip install nvtx" in refusal["hint"]


def test_failures_interrupts_and_a_busy_kernel(server, kernel, use_stand_in, sample, tmp_path):
    use_stand_in(sample)
    assert kernel.enable("ncu", args="--cache-control none")["tool"] == "ncu"
    kernel.run(PLUG_IN)
    assert kernel.post("profile", code="1", expect=422)["reason"] == "no_kernels"

    words = "==ERROR== Profiling failed because a driver resource was unavailable."
    failure = kernel.post("profile", code=f"gpu.say({words!r})", expect=422)
    assert (failure["reason"], words in failure["message"]) == ("counters_busy", True)

    kernel.post("start")
    pending = begin_endless_cell(kernel, "gpu.launch()", tmp_path / "running")
    assert kernel.post("stop", expect=409)["reason"] == "kernel_busy"
    kernel.interrupt()
    assert "KeyboardInterrupt" in pending().text
    reply = kernel.post("stop")
    assert len(launches(reply["report"])) == 1
    assert "growing report for this kernel now takes" in reply["tool_output"]

    result = kernel.run("%%ncu\nprint('ran')")
    assert (result.status, result.text.startswith("ran\n")) == ("error", True)
    assert "No GPU kernel was profiled during the capture" in result.text


def test_each_capture_gets_its_own_launches(server, kernel, use_stand_in, shared_reports):
    source = shared_reports / "sgemm-vs-cublas.ncu-rep"
    names = launches({"file": source})
    use_stand_in(source)
    kernel.enable("ncu")
    kernel.run(PLUG_IN + "gpu.launch()")

    code = "gpu.launch()\ngpu.launch(delay_s=0.5)"
    first = kernel.post("profile", code=code, args="-o 100%")["report"]
    assert (first["name"], launches(first)) == ("100%.ncu-rep", names[:2])

    kernel.run("gpu.launch()")
    result = kernel.run("%%ncu -s 1 --page raw --csv -o second\ngpu.launch()\ngpu.launch()")
    assert launches({"file": server.root / "second.ncu-rep"}) == [names[3]]
    [printed] = [line for line in result.text.splitlines() if line.startswith('"0",')]
    assert names[3] in printed
    assert "second.ncu-rep" in result.outputs[-1]["data"]["text/html"]

    kernel.run("%ncu start -k misspelt\ngpu.say('==ERROR== Failed to save memory for replay')")
    kernel.run("gpu.launch()")
    reply = kernel.post("stop")
    assert launches(reply["report"]) == [names[4]]
    assert "No GPU kernel matches the filter" in reply["tool_output"]
    assert "Collect fewer metrics" in reply["tool_output"]
