"""A kernel on its own under the real nsys, as other programs drive it."""

import json
import secrets
import subprocess
import sys
import uuid

import nbformat
import pexpect
import pytest
import requests
import websocket

from support.captures import nvtx_counts, ranges_code
from support.faults import ARGS
from support.own import ENABLE, TIMEOUT_S, Client, manifest_of, write_notebook
from support.waiting import wait_for

IPYTHON = [sys.executable, "-m", "IPython"]


def text_of(cell):
    return "".join(each.get("text") or each["data"]["text/plain"] for each in cell.outputs)


@pytest.mark.parametrize(
    "command",
    [
        ("papermill", "in.ipynb", "out.ipynb", "-p", "size", "4"),
        ("jupyter", "execute", "--output=out.ipynb", "in.ipynb"),
    ],
    ids=["papermill", "jupyter-execute"],
)
def test_a_batch_notebook(user, command):
    cells = [
        "%load_ext cellsight",
        "%%nsys --repeat 3\nprint('left over')",
        f"%nsys enable {ARGS}",
        nbformat.v4.new_code_cell("size = 4", metadata={"tags": ["parameters"]}),
        "%%nsys -o batch\n" + ranges_code("step", "size"),
    ]
    write_notebook(user.work / "in.ipynb", cells)
    user.run(sys.executable, "-m", *command)
    executed = nbformat.read(user.work / "out.ipynb", 4).cells
    notice, *own = text_of(executed[1]).splitlines()
    assert (notice.startswith("Not profiled"), own) == (True, ["left over"])
    report = user.work / "batch.nsys-rep"
    assert f"cellsight view {report}" in text_of(executed[-1])
    assert nvtx_counts(report) == {"step": 4}
    user.assert_nothing_left()


def test_ipython_with_piped_input(user):
    lines = [ENABLE, "import nvtx", "%nsys start -o piped", "nvtx.push_range('one')"]
    lines += ["nvtx.pop_range()", "%nsys stop", "print(6 * 7)", "import os; os._exit(3)"]
    done = user.run(*IPYTHON, "--simple-prompt", input="\n".join([*lines, ""]), expect=3)
    assert "42" in done.stdout.partition("cellsight view")[2]
    report = user.work / "piped.nsys-rep"
    assert nvtx_counts(report) == {"one": 1}
    assert [each["source"] for each in manifest_of(report)["cells"]] == lines[2:6]
    user.assert_nothing_left()


def test_an_ipython_script_goes_on_where_it_was(user):
    script = f"print('once')\n{ENABLE}\n%%nsys -o script\n" + ranges_code("rest", 2)
    (user.work / "job.ipy").write_text(script)
    assert user.run(*IPYTHON, "job.ipy").stdout.count("once") == 1
    assert nvtx_counts(user.work / "script.nsys-rep") == {"rest": 2}


def test_ipython_in_a_terminal(user):
    env = {**user.env, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    terminal = pexpect.spawn(
        IPYTHON[0], IPYTHON[1:], cwd=user.work, env=env, timeout=TIMEOUT_S, encoding="utf-8"
    )
    terminal.expect("In ")
    terminal.send(f"%load_ext cellsight\r%nsys enable {ARGS}\rprint('typed', 'ahead')\r")
    terminal.expect("now runs under nsys")
    terminal.expect("typed ahead")
    cell = "%%nsys -o typed\nimport time; print('has', 'begun'); time.sleep(600)\n\n"
    terminal.send(f"\x1b[200~{cell}\x1b[201~\r")  # Pasted.
    terminal.expect("has begun")
    terminal.sendintr()
    terminal.expect("cellsight view")
    [noted] = manifest_of(user.work / "typed.nsys-rep")["cells"]
    assert noted["status"] == "interrupted"
    terminal.send("exit\r")
    terminal.expect(pexpect.EOF)
    user.assert_nothing_left()


def test_behind_a_kernel_gateway(user):
    port, token = 20000 + secrets.randbelow(10000), secrets.token_hex(16)
    options = ["ip=127.0.0.1", f"port={port}", "port_retries=0", f"auth_token={token}"]
    command = [
        sys.executable,
        "-m",
        "kernel_gateway",
        *(f"--KernelGatewayApp.{o}" for o in options),
    ]
    gateway = subprocess.Popen(command, cwd=user.work, env=user.env)
    url, headers = f"127.0.0.1:{port}/api/kernels", {"Authorization": f"token {token}"}

    def start_kernel():
        assert gateway.poll() is None
        try:
            return requests.post(f"http://{url}", headers=headers, json={}).json()["id"]
        except requests.ConnectionError:
            return None

    kernel = wait_for(start_kernel)
    socket = websocket.create_connection(f"ws://{url}/{kernel}/channels", TIMEOUT_S, header=headers)
    cells = [ENABLE, "%%nsys -o gateway\n" + ranges_code("far", 2), "6 * 7"]
    for number, cell in enumerate(cells):
        header = {"msg_id": str(number), "msg_type": "execute_request", "version": "5.3"}
        header |= {"session": uuid.uuid4().hex, "username": ""}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        socket.send(json.dumps({**request, "content": {"code": cell, "silent": False}}))
    replies, shown = [], ""
    while len(replies) < len(cells) or not shown.endswith("42"):
        message = json.loads(socket.recv())
        shown += message["content"].get("data", {}).get("text/plain", "")
        if message["msg_type"] == "execute_reply":
            replies.append((message["parent_header"]["msg_id"], message["content"]["status"]))
    assert replies == [("0", "ok"), ("1", "ok"), ("2", "ok")]
    assert "gateway.nsys-rep" in shown
    assert nvtx_counts(user.work / "gateway.nsys-rep") == {"far": 2}
    socket.close()
    assert requests.delete(f"http://{url}/{kernel}", headers=headers).ok
    gateway.terminate()
    gateway.wait()
    user.assert_nothing_left()


def test_the_installed_kernel_starts_under_the_tool(user, cellsight):
    refusal = user.run(cellsight, "kernel", "install", "--tarce=nvtx", expect=2).stderr
    assert "Did you mean --trace?" in refusal
    user.run(cellsight, "kernel", "install", "--", *ARGS.split())
    spec = json.loads((user.folder / "data/kernels/cellsight-nsys/kernel.json").read_text())
    assert spec["argv"][:2] == [sys.executable, "-m"]  # VS Code takes no other form.
    client = Client(user, spec["argv"])
    client.run("kept = 1")
    assert "already runs under" in client.run(ENABLE)
    client.restart()
    client.run("%%nsys -o installed\n" + ranges_code("at once", 2))
    assert nvtx_counts(user.work / "installed.nsys-rep") == {"at once": 2}
    client.close()
    user.assert_nothing_left()
