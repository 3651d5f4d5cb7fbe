"""What the tests of NVIDIA's GUI share."""

import contextlib
import functools
import hashlib
import os

import requests

from support.jupyter import Server

SIGNATURES = {"nsys-rep": b"NVIDIA Tegra Profiler Report", "ncu-rep": b"NVR\0"}


@contextlib.contextmanager
def server_with_engine(engine, folder, *argv, env=None, **options):
    """A running server whose Docker and tag look-up are the stand-in `engine`."""
    server = Server(folder, *argv, env={**engine.env, **(env or {})}, **options)
    with contextlib.closing(server):
        use_engine(server.start(), engine)
        yield server


def add_opaque_report(server, name="run.nsys-rep"):
    """A file that only the GUI could read, as one from a newer tool is. Gives it and its bytes."""
    content = SIGNATURES[name.rpartition(".")[2]] + os.urandom(70_001)
    (server.root / name).write_bytes(content)
    return server.post("reports", {"path": name, "wait": False}, expect=202), content


def use_engine(server, engine, **ui):
    """Replaces all `ui` settings."""
    server.patch("settings", {"ui": None})
    wanted = {**engine.settings, **ui}
    in_force = server.patch("settings", {"ui": wanted})["ui"]
    assert in_force["tagLookupUrl"] == wanted["tagLookupUrl"], "the look-up would go to NVIDIA"


def assert_shown_behind_a_password(streamer, content, url=None, verify=True):
    """The stand-in's page holds the hash of the report that it was given."""
    page = functools.partial(requests.get, url or streamer["url"], verify=verify, timeout=60)
    assert page().status_code == 401
    login = (streamer["username"], streamer["password"])
    assert hashlib.sha256(content).hexdigest() in page(auth=login).text


def open_gui(server, report, expect=200, **fields):
    return server.post("streamers", {"report_id": report["id"], **fields}, expect)
