"""The routes that read a Nsight Systems report, through a real Jupyter server."""

import html
import json
import re
import uuid
from pathlib import Path

import pytest

from support.reports import HOSTILE, KERNEL, MS, nsys_with_export, write_steps
from support.waiting import wait_for


def add_steps(server, **options):
    file = write_steps(server.root / f"{uuid.uuid4().hex}.sqlite", **options)
    return server.add_report(file)


@pytest.fixture(scope="module")
def route(server):
    return f"reports/{add_steps(server)['id']}"


@pytest.fixture(scope="module")
def captures(server):
    """Two captures of one cell: it works for 1.5 s, and then for 0.1 s."""
    kernel = server.start_kernel()
    kernel.enable(args="--trace=nvtx")
    kernel.run("import nvtx, time")
    cell = {"notebook": "tuning.ipynb", "cell_id": uuid.uuid4().hex}
    code = "with nvtx.annotate('work'):\n    time.sleep({})"
    reports = [kernel.post("profile", code=code.format(s), **cell)["report"] for s in (1.5, 0.1)]
    kernel.shutdown()
    return reports


def buttons(brief):
    found = re.findall(r'-command="(.*?)" data-commandlinker-args="(.*?)"', brief["text/html"])
    return {command: json.loads(html.unescape(args)) for command, args in found}


def test_summary_and_tables(server, route):
    summary = server.get(f"{route}/summary")
    assert (summary["tool"], summary["gpus"][0]["busy_ns"]) == ("nsys", 40 * MS)
    table = f"{route}/tables/cuda_gpu_kern_sum"
    [row] = server.get(table, start_ns=9 * MS, end_ns=18 * MS)["rows"]
    assert (row["short_name"], row["count"], row["total_ns"]) == ("gemm", 2, 3 * MS)
    assert server.get(table, limit=0) == server.get(f"{route}/tables/osrt_sum") == {"rows": []}

    download = server.request("GET", f"{route}/tables/nvtx_sum", params={"format": "csv"})
    assert "nvtx_sum.csv" in download.headers["Content-Disposition"]
    assert download.text.splitlines()[1].startswith(f"'{HOSTILE},10,")


def test_from_a_pixel_to_an_event_and_its_launch(server, route):
    [lane] = [each["id"] for each in server.get(f"{route}/lanes")["lanes"] if each["kind"] == "gpu"]
    window = {"start_ns": 10 * MS, "end_ns": 20 * MS}
    [items] = server.get(f"{route}/timeline", width=500, lanes=lane, **window)["lanes"]
    assert items["start_ns"] == [16 * MS]
    assert server.get(f"{route}/timeline")["width"] == 1000

    kernel = server.get(f"{route}/event", lane=lane, **window)
    call = server.get(f"{route}/events/{kernel['links'][0]['id']}")
    assert (kernel["name"], call["name"]) == (KERNEL, "cudaLaunchKernel")
    assert call["links"][0]["id"] == kernel["id"]


def test_search_goes_both_ways(server, route):
    def position(**query):
        return server.get(f"{route}/search", **{"q": "GEMM", **query})["position"]

    first = server.get(f"{route}/search", q="GEMM")
    assert (first["count"], first["position"]) == (10, 1)
    assert position(from_event=first["event"]["id"]) == 2
    assert position(backward="true") == 10
    assert position(from_ns=30 * MS) == 4
    assert (position(exact="true"), position(exact="true", q=KERNEL)) == (None, 1)


@pytest.mark.parametrize(
    ("path", "query", "status", "word"),
    [
        ("tables/nope", {}, 404, "nope"),
        ("tables/nvtx_sum", {"format": "xml"}, 400, "xml"),
        ("tables/nvtx_sum", {"limit": -1}, 400, "limit"),
        ("tables/nvtx_sum", {"start_ns": 9, "end_ns": 1}, 400, "window"),
        ("timeline", {"start_ns": "1e3"}, 400, "start_ns"),
        ("timeline", {"width": 10**6}, 400, "width"),
        ("events/-1", {}, 400, "event"),
        ("events/99999", {}, 404, "event"),
        ("event", {}, 400, "lane"),
        ("search", {}, 400, "q"),
        ("launches/0", {}, 422, "Nsight Systems"),
    ],
)
def test_a_bad_query_names_its_fault(server, route, path, query, status, word):
    assert word in server.get(f"{route}/{path}", status, **query)["message"]


def test_names_stay_text_in_a_brief(server, route):
    brief = server.get(f"{route}/brief")
    assert html.escape(HOSTILE) in brief["text/html"]
    assert "<img" not in brief["text/html"]
    assert HOSTILE in brief["text/plain"]
    assert list(buttons(brief)) == ["cellsight:open-report"]


def test_an_open_report_follows_its_file(server):
    report = add_steps(server, steps=2)
    summary = f"reports/{report['id']}/summary"
    assert server.get(summary)["event_count"] == 6
    file = write_steps(Path(report["file"]), steps=3)
    assert server.get(summary)["event_count"] == 9
    file.unlink()
    assert file.name in server.get(summary, 404)["message"]


def test_a_cell_with_no_gpu_is_compared_with_its_last_capture(server, captures):
    slow, quick = (report["id"] for report in captures)
    comparison = server.get("compare", base=slow, new=quick)
    assert (comparison["verdict"], comparison["measure"]["id"]) == ("faster", "cell_time")
    changes = {(row["kind"], row["name"]): row["change"] for row in comparison["rows"]}
    assert changes["nvtx", "work"] == "faster"
    assert changes["line", "time.sleep(1.5)"] == "gone"
    assert server.get("compare", 400, base=slow)["reason"] == "missing_field"
    assert server.get("compare", 404, base=slow, new="nope")["reason"] == "report_not_found"

    brief = server.get(f"reports/{quick}/brief")
    assert re.search(r"Since the last capture: [\d.]+x faster", brief["text/plain"])
    assert "time.sleep(0.1)" in brief["text/html"]
    assert buttons(brief) == {
        "cellsight:open-report": {"id": quick},
        "cellsight:compare": {"base": slow, "new": quick},
    }

    file = Path(captures[0]["file"])
    away = file.rename(file.with_suffix(".away"))
    assert list(buttons(server.get(f"reports/{quick}/brief"))) == ["cellsight:open-report"]
    away.rename(file)


def test_a_long_import_reports_progress_and_can_be_cancelled(
    server, route, captures, nsys, tmp_path
):
    (server.root / "long.nsys-rep").write_bytes(Path(captures[1]["file"]).read_bytes())
    burst = "printf '[=%s%% ]' $(seq 30)"
    script = f"echo $$ > {tmp_path}/pid; {burst}; sleep 2; printf '[==40%% ]'; sleep 600"
    slow = nsys_with_export(tmp_path, nsys, script)
    server.patch("settings", {"nsys": {"installationPath": str(slow)}})
    try:
        with server.events() as events:
            report = server.post("reports", {"path": "long.nsys-rep", "wait": False}, 202)
            heard = []
            while not heard or heard[-1]["fraction"] < 0.3:
                heard.append(events.until(lambda event: event.get("report_id") == report["id"]))
        assert (heard[-1]["stage"], heard[-1]["fraction"]) == ("exporting", pytest.approx(0.34))
        assert len(heard) <= 4, "A burst of progress is not passed on to every client."
        assert server.get(f"{route}/summary")["event_count"] == 30
        server.delete(f"reports/{report['id']}")
    finally:
        server.patch("settings", {"nsys": {"installationPath": None}})
    pid = int((tmp_path / "pid").read_text())
    wait_for(lambda: pid not in [process.pid for process in server.processes()])
    wait_for(lambda: not list(server.folder.glob("cache/cellsight/indexes/*.scratch-*")))
