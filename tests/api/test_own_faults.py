"""The fault matrix of a kernel on its own. After each fault the report is whole and listed, and in
the end no process or folder is left."""

import json
import os
import subprocess
import sys

import pytest

from cellsight.kernel.client import request
from support.captures import losing_nsys, nvtx_counts, ranges_code, wrap_nsys
from support.faults import is_gone, kill
from support.own import ENABLE, Client
from support.waiting import wait_for

WORK = ranges_code("work", 3)
CLIENT = """
import sys, time
from support.own import Client, User
client = Client(User(sys.argv[1]))
for cell in sys.argv[2:]:
    client.run(cell)
print("done", flush=True)
time.sleep(600)
"""


def ask(user, method, verb="", **body):
    """Calls a route of the one kernel, as its daemon serves it."""
    [folder] = user.tmp.glob("cellsight-*")
    socket, grants = str((folder / "sockets/api.sock").resolve()), {"Cellsight-Grants": "KXRW"}
    [kernel] = request(socket, grants, "GET", "kernels", None)["kernels"]
    return request(socket, grants, method, f"kernels/{kernel['id']}/{verb}", body or None)


def assert_whole(user, cellsight, name, counts=True):
    def listed():
        reports = json.loads(user.run(cellsight, "list", "--json").stdout)["reports"]
        [report] = (each for each in reports if each["name"] == f"{name}.nsys-rep")
        return report["state"] != "working" and report

    wait_for((user.work / f"{name}.nsys-rep").exists)
    report = wait_for(listed)
    assert report["state"] == "ready"
    assert not counts or nvtx_counts(report["file"]) == {"work": 3}


def test_faults_that_spare_the_kernel(user, cellsight):
    client = Client(user)
    client.run(f"{ENABLE}\nkept = 7")

    pending = client.send(f"%%nsys -o writing\n{WORK}")
    wait_for(lambda: ask(user, "GET")["state"] == "finishing")
    client.manager.interrupt_kernel()
    client.wait(pending)
    assert_whole(user, cellsight, "writing")

    client.run(f"%nsys start -o resumed\n{WORK}")
    assert "`%nsys stop` first" in client.run("%nsys disable --force", expect="error")
    kill(user.process("serve"))
    wait_for(lambda: client.wait(client.send("get_ipython().cellsight.tool()")).text == "'nsys'")
    pending = client.send(
        "open('running', 'w').close()\nwhile True: __import__('time').sleep(0.05)"
    )
    wait_for((user.work / "running").exists)
    client.manager.interrupt_kernel()
    assert client.wait(pending).content["ename"] == "KeyboardInterrupt"
    client.run("%nsys stop")
    assert_whole(user, cellsight, "resumed")

    kill(user.process("launch"))
    wait_for(lambda: ask(user, "GET")["state"] == "off")
    notice, value = client.run("%%nsys\nkept").splitlines()
    assert ("nsys ended unexpectedly" in notice, value) == (True, "7")
    client.close()
    user.assert_nothing_left()


@pytest.mark.parametrize("state", ["collecting", "writing"])
def test_a_killed_supervisor_frees_the_ports_for_a_restart(user, cellsight, state):
    client = Client(user)
    client.run(f"{ENABLE}\n%nsys start -o orphan\n{WORK}")
    if state == "writing":
        ask(user, "POST", "stop", wait=False)
    client.restart(now=True)  # Which sends SIGKILL to the supervisor's group.
    assert client.pid() == client.manager.provisioner.pid
    # SIGKILL costs the events that are still inside the kernel.
    assert_whole(user, cellsight, "orphan", counts=state == "writing")
    client.close()
    user.assert_nothing_left()


def test_a_killed_client(user, cellsight):
    cells = [ENABLE, f"%nsys start -o abandoned\n{WORK}"]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", CLIENT, user.folder, *cells]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout.readline() == b"done\n"
            supervisor = user.process("supervise")
        finally:
            client.kill()
    wait_for(lambda: is_gone(supervisor))
    assert_whole(user, cellsight, "abandoned")
    user.assert_nothing_left()


def test_nsys_is_started_again_if_it_loses_its_agent_at_launch(user, tmp_path):
    losing = losing_nsys(tmp_path, "launch", 2)
    user.env["PATH"] = f"{losing / 'bin'}{os.pathsep}{user.env['PATH']}"
    client = Client(user)
    requests = [client.send(f"{ENABLE}\nran = 7"), client.send("ran")]
    enabled, queued = (client.wait(each) for each in requests)
    assert "now runs under nsys" in enabled.text
    assert (queued.text, (losing / "tries").stat().st_size) == ("7", 3)
    client.close()
    user.assert_nothing_left()


def test_a_failed_launch_leaves_a_plain_kernel_and_the_reason(user, tmp_path):
    broken = wrap_nsys(
        tmp_path, "launch --session-new=cellsight*ipykernel*", "echo No luck; exit 1"
    )
    user.env["PATH"] = f"{broken / 'bin'}{os.pathsep}{user.env['PATH']}"
    client = Client(user)
    requests = [client.send(f"{ENABLE}\nran = True", stop_on_error=False), client.send("dir()")]
    failed, queued = (client.wait(each) for each in requests)
    assert (failed.status, queued.status) == ("error", "ok")
    assert "started without nsys" in failed.text
    assert "No luck" in failed.text
    assert "'ran'" not in queued.text
    assert client.pid() == client.manager.provisioner.pid
    assert "No luck" in client.run("%%nsys\npass")
    client.close()
    user.assert_nothing_left()
