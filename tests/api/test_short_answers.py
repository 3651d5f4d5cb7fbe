"""--limit, windows, search, source and the list of reports, on the command line and in REST."""

import csv
import io

import pytest

from support.exports import Export
from support.reports import MS, Terminal, ncu_sample, write_steps

WORDS = ("load", "parse", "Écrire", "train", "écrire log", "save")


@pytest.fixture(scope="module")
def terminal(cellsight, server, tmp_path_factory):
    """Of the same user as the server."""
    terminal = Terminal(cellsight, tmp_path_factory.mktemp("cache"))
    terminal.env["JUPYTER_DATA_DIR"] = str(server.data)
    return terminal


@pytest.fixture(scope="module")
def file(server):
    """The nth word is a range that starts at n * 100 ms and lasts n + 1 times 10 ms."""
    with Export(server.root / "short_answers.sqlite") as export:
        for n, word in enumerate(WORDS):
            start = n * 100 * MS
            export.range(word, start, start + (n + 1) * 10 * MS)
            export.kernel(f"kernel_{'abcdef'[n]}", start + MS, start + (n + 2) * MS)
    return export.path


@pytest.fixture(scope="module")
def route(server, file):
    return f"reports/{server.add_report(file)['id']}"


def cut_lists(value, limit, lost, name=""):
    """What a bound should give, worked out from the whole answer."""
    if isinstance(value, dict):
        return {k: cut_lists(v, limit, lost, f"{name}.{k}".lstrip(".")) for k, v in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) > limit:
        lost[name] = lost.get(name, 0) + len(value) - limit
    return [cut_lists(each, limit, lost, name) for each in value[:limit]]


def bounded(whole, limit):
    lost = {}
    return cut_lists(whole, limit, lost) | ({"left_out": lost} if lost else {})


@pytest.mark.parametrize("limit", [1, 4, 10_000])
def test_limit_cuts_every_list_and_counts_what_it_cut(server, terminal, file, route, limit):
    whole = terminal.json("report", file)
    assert "left_out" not in whole
    assert terminal.json("report", file, f"--limit={limit}") == bounded(whole, limit)
    for part in ("summary", "tables/nvtx_sum"):
        expected = bounded(server.get(f"{route}/{part}"), limit)
        assert server.get(f"{route}/{part}", max_rows=limit) == expected


def test_text_and_csv_say_what_was_left_out(server, terminal, file, route):
    text, _ = terminal.run("report", file, "--limit=2")
    assert "kernel_e\n  and 4 more\n" in text
    assert "kernel_d" not in text
    same = server.get(f"{route}/brief", format="text", longer="true", max_rows=2)
    assert text.splitlines()[1:] == same.splitlines()[1:]

    table, remark = terminal.run("report", file, "--table=nvtx_sum", "--limit=2")
    assert [row["name"] for row in csv.DictReader(io.StringIO(table))] == ["save", "écrire log"]
    assert remark == "cellsight: --limit left out 4 more rows.\n"
    assert terminal.run("report", file, "--table=nvtx_sum", "--limit=6")[1] == ""


def test_text_counts_the_findings_that_it_leaves_out(terminal, tmp_path):
    steps = write_steps(tmp_path / "steps.sqlite")
    first, second, *_ = terminal.json("report", steps)["findings"]
    text, _ = terminal.run("report", steps, "--limit=1")
    assert (first["lead"] in text, second["lead"] in text) == (True, False)
    assert "more finding" in text


def test_a_bounded_launch_keeps_its_costliest_lines(server, terminal, ncu):
    sample = ncu_sample(ncu, "sobelDouble")
    whole = terminal.json("report", sample, "--launch=0")
    lines = whole["source"]["files"][0]["lines"]
    costliest = sorted(lines, key=lambda line: -(line["samples"] or 0))[:2]
    short = terminal.json("report", sample, "--launch=0", "--limit=2")
    kept = [line["line"] for line in short["source"]["files"][0]["lines"]]
    assert kept == sorted(line["line"] for line in costliest)
    assert short["left_out"]["sections"] == len(whole["sections"]) - 2
    assert [len(section["metrics"]) for section in short["sections"]] == [2, 2]

    source = terminal.json("report", sample, "--source", "--limit=2")
    top = max(source["lines"], key=lambda line: line["share"])
    assert (top["text"], top["stall"]) == (
        costliest[0]["text"],
        costliest[0]["stalls"][0]["reason"],
    )
    assert top["share"] == pytest.approx(costliest[0]["samples"] / whole["source"]["samples"])
    route = f"reports/{server.add_report(sample)['id']}"
    assert source == server.get(f"{route}/source", max_rows=2)
    assert "left_out" in server.get(f"{route}/launches/0", max_rows=2)
    assert "left_out" in server.get(f"{route}/launches/0/source", max_rows=2)
    assert terminal.json("report", sample, "--start=1s", status=2)["reason"] == "invalid_window"


def test_a_window_gives_the_server_s_answer(server, terminal, file, route):
    window = {"start_ns": 105 * MS, "end_ns": 300 * MS}
    printed = terminal.json("report", file, "--start=0.105s", "--end", "300 ms")
    ranges = {row["name"]: row["total_ns"] for row in printed["tables"]["nvtx_sum"]}
    assert ranges == {"Écrire": 30 * MS, "parse": 15 * MS}
    recorded = [name for name, rows in printed["tables"].items() if rows]
    assert {**printed, "tables": recorded} == server.get(f"{route}/summary", **window)

    text, _ = terminal.run("report", file, "--start=105000µs", "--end=300000000ns")
    assert "Window: from 105 ms to 300 ms" in text
    assert ("parse" in text, "train" in text) == (True, False)
    same = server.get(f"{route}/brief", format="text", longer="true", **window)
    assert text.splitlines()[1:] == same.splitlines()[1:]


def test_search_lists_the_longest_events_or_a_table_s_rows(server, terminal, file, route):
    found = terminal.json("report", file, "--search=ÉCRIRE")
    assert [event["name"] for event in found["events"]] == ["écrire log", "Écrire"]
    assert found == server.get(f"{route}/matches", q="ÉCRIRE")
    assert found["count"] == server.get(f"{route}/search", q="ÉCRIRE")["count"] == 2

    early = terminal.json("report", file, "--search=kernel", "--end=0.4s", "--limit=1")
    assert (early["count"], early["left_out"]) == (4, {"events": 3})
    assert early["events"][0]["name"] == "kernel_d"
    text, _ = terminal.run("report", file, "--search=kernel", "--limit=1")
    assert text.endswith("6.00 ms  0.501000s  0.507000s  kernel  kernel_f\n  and 5 more\n")

    rows = terminal.json("report", file, "--table=nvtx_sum", "--search=éCR", "--limit=1")
    assert ([row["name"] for row in rows["rows"]], rows["left_out"]) == (
        ["écrire log"],
        {"rows": 1},
    )
    assert server.get(f"{route}/tables/nvtx_sum", q="éCR", limit=1) == {"rows": rows["rows"]}


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--start=2"], "with its unit"),
        (["--end=1,5s"], "with its unit"),
        (["--end=nans"], "with its unit"),
        (["--end=1e30s"], "with its unit"),
        (["--start=2s", "--end=1s"], "ends before it starts"),
        (["--limit=0"], "from 1 to 10000"),
        (["--source", "--table=cells"], "--table does not go with"),
        (["--source", "--launch=0"], "has no source of launches"),
    ],
)
def test_wrong_options_are_explained(terminal, file, args, complaint):
    out, err = terminal.run("report", file, *args, status=2)
    assert (out, complaint in err) == ("", True), err


def test_list_gives_the_server_s_reports(server, terminal):
    files = [write_steps(server.root / f"listed \x1b[{n}.sqlite", steps=1) for n in range(3)]
    for each in files:
        server.add_report(each)
    page = server.get("reports", q="listed", limit=2)
    for report in page["reports"]:
        del report["path"], report["linked"]
    assert terminal.json("list", "--search=listed", "--limit=2") == page

    text, _ = terminal.run("list", "--search=listed", "--limit=2")
    assert text.endswith(
        f"1.sqlite\nOlder reports are left out. --cursor {page['next']} lists them.\n"
    )
    assert "\x1b" not in text
    files[0].unlink()
    text, _ = terminal.run("list", "--search=listed", f"--cursor={page['next']}")
    assert "0.sqlite\n    Failed: " in text
    assert terminal.json("list", "--limit=0", status=2)["reason"] == "invalid_usage"


def test_a_new_user_s_list_is_empty(cellsight, tmp_path):
    terminal = Terminal(cellsight, tmp_path)
    terminal.env |= {"JUPYTER_DATA_DIR": "", "XDG_DATA_HOME": str(tmp_path)}
    assert terminal.run("list")[0] == "You have no reports yet.\n"
    assert (tmp_path / "jupyter" / "cellsight" / "cellsight.db").exists()
