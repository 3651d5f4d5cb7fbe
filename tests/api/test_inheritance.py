"""A kernel under a tool is the user's ordinary kernel."""

import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.jupyter import Server
from support.waiting import wait_for

# Jupyter as an unusual shell would start it.
ODD_START = """
import os, resource, runpy, signal, sys
os.umask(0o027)
os.nice(1)
signal.signal(signal.SIGUSR2, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
del sys.argv[1:3]
runpy.run_module("jupyterlab", run_name="__main__")
"""
# The kernel's first process notes what it was given, before Python's own libraries change that.
NOTE_THEN_KERNEL = """
import json, os, re, resource, sys
status = open("/proc/self/status").read()
json.dump({
    "status": re.findall(r"(?:Umask|SigBlk|SigIgn|Cpus_allowed_list|NoNewPrivs):.*", status),
    "limits": open("/proc/self/limits").read(),
    "priority": [os.nice(0), os.sched_getscheduler(0), open("/proc/self/oom_score_adj").read()],
    "leads": [os.getsid(0) == os.getpid(), os.getpgid(0) == os.getpid()],
    "streams": [os.readlink(f"/proc/self/fd/{fd}").split(":")[0] for fd in range(3)],
    "folders": [os.getcwd(), os.environ.get("TMPDIR")],
}, open("inherited.json", "w"))
os.execv(sys.executable, [sys.executable, "-m", "ipykernel_launcher", *sys.argv[1:]])
"""


@pytest.fixture(scope="module")
def odd_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    with closing(Server(folder, python=(sys.executable, "-c", ODD_START))) as server:
        yield server.start()


def test_it_inherits_what_a_plain_kernel_does(odd_server):
    argv = [sys.executable, "-c", NOTE_THEN_KERNEL, "-f", "{connection_file}"]
    odd_server.add_kernelspec("noting", argv, env={"TMPDIR": str(odd_server.folder / "a,b")})
    (odd_server.folder / "a,b").mkdir()
    kernel = odd_server.start_kernel("noting")
    kernel.run("")
    note = odd_server.root / "inherited.json"
    plain = json.loads(note.read_text())
    assert "Umask:\t0027" in plain["status"]
    note.unlink()
    kernel.enable()
    assert json.loads(note.read_text()) == plain
    kernel.shutdown()


def test_a_kernel_of_another_language_keeps_its_umask(odd_server):
    argv = [sys.executable, "-m", "bash_kernel", "-f", "{connection_file}"]
    odd_server.add_kernelspec("bash", argv, language="bash")
    kernel = odd_server.start_kernel("bash")
    kernel.enable(args="-t nvtx")
    kernel.run("touch made")
    assert stat.S_IMODE((odd_server.root / "made").stat().st_mode) == 0o640
    kernel.shutdown()


def test_what_children_print_goes_to_jupyter_and_into_no_report(odd_server, nsys, tmp_path):
    kernel = odd_server.start_kernel()
    kernel.enable()
    # The words are joined only in the child, so that the cell's own source does not hold them.
    kernel.run("import os; os.system('printf %s%s out- spoken; printf %s%s err- spoken >&2')")
    wait_for(lambda: all(word in odd_server.log() for word in ("out-spoken", "err-spoken")))
    report = kernel.post("profile", code="os.system('printf %s%s now- spoken')")["report"]

    export = tmp_path / "export.sqlite"
    subprocess.run(
        [nsys, "export", "-qtrue", "-t", "sqlite", "-o", export, report["file"]], check=True
    )
    with closing(sqlite3.connect(export)) as database:
        assert not database.execute(
            "SELECT 1 FROM StringIds WHERE value GLOB '*-spoken*'"
        ).fetchall()
    files = [each for each in odd_server.tmp.rglob("*") if each.is_file()]
    assert [each for each in files if b"-spoken" in each.read_bytes()] == []
    threads = odd_server.get(f"reports/{report['id']}/tables/threads")["rows"]
    assert Path(sys.executable).name in [each["process"] for each in threads]
    kernel.shutdown()


def test_a_variable_that_a_flag_sets_reaches_the_kernel_but_not_the_manifest(odd_server):
    kernel = odd_server.start_kernel()
    kernel.enable(args="-t nvtx -e TOKEN=opensesame")
    reply = kernel.post("profile", code="import os; print(os.environ['TOKEN'])")
    assert reply["outputs"][0]["text"] == "opensesame\n"
    manifest = Path(reply["report"]["file"] + ".cellsight.json").read_text()
    assert "--env-var" in manifest
    assert "opensesame" not in manifest
    kernel.shutdown()
