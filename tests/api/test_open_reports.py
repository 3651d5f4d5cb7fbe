"""What opening a report costs: reports that stay open, failures that are remembered, and imports
that hold up no other."""

import contextlib
import shutil
import sqlite3
import subprocess

import pytest

from support.jupyter import Server
from support.reports import nsys_with_export, write_steps
from support.waiting import wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("open"))) as private:
        yield private.start()


@pytest.fixture(scope="module")
def recorded(nsys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    command = [nsys, "profile", "-t", "osrt", "-s", "none", "-o", "run", "sleep", "0.05"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "run.nsys-rep"


@contextlib.contextmanager
def locked_database(server):
    file = server.data / "cellsight" / "cellsight.db"
    with contextlib.closing(sqlite3.connect(file, timeout=30)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


def add_unread(server, recorded, name):
    shutil.copyfile(recorded, server.root / name)
    return server.post("reports", {"path": name, "wait": False}, 202)["id"]


def mapped_indexes(server):
    return [each for each in server.daemon().memory_maps() if "/cellsight/indexes/" in each.path]


def test_panning_needs_no_database_and_few_reports_stay_mapped(server):
    files = [write_steps(server.root / f"pan{n}.sqlite", steps=n + 1) for n in range(12)]
    routes = [f"reports/{server.add_report(file)['id']}" for file in files]
    with locked_database(server):
        for n, route in enumerate(routes):
            assert server.get(f"{route}/timeline", start_ns=0, end_ns=10**7)["lanes"]
            assert server.get(f"{route}/summary")["event_count"] == 3 * (n + 1)
        write_steps(files[-1], steps=1)
        assert server.get(f"{routes[-1]}/summary", 503)["reason"] == "database_locked"
    assert server.get(f"{routes[-1]}/summary")["event_count"] == 3
    assert len(mapped_indexes(server)) == 8
    for route in routes:
        server.delete(route)
        server.get(f"{route}/timeline", 404)
    assert mapped_indexes(server) == []


def test_a_rename_is_followed_once_the_database_is_free(server):
    route = f"reports/{server.add_report(write_steps(server.root / 'a.sqlite'))['id']}"
    with locked_database(server):
        for old, new in ("a.sqlite", "b.sqlite"), ("b.sqlite", "c.sqlite"):
            assert server.jupyter("PATCH", f"api/contents/{old}", json={"path": new}).ok
        server.get(route, 503)
    wait_for(lambda: server.get(route)["path"] == "c.sqlite")


def test_a_failed_import_is_tried_again_only_after_a_change(
    server, recorded, nsys, use_nsys, tmp_path
):
    tries = tmp_path / "tries"
    use_nsys(nsys_with_export(tmp_path, nsys, f"echo >> {tries}; echo broken; exit 1"))
    route = f"reports/{add_unread(server, recorded, 'failing.nsys-rep')}/summary"
    assert len({server.get(route, 422)["message"] for _ in range(3)}) == 1
    assert len(tries.read_text()) == 1

    shutil.copyfile(recorded, server.root / "failing.nsys-rep")
    server.get(route, 422)
    assert len(tries.read_text()) == 2

    nsys_with_export(tmp_path, nsys, ":")
    assert server.get(route)["tool"] == "nsys"


def test_a_summary_waits_for_no_other_import(server, recorded, nsys, use_nsys, tmp_path):
    began = tmp_path / "began"
    began.touch()
    use_nsys(nsys_with_export(tmp_path, nsys, f"echo >> {began}; sleep 600"))
    stuck = [add_unread(server, recorded, f"stuck{n}.nsys-rep") for n in range(5)]
    try:
        wait_for(lambda: len(began.read_text()) == 4)
        write_steps(server.root / "wanted.sqlite")
        wanted = server.post("reports", {"path": "wanted.sqlite", "wait": False}, 202)
        reply = server.request("GET", f"reports/{wanted['id']}/summary", timeout=60)
        assert reply.json()["event_count"] == 30
        assert len(began.read_text()) == 4
    finally:
        for report_id in reversed(stuck):
            server.delete(f"reports/{report_id}")


def test_a_brief_does_not_wait_for_the_last_captures_import(server, nsys, use_nsys, tmp_path):
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx --sample=none --python-sampling=false")
    before, after = (kernel.post("profile", code="1")["report"] for _ in range(2))
    kernel.shutdown()
    for report in before, after:
        server.get(f"reports/{report['id']}/summary")
    route = f"reports/{after['id']}/brief"
    assert "cellsight:compare" in server.get(route)["text/html"]

    use_nsys(nsys_with_export(tmp_path, nsys, "sleep 600"))
    (server.root / before["path"]).touch()
    try:
        brief = server.request("GET", route, timeout=60).json()
        assert "cellsight:compare" not in brief["text/html"]
    finally:
        server.delete(f"reports/{before['id']}")
