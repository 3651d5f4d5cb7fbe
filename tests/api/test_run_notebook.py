"""`cellsight run NOTEBOOK.ipynb` under the real nsys."""

import os
import signal
import subprocess

import nbformat
import pytest

from support.captures import losing_nsys, nvtx_counts, ranges_code
from support.faults import ARGS
from support.own import ENABLE, TIMEOUT_S, manifest_of, write_notebook
from support.waiting import wait_for

FLAGS = ARGS.split()


def test_each_cell_has_its_row_in_each_run(user, cellsight):
    cells = [ENABLE, "%%nsys\n" + ranges_code("step", 2), *(f"{n} + 100" for n in range(10))]
    write_notebook(user.work / "job.ipynb", [nbformat.v4.new_markdown_cell("# Title"), *cells])
    options = ["--repeat", "3", "-o", "out/base", "--save", "done.ipynb"]
    summary = user.run(cellsight, "run", *options, *FLAGS, "job.ipynb").stdout
    report = user.work / "out/base.nsys-rep"
    noted = [(each["source"], each["run"], each["status"]) for each in manifest_of(report)["cells"]]
    assert noted == [(cell, run, "ok") for run in range(3) for cell in cells]
    assert nvtx_counts(report) == {"step": 6}
    assert [summary.count(f"{n} + 100") for n in range(10)] == [1] * 10
    assert f"cellsight view {report}" in summary
    [output] = nbformat.read(user.work / "done.ipynb", 4).cells[-1].outputs
    assert output.data["text/plain"] == "109"
    user.assert_nothing_left()


@pytest.mark.parametrize(
    ("cell", "words"),
    [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "kernel died")],
    ids=["raises", "dies"],
)
def test_a_failing_cell_is_the_last_and_keeps_its_report(user, cellsight, cell, words):
    write_notebook(user.work / "job.ipynb", ["first = 1", cell, "open('ran', 'w')"])
    done = user.run(cellsight, "run", "-o", "failed", *FLAGS, "job.ipynb", expect=1)
    assert words in done.stderr
    assert f"Report: {user.work / 'failed.nsys-rep'}" in done.stdout
    assert not (user.work / "ran").exists()
    user.assert_nothing_left()


@pytest.mark.parametrize(("losses", "status", "reports"), [(2, 0, 1), (3, 2, 0)])
def test_nsys_gets_three_starts_before_the_first_cell(user, cellsight, losses, status, reports):
    losing = losing_nsys(user.work, "start", losses)
    user.env["PATH"] = f"{losing / 'bin'}{os.pathsep}{user.env['PATH']}"
    write_notebook(user.work / "job.ipynb", ["with open('ran', 'a') as file: file.write('x')"])
    (user.work / "ran").touch()
    done = user.run(cellsight, "run", "-o", "once", *FLAGS, "job.ipynb", expect=status)
    assert done.stderr.count("Trying again") == 2
    assert (user.work / "ran").read_text() == "x" * reports
    assert [each.name for each in user.work.glob("*.nsys-rep")] == ["once.nsys-rep"] * reports
    user.assert_nothing_left()


def test_an_interrupt_still_gives_the_report(user, cellsight):
    endless = "open('running', 'w').close()\nwhile True: __import__('time').sleep(0.05)"
    write_notebook(user.work / "job.ipynb", [ranges_code("before", 2), endless])
    command = [cellsight, "run", "-o", "cut", *FLAGS, "job.ipynb"]
    run = subprocess.Popen(command, cwd=user.work, env=user.env)
    wait_for((user.work / "running").exists)
    run.send_signal(signal.SIGINT)
    assert run.wait(TIMEOUT_S) == 130
    report = user.work / "cut.nsys-rep"
    assert [each["status"] for each in manifest_of(report)["cells"]] == ["ok", "interrupted"]
    assert nvtx_counts(report) == {"before": 2}
    user.assert_nothing_left()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["broken.ipynb"], "is not a notebook"),
        (["--kernel=nope", "job.ipynb"], "Choose one with --kernel"),
        (["--save=no/where.ipynb", "job.ipynb"], "cannot be saved"),
        (["--tarce=nvtx", "job.ipynb"], "Did you mean --trace?"),
    ],
)
def test_a_refusal_names_its_cause(user, cellsight, arguments, words):
    write_notebook(user.work / "job.ipynb", ["1"])
    (user.work / "broken.ipynb").write_text("[")
    refusal = user.run(cellsight, "run", *arguments, expect=2).stderr
    assert (words in refusal, "Traceback" in refusal) == (True, False), refusal
    user.assert_nothing_left()
