"""What the tests of NVIDIA's GUI share."""

import os

SIGNATURES = {"nsys-rep": b"NVIDIA Tegra Profiler Report", "ncu-rep": b"NVR\0"}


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


def open_gui(server, report, expect=200, **fields):
    return server.post("streamers", {"report_id": report["id"], **fields}, expect)
