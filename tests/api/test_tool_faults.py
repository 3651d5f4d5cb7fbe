"""A kernel that kills itself, an nsys that hangs or misplaces its report, a daemon that is down."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.captures import losing_nsys, ranges_code, tool_processes, wrap_nsys
from support.faults import ARGS, Subject, counts_in, suspended
from support.waiting import wait_for


def test_a_cell_that_kills_its_kernel_gives_its_report(server, kernel):
    kernel.enable(args=ARGS)
    # Whether a dying kernel's announcement of its cell gets out is chance. Here it never does.
    kernel.run("get_ipython().kernel._publish_execute_input = lambda *_, **__: None")
    reply = kernel.post("profile", code="import os; os._exit(1)")
    assert (reply["status"], reply["outputs"][-1]["ename"]) == ("error", "KernelDied")
    assert server.get(f"reports/{reply['report']['id']}/summary")["duration_ns"] > 0
    assert "The kernel ended during the capture" in reply["tool_output"]
    assert [cell["source"] for cell in reply["report"]["cells"]] == ["import os; os._exit(1)"]
    wait_for(lambda: "restarting kernel" in server.log().partition(kernel.id)[2])
    wait_for(lambda: any("ipykernel_launcher" in each.cmdline() for each in tool_processes(kernel)))
    assert kernel.get()["state"] == "ready"


def test_a_kernel_is_interrupted_and_shut_down_while_nsys_starts_it(kernel):
    kernel.enable(args=ARGS, restart=False)
    kernel.restart()
    kernel.interrupt()
    assert kernel.get()["tool"] == "nsys"
    kernel.restart()
    kernel.shutdown()
    assert tool_processes(kernel) == []


def test_a_hung_nsys_is_given_up_on_and_costs_no_variables(server):
    subjects = starting, stopping, writing = Subject(server), Subject(server), Subject(server)
    agents = [each.part_of_nsys("--start-agent") for each in subjects]
    lost_id, _ = stopping.capture("collecting")
    late_id, expected = writing.capture("finishing")
    with suspended(*agents), ThreadPoolExecutor() as pool:
        start = pool.submit(starting.kernel.post, "start", expect=504)
        assert stopping.kernel.post("stop", expect=504)["reason"] == "tool_timeout"
        assert start.result()["reason"] == "tool_timeout"
        # Writing may rightly take long. Meanwhile the kernel runs, and a restart frees it.
        writing.assert_variables_kept()
        writing.restart()
        writing.check_capture()
    assert server.get(f"reports/{lost_id}")["state"] == "failed"
    assert counts_in(server, late_id) == expected
    for each in subjects:
        each.check_capture()
        each.assert_variables_kept()
        each.kernel.shutdown()
        wait_for(lambda kernel=each.kernel: not tool_processes(kernel))


def test_an_nsys_that_hangs_at_launch_leaves_a_plain_kernel(kernel, use_nsys, tmp_path):
    use_nsys(wrap_nsys(tmp_path, "launch --session-new=cellsight*", "kill -STOP $$"))
    assert kernel.enable(expect=422)["reason"] == "tool_timeout"
    assert (kernel.get()["tool"], kernel.run("1 + 1").text) == (None, "2")
    wait_for(lambda: not tool_processes(kernel))


@pytest.mark.parametrize("loss", ["launch", "unknown"])
def test_nsys_is_started_again_if_it_fails_at_launch(server, kernel, use_nsys, tmp_path, loss):
    use_nsys(losing_nsys(tmp_path, loss, 2))
    assert kernel.enable(args=ARGS)["state"] == "ready"
    (tmp_path / "tries").unlink()
    kernel.restart()
    report_id = kernel.post("profile", code=ranges_code("work", 2))["report"]["id"]
    assert counts_in(server, report_id) == {"work": 2}
    assert (tmp_path / "tries").stat().st_size == 3


def test_a_third_loss_at_launch_leaves_a_plain_kernel(kernel, use_nsys, tmp_path):
    use_nsys(losing_nsys(tmp_path, "launch", 9))
    error = kernel.enable(args=ARGS, expect=422)
    assert (error["reason"], (tmp_path / "tries").stat().st_size) == ("tool_died", 3)
    assert "End of file" in error["message"]
    assert (kernel.get()["tool"], kernel.run("1 + 1").text) == (None, "2")
    wait_for(lambda: not tool_processes(kernel))


def test_a_report_that_strays_is_rescued(server, kernel, use_nsys, tmp_path):
    # With its folder gone, the real nsys puts the report in TMPDIR and still exits with 0.
    sabotage = 'find "$TMPDIR" -maxdepth 1 -name "*-*-*-*-*" -type d -delete'
    use_nsys(wrap_nsys(tmp_path, "stop *", sabotage))
    kernel.enable(args=ARGS)
    report = kernel.post("profile", code=ranges_code("stray", 3), name="stray")["report"]
    assert Path(report["file"]) == server.root / "stray.nsys-rep"
    assert counts_in(server, report["id"]) == {"stray": 3}


@pytest.mark.parametrize("executable", ["/bin/false", "/no/such/program"])
def test_jupyter_works_without_the_daemon(start_server, executable):
    server = start_server(env={"CELLSIGHT_EXECUTABLE": executable})
    assert server.start_kernel().run("1 + 1").text == "2"
    assert server.get("status", expect=503)["reason"] == "daemon_unavailable"


def test_a_kernel_starts_while_the_daemon_hangs(server):
    with suspended(server.daemon()):
        kernel = server.start_kernel()
        assert kernel.run("1 + 1").text == "2"
    assert wait_for(kernel.get)["state"] == "off"
    kernel.shutdown()


def test_a_daemon_that_outlives_jupyter_keeps_its_capture(start_server):
    server = start_server()
    report_id, expected = Subject(server).capture("collecting")
    with suspended(server.daemon()):
        server.process.kill()
        server.process.wait()
        assert server.start().get(f"reports/{report_id}")["state"] == "working"
        assert (
            server.get(f"reports/{report_id}/summary", expect=409)["reason"] == "report_not_ready"
        )
    wait_for(lambda: server.get(f"reports/{report_id}")["state"] != "working")
    assert counts_in(server, report_id) == expected
