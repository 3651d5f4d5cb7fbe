"""A user who is not root, two servers of one user, and a user who may only read."""

import sys
from pathlib import Path

import psutil
import pytest

from deployment import CELL, as_ordinary_user, ids, profile_a_cell, step_count
from support.jupyter import Server

READ_ONLY = """
from jupyter_server.auth import Authorizer

class ReadOnly(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return action == "read"

c.ServerApp.authorizer_class = ReadOnly
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The server of a user who is not root."""
    server = Server(tmp_path_factory.mktemp("user"))
    server.env.update(HOME=str(server.folder), USER="ordinary")
    server.python = [*as_ordinary_user(61003, server.folder, server.tmp), sys.executable]
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture(scope="module")
def report(first):
    return profile_a_cell(first)


@pytest.fixture
def start_second(first):
    """Starts another server of the same user."""
    second = Server(first.folder)
    second.env.update(HOME=first.env["HOME"], USER=first.env["USER"])
    second.python = [*as_ordinary_user(61003, second.tmp), sys.executable]

    def start(config=""):
        file = second.tmp / "config.py"
        file.write_text(config)
        second.argv = [f"--config={file}"]
        return second.start()

    yield start
    second.close()


def test_a_user_who_is_not_root_profiles(first, report):
    uid = psutil.Process(first.get("status")["pid"]).uids().effective
    assert uid != 0
    assert Path(report["file"]).stat().st_uid == uid


def test_a_second_server_shares_reports_and_settings_but_no_kernel(first, report, start_second):
    (kernel_id,) = ids(first, "kernels")
    running = first.post(f"kernels/{kernel_id}/start")["report_id"]

    second = start_second()
    assert second.get("status")["pid"] != first.get("status")["pid"]
    assert ids(second, "kernels") == []
    assert step_count(second, report) == 3
    assert second.get(f"reports/{running}")["state"] == "working"
    second.patch("settings", {"outputDirectory": "from-second"})
    assert first.get("settings")["outputDirectory"] == "from-second"
    assert profile_a_cell(second)["id"] in ids(first, "reports")
    second.stop()

    assert first.post(f"kernels/{kernel_id}/stop")["report"]["state"] == "ready"


def test_a_reader_views_and_cannot_capture(first, report, start_second):
    settings = first.get("settings")
    reader = start_second(READ_ONLY)
    assert reader.post("reports", {"path": report["path"]})["id"] == report["id"]
    assert step_count(reader, report) == 3
    assert reader.get(f"reports/{report['id']}/timeline", width=100)["lanes"]
    with reader.events() as events:
        assert report["id"] in [each["id"] for each in events.snapshot["reports"]]

    kernel = f"kernels/{report['kernel_id']}"
    reader.post(f"{kernel}/enable", {"tool": "nsys"}, expect=403)
    reader.post(f"{kernel}/profile", {"code": CELL}, expect=403)
    for verb in ("start", "stop", "disable"):
        reader.post(f"{kernel}/{verb}", expect=403)
    reader.post("streamers", {"report_id": report["id"]}, expect=403)
    reader.patch("settings", {"enableOnStart": "nsys"}, expect=403)
    reader.delete(f"reports/{report['id']}", expect=403, file="true")
    assert Path(report["file"]).exists()
    assert first.get("settings") == settings
