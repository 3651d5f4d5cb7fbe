"""Importing files through the real tools, the cache, and what can go wrong on the way."""

import os
import random
import shlex
import shutil
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing

import psutil
import pytest

from support.reports import Terminal, ncu_sample, nsys_with_export, write_steps
from support.waiting import wait_for


@pytest.fixture
def terminal(cellsight, tmp_path):
    # nsys reads "%" in its output's path as a pattern.
    return Terminal(cellsight, tmp_path / "cache 100%p")


@pytest.fixture(scope="module")
def recorded(nsys, tmp_path_factory):
    """A real capture, as run.nsys-rep and as the run.qdstrm that nsys made it from."""
    folder, temporary = tmp_path_factory.mktemp("recorded"), tmp_path_factory.mktemp("t")
    keep_stream = 'find "$TMPDIR" -name "*.qdstrm" -exec ln {} run.qdstrm ";"; sleep 0.1'
    command = [nsys, "profile", "-t", "osrt", "-s", "none", "-o", "run", "sh", "-c", keep_stream]
    env = {**os.environ, "TMPDIR": str(temporary)}
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return folder


def snapshot(folder):
    return {file.name: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.iterdir()}


def kernel_count(terminal, file):
    return terminal.json("report", file)["tables"]["cuda_gpu_kern_sum"][0]["count"]


def test_a_report_and_its_stream_agree_and_are_left_alone(terminal, recorded):
    before = snapshot(recorded)
    report = terminal.json("report", recorded / "run.nsys-rep")
    stream = terminal.json("report", recorded / "run.qdstrm")
    assert "nanosleep" in [row["name"] for row in report["tables"]["osrt_sum"]]
    assert stream["tables"] == report["tables"]
    assert snapshot(recorded) == before
    assert [stat.S_IMODE(path.stat().st_mode) for path in terminal.stored()] == [0o600, 0o600]
    assert stat.S_IMODE(terminal.cache.stat().st_mode) == 0o700


def test_a_compressed_ncu_report_is_read_and_left_alone(terminal, ncu, tmp_path):
    file = tmp_path / "reports" / "sobel.ncu-repz"
    file.parent.mkdir()
    command = [ncu, "--import", ncu_sample(ncu, "sobelDouble"), "--export", file]
    subprocess.run(command, check=True, capture_output=True)
    before = snapshot(file.parent)
    assert not file.read_bytes().startswith(b"NVR")
    assert terminal.json("report", file)["duration_ns"] == 628032
    assert snapshot(file.parent) == before


def test_only_an_export_needs_no_tool(terminal, recorded, tmp_path):
    nowhere = f"--nsys={tmp_path / 'nowhere'}"
    export = write_steps(tmp_path / os.fsdecode(b"odd ?name#%41\xff"))
    assert terminal.json("report", export, nowhere)["event_count"] == 30
    assert {path.name for path in tmp_path.iterdir()} == {export.name, "cache 100%p"}
    error = terminal.json("report", recorded / "run.nsys-rep", nowhere, status=2)
    assert error["reason"] == "tool_not_found"
    assert "run.nsys-rep" in error["message"]


def test_a_bad_file_gets_its_cause(terminal, recorded, ncu, tmp_path):
    whole = [
        recorded / "run.nsys-rep",
        recorded / "run.qdstrm",
        ncu_sample(ncu, "sobelFloat"),
        write_steps(tmp_path / "run.sqlite"),
    ]
    cases = {f"cut{f.suffix}": (f.read_bytes()[:9000], "truncated_report") for f in whole}
    cases["stub.nsys-rep"] = (b"NVIDIA Te", "truncated_report")
    cases["empty.nsys-rep"] = (b"", "empty_report")
    cases["noise.ncu-rep"] = (random.Random(1).randbytes(5000), "not_a_report")
    cases["lfs.nsys-rep"] = (b"version https://git-lfs.github.com/spec/v1\n", "not_a_report")
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        database.execute("CREATE TABLE orders (id)")
    os.mkfifo(tmp_path / "pipe.sqlite")
    (tmp_path / "folder.ncu-rep").mkdir()
    reasons = {name: reason for name, (_, reason) in cases.items()} | {
        "shop.sqlite": "not_an_export",
        "pipe.sqlite": "not_a_report",
        "folder.ncu-rep": "not_a_report",
        "missing.qdrep": "file_not_found",
    }

    errors = {name: terminal.json("report", tmp_path / name, status=2) for name in reasons}
    assert {name: error["reason"] for name, error in errors.items()} == reasons
    assert [name for name, error in errors.items() if name not in error["message"]] == []
    assert errors["lfs.nsys-rep"]["hint"] == "Run `git lfs pull`."
    assert terminal.stored() == []


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            "echo 'Report was created in Nsight Systems version 2031.1, newer than yours'; exit 1",
            "report_too_new",
        ),
        (
            "echo x > export.sqlite; printf '[==4%%  ]'; echo '[libprotobuf ERROR] parse'; exit 1",
            "report_too_new",
        ),
        ("echo 'database or disk is full' >&2; exit 1", "disk_full"),
        ("exit 0", "tool_failed"),
        ("kill -KILL $PPID; exit 1", "import_failed"),
    ],
)
def test_a_failed_export_is_explained(terminal, recorded, nsys, tmp_path, script, reason):
    broken = nsys_with_export(tmp_path / "tool", nsys, script)
    error = terminal.json("report", recorded / "run.nsys-rep", f"--nsys={broken}", status=2)
    assert error["reason"] == reason
    assert "4%" not in error["message"]
    assert terminal.stored() == []


def test_an_ncu_that_fails_within_a_page_is_quoted_without_it(terminal, ncu, sample, tmp_path):
    """The rows are more than is kept of a tool's output, and have a word of another failure."""
    broken = tmp_path / "ncu"
    broken.write_text(
        f"""#!/bin/sh
        case "$*" in *--import*) ;; *) exec {shlex.quote(str(ncu))} "$@" ;; esac
        yes '"0","Use a newer GPU"' | head -n 100000
        echo '"0","12==ERROR== stold'
        exit 1"""
    )
    broken.chmod(0o755)
    error = terminal.json("report", sample, f"--ncu={broken}", status=2)
    assert error["reason"] == "tool_failed"
    assert error["message"].endswith(f"{sample.name}. It said: ==ERROR== stold")


def test_many_callers_share_one_import(terminal, recorded, nsys, tmp_path):
    tool = nsys_with_export(tmp_path / "tool", nsys, f"echo >> {tmp_path}/exports")
    args = ("report", recorded / "run.nsys-rep", f"--nsys={tool}")
    callers = [terminal.start(*args) for _ in range(4)]
    answers = {caller.communicate() for caller in callers}
    assert answers == {terminal.run(*args)}
    assert (tmp_path / "exports").read_text() == "\n"


def test_a_changed_file_is_read_again(terminal, tmp_path):
    file = write_steps(tmp_path / "run.sqlite", steps=3)
    assert kernel_count(terminal, file) == 3
    before = file.stat()
    shutil.copyfile(write_steps(tmp_path / "other.sqlite", steps=4), file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (file.stat().st_size, file.stat().st_ino) == (before.st_size, before.st_ino)
    assert kernel_count(terminal, file) == 4
    assert len(terminal.stored()) == 1


def test_a_file_replaced_during_its_import_is_read_as_it_ends_up(
    terminal, recorded, nsys, tmp_path
):
    file = shutil.copy(recorded / "run.nsys-rep", tmp_path)
    other = write_steps(tmp_path / "other.sqlite", steps=4)
    tool = nsys_with_export(tmp_path / "tool", nsys, f"mv {other} {file}")
    assert terminal.json("report", file, f"--nsys={tool}")["event_count"] == 12

    shutil.copy(recorded / "run.nsys-rep", file)
    nsys_with_export(tmp_path / "tool", nsys, f"echo >> {file}; exit 1")
    assert terminal.json("report", file, f"--nsys={tool}", status=2)["reason"] == "report_changing"


def overwrite_unnoticed(file, content):
    before = file.stat()
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def assert_rebuilt(terminal, file, start, end):
    """As after a crash of the machine: the index has its size and time, and a part is zeros."""
    expected = terminal.json("report", file)
    [index] = terminal.stored()
    content, before = index.read_bytes(), index.stat()
    first, last = (int(len(content) * share) for share in (start, end))
    overwrite_unnoticed(index, content[:first] + bytes(last - first) + content[last:])
    assert terminal.json("report", file) == expected
    assert index.stat().st_ino != before.st_ino


@pytest.mark.parametrize("kept", [0, 0.5, 0.9])
def test_a_damaged_index_is_rebuilt(terminal, tmp_path, kept):
    assert_rebuilt(terminal, write_steps(tmp_path / "run.sqlite", steps=100), kept, 1)


def test_an_index_with_a_damaged_launch_is_rebuilt(terminal, sample):
    assert_rebuilt(terminal, sample, 0.1, 0.2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"addConstDouble", b"addConstTreble"),
        (b"Duration", b"Derision"),
        (b"blockIdx", b"clockIdx"),
    ],
    ids=["summary", "details", "source"],
)
def test_damage_that_leaves_the_shape_whole_is_noticed(terminal, sample, old, new):
    def read():
        return terminal.run("report", sample), terminal.json("report", sample, "--launch=0")

    expected = read()
    entries = [entry for entry in terminal.stored() if old in entry.read_bytes()]
    assert entries
    assert old.decode() in str(expected)
    for entry in entries:
        overwrite_unnoticed(entry, entry.read_bytes().replace(old, new))
    assert read() == expected


def test_an_import_ends_with_its_parent(terminal, recorded, nsys, tmp_path):
    hanging = nsys_with_export(tmp_path / "tool", nsys, f"touch part {tmp_path}/began; sleep 600")
    with terminal.start("report", recorded / "run.nsys-rep", f"--nsys={hanging}") as caller:
        wait_for((tmp_path / "began").exists)
        descendants = psutil.Process(caller.pid).children(recursive=True)
        assert len(descendants) >= 2
        assert len(terminal.stored()) == 1
        caller.send_signal(signal.SIGKILL)

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, descendants)), what="the import's processes to end")
    assert terminal.stored() == []


def test_an_unusable_cache_says_how_to_move_it(cellsight, tmp_path):
    file = write_steps(tmp_path / "run.sqlite")
    error = Terminal(cellsight, file).json("report", file, status=2)
    assert "XDG_CACHE_HOME" in error["message"]
