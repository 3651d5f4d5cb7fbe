"""Disks and databases that fail. Small file systems are mounted where only the server sees them."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from support.exports import Export
from support.faults import Subject, counts_in, kill_daemon
from support.waiting import wait_for

UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]


def stop(subject, report_id):
    return subject.kernel.post("stop", report_id=report_id)


def test_output_and_temporary_folders_that_fail(start_server, tmp_path):
    if subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "none", tmp_path]).returncode:
        pytest.skip("this machine allows no mount namespace")
    small = tmp_path / "tmp"
    small.mkdir()
    mount = f'mount -t tmpfs -o size=400m none {small} && exec "$@"'
    server = start_server(
        python=(*UNSHARE, "sh", "-c", mount, "sh", sys.executable), env={"TMPDIR": str(small)}
    )
    subject = Subject(server)

    def shell(command):
        code = f"import subprocess; subprocess.run({command!r}, shell=True, check=True)"
        assert subject.kernel.run(code).status == "ok"

    def check_refused(status, reason):
        assert subject.kernel.post("start", expect=status)["reason"] == reason
        assert subject.kernel.get()["state"] == "ready"

    shell(f"fallocate -l 300m {small}/filler")
    check_refused(507, "tmp_full")
    shell(f"rm {small}/filler")

    server.patch("settings", {"outputDirectory": "out"})
    report_id, _ = subject.capture("collecting")
    shutil.rmtree(server.root / "out")
    assert stop(subject, report_id)["report"]["path"].startswith("out/")

    shell("mount -t tmpfs -o size=8m none out")
    for harm, refusal, mend in [
        ("fallocate -l 8m out/filler", (507, "disk_full"), "rm out/filler"),
        ("mount -o remount,ro out", (422, "output_folder_unusable"), "mount -o remount,rw out"),
    ]:
        report_id, expected = subject.capture("collecting")
        shell(harm)
        reply = stop(subject, report_id)
        assert Path(reply["report"]["file"]).parent == server.root
        assert "could not be written" in reply["tool_output"]
        assert counts_in(server, report_id) == expected
        check_refused(*refusal)
        shell(mend)
    subject.check_capture()
    assert subject.kernel.run("kept").text == "'state'"


def test_databases_that_are_locked_newer_or_damaged(start_server):
    server = start_server()
    subject = Subject(server)
    file = server.data / "cellsight" / "cellsight.db"

    report_id, expected = subject.capture("collecting")
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert subject.kernel.post("stop", expect=503)["reason"] == "database_locked"
        assert (
            server.patch("settings", {"outputDirectory": "x"}, 503)["reason"] == "database_locked"
        )
        assert server.get("status")["tools"]["nsys"]
        assert server.connect("cellsight/v1/events").recv() == "", "it sent a false snapshot"
        kill_daemon(server)  # The file is in its place by now, but not listed.
        other.execute("ROLLBACK")
        wait_for(lambda: server.get(f"reports/{report_id}")["state"] == "ready")
        assert counts_in(server, report_id) == expected
        wait_for(lambda: server.get(f"reports/{report_id}")["index_state"] == "ready")
        other.execute("PRAGMA user_version = 999")

    newer = file.read_bytes()
    for content, warning in [(newer, "newer Cellsight"), (b"damaged!" * 999, "is damaged")]:
        file.write_bytes(content)
        report_id, expected = subject.capture("collecting") if content != newer else (None, None)
        kill_daemon(server)
        assert warning in server.get("status")["warnings"][0]
        if report_id:
            stop(subject, report_id)
            assert counts_in(server, report_id) == expected
        subject.check_capture()
        assert file.read_bytes() == content


def test_a_report_that_is_replaced_or_whose_index_is_damaged(server):
    def write(count):
        with Export(server.root / "changing.sqlite") as export:
            for n in range(count):
                export.range("work", 100 * n, 100 * n + 50)

    write(2)
    report_id = server.add_report(server.root / "changing.sqlite")["id"]
    write(3)
    assert counts_in(server, report_id) == {"work": 3}

    indexes = [each for each in (server.folder / "cache").rglob("*") if each.is_file()]
    newest = max(indexes, key=lambda each: (each.stat().st_size > 0, each.stat().st_mtime_ns))
    newest.write_bytes(newest.read_bytes()[: newest.stat().st_size // 2])
    assert counts_in(server, report_id) == {"work": 3}

    (server.root / "changing.sqlite").unlink()
    assert server.get(f"reports/{report_id}/summary", expect=404)["reason"] == "file_not_found"
    write(4)
    assert counts_in(server, report_id) == {"work": 4}
