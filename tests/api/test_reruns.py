"""Which failures the suite runs again."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.captures import tool_processes
from support.faults import kill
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
# A stand-in for Linux's log: another worker's nsys may really crash meanwhile.
DMESG = '#!/bin/sh\nexec cat "$(dirname "$0")/log"\n'
MEETS_CRASHES = """
import os, pathlib, pytest

def crash(number, runs=1):
    reruns = int(os.environ.get("CELLSIGHT_TEST_RERUN", 0))
    if reruns < runs:
        with open(pathlib.Path(__file__).with_name("log"), "a") as log:
            print(f"[ 1.{reruns}] nsys[{number}]: segfault at 0", file=log)
        raise AssertionError("tool_died")

@pytest.fixture(scope="module")
def names():
    return []

@pytest.fixture(scope="module")
def captured():
    crash(1)

@pytest.mark.parametrize("number", range(4))
def test_shares_a_fixture_that_crashed(captured, number):
    pass

def test_needs_unused_fixtures(names):
    names.append("taken")
    crash(2)
    assert names == ["taken"]

@pytest.mark.parametrize("runs", [2, 3])
def test_crashes_again(runs):
    crash(10 + runs, runs)

def test_is_wrong_anyway():
    crash(3)
    raise AssertionError("a fault of ours")
"""


def run_suite(folder, source):
    (folder / "test_inner.py").write_text(source)
    (folder / "conftest.py").symlink_to(TESTS / "conftest.py")
    (folder / "log").touch()
    (folder / "dmesg").write_text(DMESG)
    (folder / "dmesg").chmod(0o755)
    command = ["sh", "-c", 'PATH=$PWD:$PATH exec "$@"', "sh", sys.executable, "-m", "pytest"]
    command += ["-c", TESTS.parent / "pyproject.toml", f"--confcutdir={folder}"]
    command += ["-pno:cacheprovider", f"--basetemp={folder}/runs", "test_inner.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_a_dead_nsys_alone_earns_no_second_run(tmp_path):
    output = run_suite(tmp_path, KILLS_NSYS)
    assert "AssertionError: a fault of ours" in output
    assert "The second run" not in output
    assert " 1 failed in " in output.splitlines()[-1]


def test_after_a_crash_a_test_must_pass_in_a_fresh_process(tmp_path):
    output = run_suite(tmp_path, MEETS_CRASHES)
    assert "AssertionError: a fault of ours" in output
    assert output.count("passed in a fresh process") == 6
    assert "RERUN: test_crashes_again[2] passed" in output
    assert " 2 failed, 6 skipped in " in output.splitlines()[-1]


@pytest.mark.parametrize("victim", ["agent", "kernel"])
def test_a_revived_kernel_is_set_up_again(server, kernel, victim):
    kernel.enable(args="-t nvtx")
    kernel.prepare("kept = 7")
    process = psutil.Process(int(kernel.run("kept = 8; __import__('os').getpid()").text))
    agent = next(each for each in tool_processes(kernel) if "--start-agent" in each.cmdline())
    kill(agent if victim == "agent" else process)
    revive_kernels(server)
    assert (kernel.run("kept").text, kernel.get()["tool"]) == ("7", "nsys")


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
