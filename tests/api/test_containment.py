"""What must stay where it is: paths in their folders, the environment in its report, and the
contents of a file as data."""

import contextlib
import csv
import io
import os
import random
import subprocess

import pytest

from support.captures import ranges_code
from support.exports import Export, generate
from support.jupyter import Server
from support.ncu_stand_in import PLUG_IN
from support.schema import operations

SECRET = "planted-4f9c1e7b"
TABLES = ("nvtx_sum", "osrt_sum", "cuda_gpu_kern_sum", "python_lines", "threads")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    private = Server(tmp_path_factory.mktemp("containment"), "--debug", env={"PLANTED": SECRET})
    with contextlib.closing(private):
        yield private.start()


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx,osrt --python-sampling=true --sample=none")
    return kernel


@pytest.fixture
def outside(server, request):
    """A folder with a report, whose path starts as the root's does."""
    folder = server.root.with_name(f"root-{request.node.name}")
    write_export(folder / "run.sqlite", "private")
    return folder


def write_export(path, *names):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Export(path) as export:
        for name in names:
            export.range(name, 0, 1000)
            export.kernel(name, 100, 900, launch=(10, 50))
    return path


def read_everything(server, report_id, kernel_id="1", under=("/reports/", "/compare")):
    """{route: response} of every GET in the OpenAPI file."""
    query = {"lane": 0, "q": "", "base": report_id, "new": report_id}
    routes = {
        path[1:].format(
            id=kernel_id if path.startswith("/kernels") else report_id,
            name=name,
            event=0,
            launch=0,
            frame=0,
        )
        for method, path in operations()
        for name in TABLES
        if method == "GET" and (kernel_id != "1" or path.startswith(under))
    }
    return {route: server.request("GET", route, params=query) for route in routes}


def leaks(server, replies, **said):
    """Which of these, of the log and of the files that we keep hold the planted value."""
    shown = {route: reply.text for route, reply in replies.items()} | said | {"log": server.log()}
    kept = [*(server.data / "cellsight").rglob("*"), *(server.folder / "cache").rglob("*")]
    shown |= {file: file.read_bytes() for file in kept if file.is_file()}
    return [where for where, what in shown.items() if SECRET in str(what)]


def test_only_what_jupyter_serves_can_be_opened(server, outside):
    root = server.root
    hidden = write_export(root / ".hidden" / "run.sqlite", "private")
    write_export(root / ".run.sqlite", "private")
    (root / "to-folder").symlink_to(outside)
    (root / "to-file.sqlite").symlink_to(outside / "run.sqlite")
    (root / "to-hidden.sqlite").symlink_to(hidden)
    (root / "loop.sqlite").symlink_to("loop.sqlite")
    os.mkfifo(root / "pipe.sqlite")
    expected = {
        f"../{outside.name}/run.sqlite": {403},
        f"/a/../../{outside.name}/run.sqlite": {403},
        "../absent.sqlite": {403},
        "to-folder/absent.sqlite": {404},
        str(outside / "run.sqlite"): {404},
        ".hidden/run.sqlite": {404},
        ".run.sqlite": {404},
        **dict.fromkeys(("loop.sqlite", "pipe.sqlite", "", "a\0b"), range(400, 500)),
    }
    before = server.get("reports")
    for path, statuses in expected.items():
        assert server.request("POST", "reports", json={"path": path}).status_code in statuses, path
    assert server.get("reports") == before

    for path in "to-folder/run.sqlite", "to-file.sqlite", "to-hidden.sqlite":
        assert server.jupyter("GET", f"api/contents/{path}").ok
        assert server.post("reports", {"path": path})["path"] == path

    (root / "to-inside.sqlite").symlink_to(write_export(root / "inside.sqlite", "public"))
    assert server.post("reports", {"path": "to-inside.sqlite"})["path"] == "inside.sqlite"


@pytest.mark.parametrize("swapped", ["file", "folder"])
def test_a_listed_report_that_becomes_a_link_is_not_followed(server, outside, swapped, request):
    file = write_export(server.root / swapped / "run.sqlite", "public")
    report_id = server.add_report(file)["id"]
    file.unlink()
    if swapped == "file":
        file.symlink_to(outside / "run.sqlite")
    else:
        file.parent.rmdir()
        file.parent.symlink_to(outside)

    replies = read_everything(server, report_id)
    assert replies.pop(f"reports/{report_id}").json()["size"] is None
    del replies[f"reports/{report_id}/outputs"]
    assert {reply.status_code for reply in replies.values()} == {403}
    server.patch("settings", {"ui": {"enabled": True, "tagLookupUrl": ""}})
    request.addfinalizer(lambda: server.patch("settings", {"ui": None}))
    assert server.request("POST", "streamers", json={"report_id": report_id}).status_code < 500
    assert server.get("streamers") == {"streamers": []}
    server.delete(f"reports/{report_id}", expect=403, file="true")
    assert (outside / "run.sqlite").exists()
    server.delete(f"reports/{report_id}")


def test_reports_are_written_only_to_the_output_folder(server, traced, outside, request):
    request.addfinalizer(lambda: server.patch("settings", {"outputDirectory": None}))
    (server.root / "exit").symlink_to(outside)
    for name in f"../{outside.name}/x", f"{outside}/x", "exit/x", "..", ".hidden", "a\nb":
        for body in {"name": name}, {"args": ["-o", name]}:
            assert traced.post("start", body, expect=400)["reason"] == "invalid_name"

    server.patch("settings", {"outputDirectory": "later"})
    (server.root / "later").symlink_to(outside / "dangling")
    assert traced.post("start", expect=422)["reason"] == "output_folder_unusable"

    # Links that are laid before and during a capture.
    server.patch("settings", {"outputDirectory": "out"})
    (server.root / "out").mkdir()
    (server.root / "out" / "trap.nsys-rep").symlink_to(outside / "trapped")
    assert traced.post("profile", code="1", name="trap")["report"]["name"] == "trap_2.nsys-rep"
    traced.post("start")
    (server.root / "out").rename(server.root / "was-out")
    (server.root / "out").symlink_to(outside)
    assert traced.post("stop")["report"]["state"] == "ready"
    assert [each.name for each in outside.iterdir()] == ["run.sqlite"]


def test_the_environment_is_in_the_report_and_nowhere_else(server, traced, nsys, tmp_path):
    with server.events() as events:
        cell = traced.run(f"%%nsys\n{ranges_code('step', 3)}")
        profiled = traced.post("profile", code=ranges_code("step", 3), args="--stats=true")
        report = profiled["report"]
        replies = read_everything(server, report["id"], traced.id)
        events.until(lambda event: event.get("report", {}).get("id") == report["id"])
    assert (cell.status, "step" in str(cell.outputs)) == ("ok", True)
    assert replies[f"reports/{report['id']}/timeline"].ok

    export = server.root / "whole.sqlite"
    command = [nsys, "export", "--type=sqlite", "-o", export, report["file"]]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)
    assert SECRET.encode() in export.read_bytes()
    for report_id in report["id"], server.add_report(export)["id"]:
        replies |= read_everything(server, report_id)
        set_id = server.post("sets", {"ids": [report_id]})["id"]
        replies |= read_everything(server, set_id, under=("/sets/", "/set-comparison"))
        assert replies[f"sets/{set_id}/summary"].ok
        # Exact, since a sample of the line that opens the range holds its name too.
        assert server.get(f"reports/{report_id}/search", q="step", exact="true")["count"] == 3
        for text in SECRET[:7], SECRET[-8:]:
            assert server.get(f"reports/{report_id}/search", q=text)["count"] == 0

    assert leaks(server, replies, cell=cell, profile=profiled, events=events.seen) == []


def test_the_environment_stays_out_of_what_ncu_captures_give(server, use_stand_in, sample):
    use_stand_in(sample)
    kernel = server.start_kernel()
    with server.events() as events:
        kernel.enable("ncu")
        kernel.run(PLUG_IN)
        cell = kernel.run("%%ncu\ngpu.launch()")
        report_id = server.get("reports", limit=1)["reports"][0]["id"]
        refusal = kernel.post("profile", code="1", expect=422)
        replies = read_everything(server, report_id, kernel.id)
        events.until(lambda event: event.get("report", {}).get("id") == report_id)
    kernel.shutdown()
    assert (cell.status, replies[f"reports/{report_id}/launches/0"].ok) == ("ok", True)
    assert leaks(server, replies, cell=cell, refusal=refusal, events=events.seen) == []


def test_names_stay_text_in_a_spreadsheet_and_a_header(server):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    others = ['a",=1,"', "a\n=1", "a;=1", "a\t=1"]
    file = write_export(server.root / 'a";\r\nX-Injected: 1.sqlite', *formulas, *others)
    route = f"reports/{server.add_report(file)['id']}/tables"
    for table in "nvtx_sum", "cuda_gpu_kern_sum":
        reply = server.request("GET", f"{route}/{table}", params={"format": "csv"})
        assert "X-Injected" not in reply.headers
        rows = csv.DictReader(io.StringIO(reply.content.decode(), newline=""))
        assert {row["name"] for row in rows} == {*(f"'{each}" for each in formulas), *others}


def test_an_export_with_damaged_pages_gives_an_answer_or_a_refusal(server):
    generate(server.root / "sound.sqlite", events=300)
    sound = (server.root / "sound.sqlite").read_bytes()
    rng = random.Random(1)
    outcomes = set()
    for attempt in range(16):
        damaged = bytearray(sound)
        for _ in range(4 << attempt % 8):
            damaged[rng.randrange(100, len(damaged))] = rng.randrange(256)
        file = server.root / f"damaged{attempt}.sqlite"
        file.write_bytes(damaged)
        reply = server.request("POST", "reports", json={"path": file.name})
        outcomes.add(reply.status_code)
        if reply.ok:
            replies = read_everything(server, reply.json()["id"])
            assert max(each.status_code for each in replies.values()) < 500
        assert file.read_bytes() == damaged
    assert outcomes == {200, 422}
    assert not list(server.root.glob("damaged*-*"))


def test_a_set_holds_only_what_jupyter_serves(server, outside):
    inside = write_export(server.root / "ranks" / "rank0.sqlite", "public")
    swapped = write_export(server.root / "ranks" / "rank1.sqlite", "also public")
    write_export(server.root / "ranks" / ".rank2.sqlite", "private")
    write_export(server.root / ".ranks" / "rank3.sqlite", "private")
    for path in f"../{outside.name}", f"../{outside.name}/run.sqlite":
        server.post("sets", {"paths": ["ranks", path]}, expect=403)
    for path in ".ranks", ".ranks/rank3.sqlite", str(outside):
        server.post("sets", {"paths": [path]}, expect=404)
    made = server.post("sets", {"paths": ["ranks"]})
    assert [member["name"] for member in made["members"]] == [inside.name, swapped.name]

    def ranges():
        rows = server.get(f"sets/{made['id']}/tables/nvtx_sum")["rows"]
        return {row["name"] for row in rows}

    assert ranges() == {"public", "also public"}
    swapped.unlink()
    swapped.symlink_to(outside / "run.sqlite")
    assert ranges() == {"public"}
