"""A report tells its own story: its manifest, and how that travels with it."""

import contextlib
import hashlib
import json
import os
import shutil
import socket
import stat
from pathlib import Path

import pytest

from support.jupyter import Server
from support.manifests import SUFFIX, Contents, manifest_of, read_manifest
from support.ncu_stand_in import PLUG_IN
from support.reports import Terminal, write_steps
from support.waiting import wait_for

MODULE = "import time\n\n\ndef rest(seconds):\n    time.sleep(seconds)  # as it was\n"
INNER = "def inner(seconds):\n    helper.rest(seconds)"
OUTER = "def outer(seconds):\n    inner(seconds)"
UNRELATED = "password = 'not for sharing'"
CELL = {"source": "train()", "started": "2026-01-01T00:00:00Z", "ended": "2026-01-01T00:00:01Z"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    private = Server(
        tmp_path_factory.mktemp("manifest"),
        "--FileContentsManager.delete_to_trash=False",
        "--FileContentsManager.always_delete_dir=True",
    )
    with contextlib.closing(private):
        yield private.start()


@pytest.fixture(scope="module")
def traced(server):
    (server.root / "helper.py").write_text(MODULE)
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx --sample=none")
    kernel.prepare("import helper, time", UNRELATED, INNER, OUTER)
    return kernel


@pytest.fixture(scope="module")
def captures(server, traced):
    """A slow and a quick capture, each with idle time around its cell."""
    reports = []
    for name, seconds in ("slow", 1.5), ("quick", 0.3):
        traced.post("start", name=name)
        traced.run(f"outer({seconds})")
        reports.append(traced.post("stop")["report"])
        server.get(f"reports/{reports[-1]['id']}/summary")
    return reports


@pytest.fixture
def terminal(cellsight, tmp_path):
    return Terminal(cellsight, tmp_path / "cache")


def copy_with_manifest(file, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)
    shutil.copy(manifest_of(file), manifest_of(target))
    return target


def test_a_capture_has_a_private_manifest(server, captures):
    file = Path(captures[0]["file"])
    manifest, content = read_manifest(file), file.read_bytes()
    assert stat.S_IMODE(manifest_of(file).stat().st_mode) == 0o600
    ends = hashlib.sha256(content[: 2**16] + content[-(2**16) :]).hexdigest()
    assert manifest["fingerprint"] == f"{len(content)}-{ends}"
    assert (manifest["host"], manifest["rank"]) == (socket.gethostname(), None)
    assert [(cell["source"], cell["status"]) for cell in manifest["cells"]] == [
        ("outer(1.5)", "ok")
    ]
    for field in "tool", "args", "synced", "cells", "created":
        assert manifest[field] == captures[0][field]
    assert server.get(f"reports/{captures[0]['id']}/manifest") == manifest


def test_it_keeps_what_any_frame_points_at_and_nothing_else(server, captures):
    manifest = read_manifest(captures[0]["file"])
    assert sorted(manifest["sources"]) == [INNER, OUTER]
    assert manifest["files"] == {str(server.root / "helper.py"): MODULE}


def test_a_file_that_changed_after_the_capture_is_left_out(server, captures):
    file = Path(captures[1]["file"])
    manifest = read_manifest(file)
    (server.root / "helper.py").write_text(MODULE.replace("as it was", "edited"))
    server.get(f"reports/{captures[1]['id']}/summary")
    assert read_manifest(file) == manifest

    manifest_of(file).unlink()
    server.get(f"reports/{captures[1]['id']}/summary")
    again = read_manifest(file)
    assert (again["files"], again["cells"]) == ({}, manifest["cells"])
    assert sorted(again["sources"]) == [INNER, OUTER]


def test_a_copy_in_another_home_gives_the_same_answers(server, captures, terminal, tmp_path):
    terminal.env["HOME"] = str(tmp_path)
    ids = [report["id"] for report in captures]
    copies = [tmp_path / f"renamed-{report['name']}" for report in captures]
    for report, copy in zip(captures, copies):
        shutil.copy(report["file"], copy)
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(manifest_of(report["file"]), manifest_of(copy))
    summary = server.get(f"reports/{ids[0]}/summary")
    told = terminal.json("report", copies[0])
    assert [cell["name"] for cell in told["cells"]] == ["[5] outer(1.5)"]
    assert {**told, "tables": [name for name, rows in told["tables"].items() if rows]} == summary
    for name in summary["tables"]:
        assert told["tables"][name] == server.get(f"reports/{ids[0]}/tables/{name}")["rows"]
    comparison = server.get("compare", base=ids[0], new=ids[1])
    assert (comparison["verdict"], comparison["measure"]["id"]) == ("faster", "cell_time")
    assert terminal.json("compare", *copies) == comparison


def test_a_manifest_saved_again_by_an_editor_reads_the_same(captures, terminal, tmp_path):
    copy = copy_with_manifest(captures[0]["file"], tmp_path / "copy.nsys-rep")
    expected = terminal.json("report", copy)
    manifest = {**read_manifest(copy), "a_later_field": {"repeat": 3}}
    text = json.dumps(manifest, indent=4, sort_keys=True).replace("\n", "\r\n")
    manifest_of(copy).write_bytes(text.encode("utf-8-sig") + b"\r\n")
    assert terminal.json("report", copy) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "damaged"),
        ('{"version": 1, "cells": [', "damaged"),
        ({"version": 1, "cells": [{**CELL, "started": "noon"}]}, '"cells"'),
        ({"version": 1, "cells": [], "sources": [1]}, '"sources"'),
        ({"name": "a package"}, "not a Cellsight manifest"),
        ({"version": 2, "cells": "new"}, "newer Cellsight"),
        ({"version": 1, "cells": [CELL], "fingerprint": "1-ab"}, "another report"),
        ({"version": 1, "cells": [CELL], "tool": "ncu"}, "another report"),
        pytest.param("[" * 10**5, "nests deeper", id="deep"),
        pytest.param("[" + "0," * 2 * 10**6 + "0]", "more values", id="wide"),
        (lambda path: path.touch() or os.truncate(path, 2**30), "larger than"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_a_bad_manifest_is_named_and_the_report_opens(terminal, tmp_path, content, words):
    file = write_steps(tmp_path / "run.sqlite")
    if callable(content):
        content(manifest_of(file))
    else:
        manifest_of(file).write_text(content if isinstance(content, str) else json.dumps(content))
    summary = terminal.json("report", file)
    [warning] = summary["warnings"]
    assert (summary["event_count"], summary["cells"]) == (30, [])
    assert words in warning
    assert f"run.sqlite{SUFFIX}" in warning
    assert f"run.sqlite{SUFFIX}" in "".join(terminal.run("report", file))


def test_a_capture_outlives_its_manifest_but_lends_no_cells_to_another(server, traced, captures):
    report = traced.post("profile", code="time.sleep(0.05)", name="damaged")["report"]
    route, file = f"reports/{report['id']}/summary", Path(report["file"])
    cells = server.get(route)["cells"]
    manifest_of(file).write_text("{")
    summary = server.get(route)
    assert (summary["cells"], len(summary["warnings"])) == (cells, 1)
    assert manifest_of(file).read_text() == "{"

    manifest_of(file).unlink()
    shutil.copyfile(captures[0]["file"], file)
    assert server.get(route)["cells"] == []
    assert not manifest_of(file).exists()


def test_the_list_and_the_manifest_follow_renames(server, traced):
    contents = Contents(server)
    report = traced.post("profile", code="time.sleep(0.05)", name="moving")["report"]
    route = f"reports/{report['id']}"
    contents.make_folder("runs")
    (server.root / "runs" / f"first.nsys-rep{SUFFIX}").write_text("left over")
    with server.events() as events:
        contents.rename("moving.nsys-rep", "runs/first.nsys-rep")
        assert server.get(route)["path"] == "runs/first.nsys-rep"
        events.until(lambda event: event.get("report", {}).get("name") == "first.nsys-rep")
    # The file browser asks for this too, if both files were selected.
    contents.rename(f"moving.nsys-rep{SUFFIX}", f"runs/first.nsys-rep{SUFFIX}")
    assert contents.names("runs") == ["first.nsys-rep", f"first.nsys-rep{SUFFIX}"]

    neighbour = server.add_report(write_steps(server.root / "runs.sqlite"))
    contents.rename("runs", "résumé 100%")
    moved = server.get(route)
    assert (moved["state"], moved["path"]) == ("ready", "résumé 100%/first.nsys-rep")
    assert server.get(f"reports/{neighbour['id']}")["path"] == "runs.sqlite"
    assert read_manifest(moved["file"])["cells"] == report["cells"]
    assert len(server.get(f"{route}/summary")["cells"]) == 1
    assert server.post("reports", {"path": moved["path"]})["id"] == report["id"]


def test_a_copy_has_the_cells_and_deleting_leaves_nothing(server, captures):
    contents = Contents(server)
    contents.make_folder("shared")
    paths = [contents.copy("slow.nsys-rep", "shared") for _ in range(2)]
    assert contents.names("shared") == sorted(
        Path(path).name + end for path in paths for end in ("", SUFFIX)
    )
    assert {each.stat().st_mode & 0o777 for each in (server.root / "shared").iterdir()} == {0o600}
    copy = server.post("reports", {"path": paths[1]})
    assert (copy["cells"], copy["source"]) == (captures[0]["cells"], "outer(1.5)")

    contents.delete(paths[0])
    contents.delete(paths[0] + SUFFIX)
    server.delete(f"reports/{copy['id']}", file="true")
    assert contents.names("shared") == []
    assert server.jupyter("DELETE", f"api/contents/{paths[0]}").status_code == 404


def test_an_ncu_capture_has_one_too(server, use_stand_in, sample):
    use_stand_in(sample)
    kernel = server.start_kernel()
    kernel.enable("ncu")
    kernel.run(PLUG_IN)
    report = kernel.post("profile", code="gpu.launch()")["report"]
    kernel.shutdown()
    wait_for(lambda: read_manifest(report["file"])["files"] == {})
    manifest = read_manifest(report["file"])
    assert (manifest["tool"], manifest["sources"]) == ("ncu", [])
    assert [cell["source"] for cell in manifest["cells"]] == ["gpu.launch()"]
