"""Captures on the real nsys, with the default flags and one kernel for the whole file."""

import re
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import nbformat
import pytest

from support.captures import nvtx_counts, ranges_code
from support.waiting import wait_for


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable()
    yield kernel
    kernel.shutdown()


def begin_long_cell(send, marker):
    """Sends a cell that lasts until `marker` is removed, and waits for it to begin."""
    pending = send(
        f"import os, time, nvtx\nwith nvtx.annotate('before'): pass\n"
        f"open('{marker}', 'w').close()\nwhile os.path.exists('{marker}'): time.sleep(0.02)"
    )
    wait_for(marker.exists)
    return pending


def test_profile_gives_outputs_and_a_private_report_with_its_cell(server, traced):
    code = ranges_code("step", 7) + (
        "\nprint('a'); print('b')\nshown = display('old', display_id=True)"
        "\nshown.update('new')\n6*7"
    )
    with server.events() as events:
        reply = traced.post("profile", code=code, notebook="n.ipynb", cell_id="c1")
        report = reply["report"]
        events.until(lambda event: event.get("report", {}).get("state") == "ready")
    states = [e["kernel"]["state"] for e in events.seen if e["type"] == "kernel"]
    assert states[:2] == ["collecting", "finishing"]

    assert (reply["status"], reply["tool_output"]) == ("ok", "")
    stream, shown, value = reply["outputs"]
    assert stream["text"] == "a\nb\n"
    assert (shown["data"]["text/plain"], value["data"]["text/plain"]) == ("'new'", "42")
    cell = nbformat.v4.new_code_cell(outputs=nbformat.from_dict(reply["outputs"]))
    nbformat.validate(nbformat.v4.new_notebook(cells=[cell]))
    assert server.get(f"reports/{report['id']}/outputs")["outputs"] == reply["outputs"]

    file = Path(report["file"])
    assert re.fullmatch(r"report_\d{8}_\d{6}(_\d)?\.nsys-rep", report["name"])
    assert file == server.root / report["path"]
    assert (file.stat().st_size, stat.S_IMODE(file.stat().st_mode)) == (report["size"], 0o600)
    assert nvtx_counts(file) == {"step": 7}
    assert (report["source"], report["notebook"], report["synced"]) == (code, "n.ipynb", True)
    assert [(each["source"], each["cell_id"]) for each in report["cells"]] == [(code, "c1")]
    assert traced.get()["state"] == "ready"


def test_start_and_stop_span_cells_and_refuse_misuse(server, traced):
    assert traced.post("stop", expect=409)["reason"] == "not_collecting"
    report_id = traced.post("start", args="--stats true -o spans")["report_id"]
    assert traced.post("start", expect=409)["reason"] == "already_collecting"
    assert traced.post("profile", code="1", expect=409)["reason"] == "already_collecting"
    assert traced.post("disable", expect=409)["reason"] == "capture_in_progress"
    assert traced.enable(args="-t osrt", expect=409)["reason"] == "capture_in_progress"
    assert server.delete(f"reports/{report_id}", expect=409)["reason"] == "report_not_ready"
    assert server.get(f"reports/{report_id}/summary", expect=409)["reason"] == "report_not_ready"
    assert traced.post("stop", report_id="other", expect=404)["reason"] == "report_not_found"
    state = traced.get()
    assert (state["state"], state["report_id"], state["next"]) == ("collecting", report_id, None)

    sources = [ranges_code("one", 2), "import time; time.sleep(0.3)"]
    for source in sources:
        traced.run(source)
    reply = traced.post("stop")
    assert reply["report"]["name"] == "spans.nsys-rep"
    assert re.search(r"NVTX Range Summary.* 2 .*:one", reply["tool_output"], re.S)
    cells = reply["report"]["cells"]
    assert [cell["source"] for cell in cells] == sources
    began, ended = (datetime.fromisoformat(cells[1][key][:-1]) for key in ("started", "ended"))
    assert (ended - began).total_seconds() >= 0.3
    assert traced.post("stop", report_id=report_id)["report"]["file"] == reply["report"]["file"]
    assert not list(server.root.glob("spans.sqlite"))


def test_captures_wait_their_turn_and_never_overwrite(server, traced):
    taken = server.root / "100% turn.nsys-rep"
    taken.write_text("the user's")
    body = {"name": "100% turn", "wait": False, "cell_id": "turn"}
    with ThreadPoolExecutor() as pool:
        replies = list(
            pool.map(lambda n: traced.post("profile", body, 202, code=ranges_code("n", n)), (1, 2))
        )
    reports = [traced.post("stop", report_id=each["report"]["id"])["report"] for each in replies]
    assert [nvtx_counts(report["file"]) for report in reports] == [{"n": 1}, {"n": 2}]
    first, second = sorted(reports, key=lambda report: report["created"])
    assert (first["name"], second["name"]) == ("100% turn_2.nsys-rep", "100% turn_3.nsys-rep")
    assert second["previous_id"] == first["id"]
    assert taken.read_text() == "the user's"


def test_a_busy_kernel_is_captured_unsynced_and_profile_waits_for_it(traced, tmp_path):
    marker = tmp_path / "busy"
    pending = begin_long_cell(traced.send, marker)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(traced.post, "profile", code="input()")
        assert traced.post("start")["state"] == "collecting"
        assert traced.post("stop")["report"]["synced"] is False
        assert traced.get()["state"] == "ready"
        marker.unlink()
        reply = waiting.result()
    assert pending().status == "ok"
    assert (reply["status"], reply["outputs"][0]["ename"]) == ("error", "StdinNotImplementedError")
    assert [cell["source"] for cell in reply["report"]["cells"]] == ["input()"]
    assert reply["report"]["state"] == "ready"


def test_an_interrupted_cell_gives_its_report_and_keeps_variables(traced, tmp_path):
    traced.run("kept = 5")
    with ThreadPoolExecutor() as pool:
        pending = begin_long_cell(
            lambda code: pool.submit(traced.post, "profile", code=code), tmp_path / "running"
        )
        traced.interrupt()
        reply = pending.result()
    assert reply["status"] == "interrupted"
    assert nvtx_counts(reply["report"]["file"]) == {"before": 1}
    assert traced.run("kept").text == "5"


def test_reports_follow_the_kernels_folder_or_the_setting(server, traced):
    (server.root / "moved").mkdir()
    traced.run("import os; os.chdir('moved')")
    assert traced.post("profile", code="os.chdir('..')", name="a")["report"]["path"] == (
        "moved/a.nsys-rep"
    )
    server.patch("settings", {"outputDirectory": "made/deep"})
    try:
        report = traced.post("profile", code="", name="b.nsys-rep", args="--export=sqlite")[
            "report"
        ]
    finally:
        server.patch("settings", {"outputDirectory": None})
    assert report["path"] == "made/deep/b.nsys-rep"
    assert (server.root / "made/deep/b.sqlite").stat().st_mode & 0o777 == 0o600


def test_output_past_the_limit_is_counted_and_the_error_is_kept(traced):
    code = "for _ in range(12): print('x' * 2**20, flush=True)\nraise ValueError('why')"
    reply = traced.post("profile", code=code, wait=False, expect=202)
    stream, error, note = reply["outputs"]
    assert 6 * 2**20 < len(stream["text"]) <= 8 * 2**20
    assert error["evalue"] == "why"
    assert "keeps 8 MiB" in note["text"]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ({"name": "../up"}, 400, "invalid_name"),
        ({"name": "x" * 201}, 400, "invalid_name"),
        ({"name": "line\nbreak"}, 400, "invalid_name"),
        ({"args": "-o /etc/x"}, 400, "invalid_name"),
        ({"name": 5}, 400, "invalid_field"),
        ({"nmae": "x"}, 400, "unknown_field"),
    ],
)
def test_a_refused_start_changes_nothing(server, traced, body, status, reason):
    wait_for(lambda: traced.get()["state"] == "ready")
    before = [report["id"] for report in server.get("reports")["reports"]]
    assert traced.post("start", body, status)["reason"] == reason
    assert traced.get()["state"] == "ready"
    assert [report["id"] for report in server.get("reports")["reports"]] == before


def test_a_launch_flag_for_a_capture_says_how_to_set_it(traced):
    error = traced.post("start", args="--trace=cuda", expect=400)
    assert "--trace" in error["message"]
    assert "enabl" in error["message"] + error["hint"]


def test_the_kernel_keeps_the_servers_tmpdir(server, traced):
    assert traced.run("import tempfile; print(tempfile.gettempdir())").text == f"{server.tmp}\n"
