"""Putting kernels under nsys and taking them from under it."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jupyter_server.services.kernels.kernelmanager import MappingKernelManager

from support.captures import nvtx_counts, ranges_code, tool_processes, wrap_nsys
from support.jupyter import Kernel
from support.waiting import wait_for

PYTHON = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
HAS_CURVE = hasattr(MappingKernelManager, "transport_encryption")
PID = "import os; print(os.getpid())"


def kernel_and_agent(kernel):
    """A cell's background child is the user's, and keeps nsys's relay of its output alive."""
    return [each for each in tool_processes(kernel) if each.name() not in ("sleep", "nsys-tee")]


def test_the_readmes_curl_example(server):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    script = re.search(r"## From curl.*?```sh\n(.*?)```", readme, re.S)[1]
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env={**os.environ, "URL": server.url, "TOKEN": server.token},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [(row["name"], row["count"]) for row in json.loads(done.stdout)["rows"]] == [("step", 3)]
    report = server.get("reports")["reports"][0]
    assert nvtx_counts(report["file"]) == {"step": 3}
    kernel = Kernel(server, report["kernel_id"])
    kernel.shutdown()
    assert tool_processes(kernel) == []
    assert server.get(f"kernels/{kernel.id}", expect=404)["reason"] == "kernel_not_found"


def test_restarts_stay_under_nsys_until_it_is_disabled(kernel):
    first = kernel.run(PID).text
    assert kernel.post("disable")["state"] == "off"
    waiting = kernel.enable(args=["-t", "nvtx"], restart=False)
    assert (waiting["tool"], waiting["next"]) == (None, {"tool": "nsys", "args": ["-t", "nvtx"]})
    assert kernel.post("start", expect=409)["reason"] == "not_enabled"
    assert kernel.run(PID).text == first

    kernel.restart()
    state = kernel.get()
    assert (state["tool"], state["state"], state["next"]) == ("nsys", "ready", None)
    second = kernel.run(PID).text
    assert kernel.enable(args="--trace=nvtx --stats=true")["capture_args"] == ["--stats=true"]
    assert kernel.run(PID).text == second != first

    kernel.run("import os; os.system('setsid -f sleep 5 >/dev/null 2>&1')")
    before = kernel_and_agent(kernel)
    kernel.restart()
    assert not set(before) & set(tool_processes(kernel))
    assert "NVTX Range Summary" in kernel.post("profile", code=ranges_code("a", 1))["tool_output"]

    state = kernel.post("disable")
    assert (state["id"], state["tool"], state["state"]) == (kernel.id, None, "off")
    assert kernel_and_agent(kernel) == []
    assert kernel.run("1 + 1").text == "2"


def test_refusals_come_before_the_restart(server, kernel, use_nsys, tmp_path):
    kernel.run("kept = 1")
    for args in ("--trcae=nvtx", "--session-new=x", "--trace=nonsense", "-o name", "'open"):
        assert kernel.enable(args=args, expect=400)["hint"]
    use_nsys(tmp_path)
    assert kernel.enable(expect=422)["reason"] == "tool_not_found"
    use_nsys(
        wrap_nsys(tmp_path, "--version", "echo NVIDIA Nsight Systems version 2023.4.1.97; exit")
    )
    assert kernel.enable(expect=422)["reason"] == "tool_too_old"
    assert (kernel.get()["next"], kernel.run("kept").text) == (None, "1")


def test_a_failed_launch_leaves_a_plain_kernel_and_the_tools_words(kernel, use_nsys, tmp_path):
    use_nsys(wrap_nsys(tmp_path, "launch --session-new=cellsight*", "echo no can do >&2; exit 1"))
    error = kernel.enable(expect=422)
    assert "no can do" in error["message"]
    state = kernel.get()
    assert (state["tool"], state["next"], state["error"]) == (None, None, error)
    assert kernel.run("1 + 1").text == "2"


def test_a_kernel_that_runs_elsewhere_is_refused(server, tmp_path):
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\nexec "$@"\n')
    ssh.chmod(0o755)
    server.add_kernelspec("remote", [str(ssh), *PYTHON])
    kernel = server.start_kernel("remote")
    assert kernel.enable(expect=422)["reason"] == "kernel_not_wrappable"
    kernel.shutdown()


def test_a_bash_kernel_beside_a_python_one(server, kernel, tmp_path):
    server.add_kernelspec("bash", [*PYTHON[:2], "bash_kernel", *PYTHON[3:]], language="bash")
    bash = server.start_kernel("bash")
    for each in (bash, kernel):
        each.enable(args="-t nvtx")
    script = tmp_path / "work.py"
    script.write_text(ranges_code("in bash", 4))

    kernel.post("start")
    reply = bash.post("profile", code=f"{sys.executable} {script}; echo done")
    kernel.run(ranges_code("in python", 2))
    assert nvtx_counts(kernel.post("stop")["report"]["file"]) == {"in python": 2}
    assert (reply["status"], reply["outputs"][0]["text"].strip()) == ("ok", "done")
    assert nvtx_counts(reply["report"]["file"]) == {"in bash": 4}

    with ThreadPoolExecutor() as pool:
        pending = pool.submit(bash.post, "profile", code="sleep 600")
        wait_for(lambda: any(each.name() == "sleep" for each in tool_processes(bash)))
        bash.interrupt()
        assert pending.result()["status"] == "interrupted"
    bash.shutdown()


def test_enable_on_start_over_ipc_with_curve_and_what_survives_jupyter(start_server):
    server = start_server(
        "--KernelManager.transport=ipc", "--MappingKernelManager.transport_encryption=required"
    )
    server.add_kernelspec("curve", PYTHON, metadata={"supported_encryption": "curve"})
    settings = server.patch("settings", {"enableOnStart": "nsys", "nsys": {"args": "-t nvtx"}})
    kernel = server.start_kernel("curve")
    info = json.loads((server.tmp / "runtime" / f"kernel-{kernel.id}.json").read_text())
    assert (info["transport"], "curve_publickey" in info) == ("ipc", HAS_CURVE)
    assert kernel.get()["args"] == ["-t", "nvtx"]
    first = kernel.post("profile", code=ranges_code("early", 2))["report"]
    assert nvtx_counts(first["file"]) == {"early": 2}

    left_running = kernel.post("start")["report_id"]
    kernel.run(ranges_code("late", 3))
    server.stop()
    assert list(server.tmp.glob("cellsight*")) == []
    server.start()
    assert server.get("settings") == settings
    reports = server.get("reports")["reports"]
    assert [(each["id"], each["state"]) for each in reports] == [
        (left_running, "ready"),
        (first["id"], "ready"),
    ]
    assert nvtx_counts(reports[0]["file"]) == {"late": 3}


def test_default_flags_reach_a_kernel_that_was_enabled_without_its_own(server, kernel, request):
    request.addfinalizer(lambda: server.patch("settings", {"nsys": None}))
    kernel.enable()
    server.patch("settings", {"nsys": {"args": "--stats=true"}})
    assert (kernel.get()["capture_args"], kernel.get()["next"]) == (["--stats=true"], None)

    server.patch("settings", {"nsys": {"args": "--trace=nvtx"}})
    assert kernel.get()["next"] == {"tool": "nsys", "args": ["--trace=nvtx"]}
    kernel.restart()
    assert (kernel.get()["args"], kernel.get()["next"]) == (["--trace=nvtx"], None)

    kernel.enable(args="--trace=nvtx")
    server.patch("settings", {"nsys": {"args": "--trace=osrt"}})
    assert (kernel.get()["args"], kernel.get()["next"]) == (["--trace=nvtx"], None)
