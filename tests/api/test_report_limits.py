"""Exports at and past the limits of an import, which runs with its memory and CPU time capped."""

import json
import os
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest

from support.exports import PID, Export, global_id

KIB, MIB = 2**10, 2**20
DAY_NS = 86_400 * 10**9
MEMORY_MAX = 512 * MIB
CPU_SECONDS_MAX = 60


@pytest.fixture
def read_capped(cellsight, tmp_path):
    """Gives the reply of `cellsight report --json`. The import's child inherits the caps."""
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    caps = f"ulimit -t {CPU_SECONDS_MAX}"
    if "ASAN_OPTIONS" in env:
        # ASan reserves terabytes that it never touches, and would hold on to what is freed.
        env["ASAN_OPTIONS"] += f":hard_rss_limit_mb={MEMORY_MAX // MIB}:quarantine_size_mb=1"
    elif "TSAN_OPTIONS" not in env:  # It reserves as much, and has no cap of its own.
        caps += f" && ulimit -d {MEMORY_MAX // KIB}"

    def read(file):
        command = ["sh", "-c", f'{caps} && exec "$@"', "sh", cellsight, "report", "--json", file]
        return json.loads(subprocess.run(command, env=env, capture_output=True).stdout)

    return read


def write_endless(path, table):
    """A small export with 500**6 events: each branch of the table's tree leads to the same page."""
    branches, levels, interior_page = 500, 6, 5
    with Export(path) as export:
        export.insert(table, start=1)
    with closing(sqlite3.connect(path)) as db:
        [(size,)] = db.execute("PRAGMA page_size")
        [(root,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])

    def branch_to(page):
        cell = struct.pack(">IB", page, 1)
        places = range(size - (branches - 1) * len(cell), size, len(cell))
        header = struct.pack(">BHHHBI", interior_page, 0, len(places), places[0], 0, page)
        header += struct.pack(f">{len(places)}H", *places)
        return header.ljust(places[0], b"\0") + cell * len(places)

    content = bytearray(path.read_bytes())
    at = slice((root - 1) * size, root * size)
    for _ in range(levels):
        content += content[at]
        content[at] = branch_to(len(content) // size)
    struct.pack_into(">I", content, 28, len(content) // size)
    path.write_bytes(content)
    return path


def test_too_many_events_are_refused_before_they_are_read(read_capped, tmp_path):
    file = write_endless(tmp_path / "run.sqlite", "SCHED_EVENTS")
    os.truncate(file, 2**31)  # A hole, so that the file's size leaves room for such a number.
    error = read_capped(file)
    assert error["reason"] == "too_many_events"
    assert error["message"].endswith("The report has more than 200 million events.")


def test_more_events_than_a_file_can_hold_are_damage(read_capped, tmp_path):
    error = read_capped(write_endless(tmp_path / "run.sqlite", "OSRT_API"))
    assert error["reason"] == "damaged_export"
    assert "far more work" in error["message"]


def test_a_small_export_cannot_ask_for_gigabytes_of_names(read_capped, tmp_path):
    with Export(tmp_path / "run.sqlite") as export:
        name = export.string("x" * 60 * KIB)
        for domain in range(1, 20_000):
            export.range(str(domain), 0, None, eventType=75, domainId=domain)
            export.range(None, 0, 1, textId=name, domainId=domain)
    assert read_capped(export.path)["reason"] == "too_many_names"


def test_names_that_every_thread_repeats_are_cut_short(read_capped, tmp_path):
    threads = range(1, 10_001)
    with Export(tmp_path / "run.sqlite") as export:
        export.insert("PROCESSES", globalPid=global_id(tid=0), name="p" * 60 * KIB)
        name = export.string("t" * 60 * KIB)
        for tid in threads:
            export.insert("ThreadNames", nameId=name, globalTid=global_id(tid=tid))
            export.os_call("poll", 0, 1, tid=tid)
    report = read_capped(export.path)
    names = [(row["process"], row["name"]) for row in report["tables"]["threads"]]
    assert names == [("p" * 255, "t" * 255)] * len(threads)
    dropped = [(each["reason"], each["count"]) for each in report["dropped"]]
    assert dropped == [("long_text", len(threads) + 1)]


def test_a_name_is_cut_at_its_limit(read_capped, tmp_path):
    with Export(tmp_path / "run.sqlite") as export:
        export.os_call("a" * 64 * KIB, 0, 2)
        export.os_call("b" * (64 * KIB + 1), 2, 3)
    report = read_capped(export.path)
    assert [row["name"] for row in report["tables"]["osrt_sum"]] == [c * 64 * KIB for c in "ab"]
    assert [(each["reason"], each["count"]) for each in report["dropped"]] == [("long_text", 1)]


@pytest.mark.parametrize(("duration_ns", "latest_ns"), [(1000, DAY_NS + 1000), (2**62, 2**52)])
def test_times_are_kept_up_to_their_limits(read_capped, tmp_path, duration_ns, latest_ns):
    with Export(tmp_path / "run.sqlite", duration_ns=duration_ns) as export:
        export.shift(-DAY_NS)
        for time_ns in -DAY_NS - 1, -DAY_NS, latest_ns, latest_ns + 1:
            export.os_call("poll", time_ns, time_ns)
    report = read_capped(export.path)
    assert (report["start_ns"], report["end_ns"]) == (-DAY_NS, latest_ns)
    assert [(each["reason"], each["count"]) for each in report["dropped"]] == [("bad_time", 2)]


def test_a_timeline_too_large_to_send_can_be_had_in_parts(server):
    """A full graph of 16,384 pixels takes 64 KiB, so 1,024 of them pass the limit."""
    with Export(server.root / "many-threads.sqlite", duration_ns=10**6) as export:
        for thread in range(1_024):
            export.on_cpu(0, 10**6, tid=PID + thread)
    timeline = f"reports/{server.add_report(export.path)['id']}/timeline"
    view = {"start_ns": 0, "end_ns": 10**6, "width": 16_384}
    error = server.get(timeline, 413, **view)
    assert (error["reason"], "64 MiB" in error["message"]) == ("too_many_items", True)
    lanes = server.get(timeline, lanes="1022-1023", **view)["lanes"]
    assert [lane["levels"] for lane in lanes] == [[100] * 16_384] * 2
