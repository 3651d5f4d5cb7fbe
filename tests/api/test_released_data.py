"""A data folder of the first release opens whole. released/ holds its database, and what that
release answered from it. Reports cannot be committed, so exports of the same times stand in."""

import contextlib
import json
import sqlite3
from datetime import datetime
from pathlib import Path

import pytest

from support.exports import Export
from support.jupyter import Server
from support.manifests import manifest_of, read_manifest
from support.reports import MS, Terminal, write_steps
from support.waiting import wait_for

RELEASED = Path(__file__).parent / "released"
HELPER = "import time\ndef rest(seconds):\n    time.sleep(seconds)"


def restore(name, server):
    return (RELEASED / name).read_text().replace("/home/user/work", str(server.root))


def write_capture(report):
    began = datetime.fromisoformat(report["created"].replace("Z", "+00:00"))
    file = Path(report["file"])
    file.parent.mkdir(exist_ok=True)
    with Export(file, duration_ns=5000 * MS, epoch_ns=int(began.timestamp() * 1e9)) as export:
        export.range("work", 10 * MS, 20 * MS)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("released"))) as private:
        (private.data / "cellsight").mkdir()
        database = sqlite3.connect(private.data / "cellsight" / "cellsight.db")
        with contextlib.closing(database):
            database.executescript(restore("cellsight.sql", private))
        for report in json.loads(restore("replies.json", private))["reports"]:
            if report["origin"] == "file":
                write_steps(Path(report["file"]))
            elif report["name"] != "deleted.nsys-rep":
                write_capture(report)
        yield private.start()


@pytest.fixture(scope="module")
def said(server):
    return json.loads(restore("replies.json", server))


def within(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now


def test_settings_reports_and_outputs_are_as_they_were(server, said):
    assert server.get("status")["warnings"] == []
    assert within(server.get("settings"), said["settings"]) == said["settings"]
    listed = [report["id"] for report in server.get("reports")["reports"]]
    assert listed == [report["id"] for report in said["reports"]]
    for report, outputs in zip(said["reports"], said["outputs"]):
        now = server.get(f"reports/{report['id']}")
        expected = {**report, "size": now["size"]}
        if report["name"] == "deleted.nsys-rep":
            assert now["error"]["reason"] == "file_not_found"
            expected |= {"state": "failed", "error": now["error"]}
        assert within(now, expected) == expected
        assert server.get(f"reports/{report['id']}/outputs") == outputs


def test_its_captures_get_manifests_unasked(server, said, cellsight, tmp_path):
    reports = {Path(report["name"]).stem: report for report in said["reports"]}
    for report in (reports[name] for name in ("slow", "quick", "magic")):
        wait_for(manifest_of(report["file"]).exists)
        manifest = read_manifest(report["file"])
        assert manifest["cells"] == [{**cell, "status": None} for cell in report["cells"]]
        assert (manifest["sources"], manifest["args"]) == ([HELPER], report["args"])
    assert not any(manifest_of(reports[name]["file"]).exists() for name in ("opened", "deleted"))

    slow, quick = reports["slow"], reports["quick"]
    comparison = server.get("compare", base=slow["id"], new=quick["id"])
    assert (comparison["verdict"], comparison["measure"]["id"]) == ("faster", "cell_time")
    assert Terminal(cellsight, tmp_path).json("compare", slow["file"], quick["file"]) == comparison
    # These imports found no samples, which is no reason to drop a source.
    assert read_manifest(slow["file"])["sources"] == [HELPER]
