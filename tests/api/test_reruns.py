"""Which failures the suite runs again."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.captures import tool_processes
from support.tool_crash import CRASH, revive_kernels

TESTS = Path(__file__).parents[1]
KILLS_NSYS = """
from support.captures import tool_processes
from support.waiting import wait_for

def test_killed(kernel):
    kernel.enable(args="-t nvtx")
    next(each for each in tool_processes(kernel) if "--start-agent" in each.cmdline()).kill()
    wait_for(lambda: (kernel.get()["error"] or {}).get("reason") == "tool_died")
    raise AssertionError("a fault of ours")
"""


def test_a_dead_nsys_alone_earns_no_second_run(tmp_path):
    (tmp_path / "test_killed.py").write_text(KILLS_NSYS)
    (tmp_path / "conftest.py").symlink_to(TESTS / "conftest.py")
    # Another worker's nsys may really crash meanwhile, so this run sees an empty log.
    (tmp_path / "dmesg").symlink_to("/bin/true")
    command = ["sh", "-c", 'PATH=$PWD:$PATH exec "$@"', "sh", sys.executable, "-m", "pytest"]
    command += ["-c", TESTS.parent / "pyproject.toml", f"--confcutdir={tmp_path}"]
    command += ["-pno:cacheprovider", f"--basetemp={tmp_path}/runs", "test_killed.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "AssertionError: a fault of ours" in output.stdout
    assert " 1 failed in " in output.stdout.splitlines()[-1]


def test_a_revived_kernel_is_set_up_again(server, kernel):
    kernel.enable(args="-t nvtx")
    kernel.prepare("kept = 7")
    kernel.run("kept = 8")
    next(each for each in tool_processes(kernel) if "--start-agent" in each.cmdline()).kill()
    assert revive_kernels(server)
    assert kernel.run("kept").text == "7"


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("[ 91.5] nsys[4242]: segfault at 8 ip 0000 sp 0000 error 4 in nsys[400000+1000]", True),
        ("[ 91.5] worker[4242]: segfault at 8 ip 0000 sp 0000 error 4 in nsys[400000+10]", True),
        ("[ 91.5] traps: NSys PySampling[4242] trap divide error ip:7f sp:7f error:0", True),
        ("[ 91.5] python[4242]: segfault at 0 ip 0000 sp 0000 error 4 in libc.so.6[7f+1]", False),
        ("[ 91.5] cellsight[4242]: segfault at 0 ip 0000 sp 0000 error 4 in cellsight[1+1]", False),
        ("[ 91.5] Out of memory: Killed process 4242 (nsys)", False),
    ],
)
def test_only_a_crash_of_nsys_itself_is_evidence(line, counts):
    assert bool(CRASH.search(line)) == counts
