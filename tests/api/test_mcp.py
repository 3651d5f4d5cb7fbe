"""`cellsight mcp`, through the SDK's own client."""

import contextlib
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from jupyter_client import KernelManager

from support.exports import Export
from support.jupyter import TIMEOUT
from support.reports import MS, write_steps

mcp = pytest.importorskip("mcp", reason="the MCP SDK needs Python 3.10")
portals = pytest.importorskip("anyio.from_thread")

REPLY_BYTES = 8000
READING = ["list_reports", "summary", "table", "source", "compare"]
CELL = "import time\ndef load():\n    time.sleep({})\nload()\nprint('loaded', batch)"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def call(self, tool, /, fails=False, **arguments):
        arguments = json.loads(json.dumps(arguments, default=str))
        result = self.portal.call(partial(self.client.call_tool, tool, arguments))
        [content] = result.content
        assert result.is_error == fails, content.text
        assert len(content.text.encode()) <= REPLY_BYTES
        return content.text


@contextlib.contextmanager
def start_agent(cellsight, server, *flags):
    """Of the server's user, by a host in the background, which ignores interrupts."""
    args = ["-c", 'trap "" INT; exec "$@"', "sh", str(cellsight), "mcp", *flags]
    command = mcp.StdioServerParameters(command="sh", args=args, env=server.env, cwd=server.root)
    with portals.start_blocking_portal() as portal:  # noqa: SIM117
        with portal.wrap_async_context_manager(mcp.Client(command)) as client:
            yield Agent(portal, client)


@pytest.fixture(scope="module")
def agent(cellsight, server):
    with start_agent(cellsight, server, "--allow-run") as started:
        yield started


def file_of(reply):
    return Path(re.match(r"Report: (.*)", reply)[1])


def test_code_runs_only_with_allow_run(cellsight, server, agent, tmp_path):
    assert [tool.name for tool in agent.tools()] == [*READING, "profile_command", "profile_cell"]
    with start_agent(cellsight, server) as reader:
        tools = reader.tools()
        assert [tool.name for tool in tools] == READING
        assert all(tool.annotations.read_only_hint for tool in tools)
        reader.call("profile_command", fails=True, command=["touch", tmp_path / "ran"])
    assert not (tmp_path / "ran").exists()


def test_a_cell_is_profiled_edited_and_judged(agent, kernel):
    refusal = agent.call("profile_cell", fails=True, kernel=kernel.id, code="ran = 1")
    assert "%nsys enable" in refusal
    assert "NameError" in kernel.run("ran").text
    assert kernel.id in agent.call("profile_cell", fails=True, code="1")

    kernel.enable()
    kernel.run("batch = 41 + 1")
    where = {"kernel": kernel.id[:8], "cell": "loader"}
    before = agent.call("profile_cell", code=CELL.format(1.5), **where)
    assert "loaded 42" in before
    assert "Since the last capture" not in before
    source = agent.call("source", report=file_of(before), limit=3)
    assert re.search(r"\d+%.* 4 +time\.sleep\(1\.5\)", source), source
    assert "Lines left out: 3." in source

    after = agent.call("profile_cell", code=CELL.format(0.1), **where)
    assert re.search(r"Since the last capture:[^.]*[\d.]+x\s+faster", after), after
    verdict = agent.call("compare", base=file_of(before), new=file_of(after))
    assert re.search(r"Verdict:[^.]*[\d.]+x\s+faster", verdict), verdict
    assert agent.call("list_reports", limit=1).startswith(str(file_of(after)))

    flood = "print('x' * 10**6); import time; time.sleep(600)"
    cut_short = agent.call("profile_cell", code=flood, kernel=kernel.id, timeout_s=8)
    assert "interrupted after 8 s" in cut_short
    assert "Its output, less the first" in cut_short
    assert kernel.run("batch").text == "42"
    assert "kernel died" in agent.call(
        "profile_cell", fails=True, code="import os; os._exit(1)", **where
    )


def test_a_kernel_with_no_server_is_profiled(agent, server, tmp_path):
    manager = KernelManager(connection_file=str(tmp_path / "elsewhere.json"))
    manager.start_kernel(env=server.env, cwd=str(tmp_path))
    client = manager.blocking_client()
    try:
        where = {"kernel": manager.connection_file, "cell": "alone"}
        client.start_channels()
        client.wait_for_ready(TIMEOUT)
        assert "%nsys enable" in agent.call("profile_cell", fails=True, code="ran = 1", **where)
        for code in ("%nsys enable", "batch = 7"):
            assert client.execute(code, reply=True, timeout=TIMEOUT)["content"]["status"] == "ok"
        assert (
            file_of(agent.call("profile_cell", code=CELL.format(1.5), **where)).parent == tmp_path
        )
        after = agent.call("profile_cell", code=CELL.format(0.1), **where)
        assert re.search(r"Since the last capture:[^.]*[\d.]+x\s+faster", after), after
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_a_command_is_profiled_and_never_gets_the_protocol(agent, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        "import sys, time\nprint('read', repr(sys.stdin.read()), sys.argv[1], flush=True)\n"
        "end = time.time() + float(sys.argv[2])\nwhile time.time() < end: sum(range(999))\n"
        "sys.exit(3)"
    )
    command = [sys.executable, "train.py", "$HOME; x"]
    reply = agent.call("profile_command", command=[*command, "1.5"], directory=tmp_path)
    assert file_of(reply).parent == tmp_path
    assert "The command exited with 3." in reply
    assert "read '' $HOME; x" in reply
    assert "sum(range(999))" in agent.call("source", report=file_of(reply))

    reply = agent.call(
        "profile_command", command=[*command, "600"], directory=tmp_path, timeout_s=6
    )
    assert ("interrupted after 6 s" in reply, file_of(reply).exists()) == (True, True)
    assert "no-such" in agent.call("profile_command", fails=True, command=["no-such-program"])
    assert "no-such" in agent.call(
        "profile_command", fails=True, command=["true"], directory="no-such"
    )


def test_a_dead_kernel_s_file_is_not_used(agent, server):
    stale = Path(server.env["JUPYTER_RUNTIME_DIR"]) / "kernel-stale.json"
    stale.write_text(
        json.dumps({"shell_port": 1, "transport": "ipc", "ip": str(server.tmp / "no")})
    )
    for name in ("stale", stale):
        assert "No running kernel" in agent.call("profile_cell", fails=True, kernel=name, code="1")
    stale.unlink()


def test_replies_fit_whatever_is_asked(agent, tmp_path):
    with Export(tmp_path / "long.sqlite") as export:
        for n in range(400):
            name = "é" * 900 + str(n).translate(str.maketrans("0123456789", "abcdefghij"))
            export.range(name, n * MS, n * MS + 9000 + n)
            export.kernel(name, n * MS, n * MS + 5000 + n)
    table = agent.call("table", report=export.path, name="nvtx_sum", limit=10**6)
    shown = len(table.splitlines()) - 2
    assert shown > 10
    assert f"Rows left out: {400 - shown}." in table
    summary = agent.call("summary", report=export.path, limit=10**6)
    assert ("Tables with rows: cuda_gpu_kern_sum" in summary, "bytes left" in summary) == (
        True,
        False,
    )
    steps = write_steps(tmp_path / "steps.sqlite")
    assert "GPU 0 busy: 8.00 ms" in agent.call("summary", report=steps, end_ns=20 * MS)
    assert "Its tables are" in agent.call("table", fails=True, report=steps, name="x")
    agent.call("table", fails=True, report=steps, name="x" * 50_000)


@pytest.mark.parametrize(
    "name", ["pytorch-mnist-1-nvtx.nsys-rep", "nccl-2gpu-before.sqlite", "sgemm-vs-cublas.ncu-rep"]
)
def test_replies_on_large_real_reports_fit(agent, shared_reports, name):
    report = shared_reports / name
    summary = agent.call("summary", report=report, limit=1000)
    replies = [summary, agent.call("source", report=report, limit=1000)]
    for table in re.search(r"Tables with rows: (.*)\.", summary)[1].split(", "):
        replies.append(agent.call("table", report=report, name=table, limit=1000))
    replies.append(agent.call("compare", base=report, new=report, limit=1000))
    assert not [reply for reply in replies if "bytes left out" in reply]


def test_a_missing_sdk_is_explained():
    code = (
        "import sys, importlib.metadata as m\n"
        "def version(name): raise m.PackageNotFoundError(name)\n"
        "m.version = version; sys.modules['mcp'] = None\n"
        "from cellsight.agent import main; sys.exit(main([]))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cellsight[mcp]" in done.stderr
    assert f"{sys.executable} -m pip install" in done.stderr
