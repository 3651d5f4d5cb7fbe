"""REST and the command line give one answer; long answers are streamed or paged."""

import csv
import io
import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.exports import PID, Export, global_id
from support.reports import MS, ncu_sample, write_steps

NAMES = 2500
MIB = 2**20


def range_name(number):
    """With letters for digits, so that no two names fold into one."""
    return "range " + str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def write_ranges(path, count, scale):
    """A kernel, and `count` ranges. Each has its own name, and lasts longer than the last."""
    with Export(path, duration_ns=10**12) as export:
        export.kernel("gemm", 0, scale * MS)
        export.range(range_name(0), 0, scale * MS)
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany(
            'INSERT INTO NVTX_EVENTS (start, "end", eventType, domainId, text, globalTid)'
            " VALUES (?, ?, 59, 0, ?, ?)",
            (
                (n * 4 * MS, n * 4 * MS + scale * (MS + n), range_name(n), global_id(PID))
                for n in range(1, count)
            ),
        )
    return path


@pytest.fixture(scope="module")
def files(server):
    return [write_ranges(server.root / f"ranges_{n}.sqlite", NAMES, n) for n in (1, 2)]


@pytest.fixture(scope="module")
def pair(server, files):
    return dict(zip(("base", "new"), (server.add_report(file)["id"] for file in files)))


def but_title(text):
    """The first line names the files on the command line, and the reports in REST."""
    return text.splitlines()[1:]


def test_the_command_line_says_what_the_server_says(server, terminal):
    file = write_steps(server.root / "one_answer.sqlite")
    route = f"reports/{server.add_report(file)['id']}"
    printed = terminal.json("report", file)
    tables = printed["tables"]
    recorded = [name for name, rows in tables.items() if rows]
    assert {**printed, "tables": recorded} == server.get(f"{route}/summary")
    assert tables == {name: server.get(f"{route}/tables/{name}")["rows"] for name in tables}

    text = server.get(f"{route}/brief", format="text", longer="true")
    assert but_title(terminal.run("report", file)[0]) == but_title(text)
    error = terminal.json("report", file, "--table=nope", status=2)
    assert error == server.get(f"{route}/tables/nope", 404)


def test_also_of_a_gpu_launch(server, terminal, ncu):
    file = server.root / "one_answer.ncu-rep"
    file.write_bytes(ncu_sample(ncu, "sobelFloat").read_bytes())
    route = f"reports/{server.add_report(file)['id']}"
    launch = server.get(f"{route}/launches/0")
    source = server.get(f"{route}/launches/0/source")
    assert terminal.json("report", file, "--launch=0") == {**launch, "source": source}
    assert server.get(f"{route}/summary", 400, start_ns=0)["reason"] == "invalid_window"


def test_an_empty_table_s_csv_has_its_header(server, terminal, files, pair):
    header = "name,count,total_ns,mean_ns,median_ns,min_ns,max_ns,stddev_ns"
    assert terminal.run("report", files[0], "--table=osrt_sum")[0] == f"{header}\n"
    route = f"reports/{pair['base']}/tables"
    assert server.get(f"{route}/osrt_sum", format="csv") == f"{header}\r\n"
    assert server.get(f"{route}/nvtx_sum", format="csv", limit=0) == f"{header},style,gpu_ns\r\n"


def test_a_long_table_is_streamed_whole(server, pair):
    route = f"reports/{pair['base']}/tables/nvtx_sum"
    names = [range_name(n) for n in reversed(range(NAMES))]
    reply = server.request("GET", route, params={"format": "csv"})
    assert "nvtx_sum.csv" in reply.headers["Content-Disposition"]
    assert [row["name"] for row in csv.DictReader(io.StringIO(reply.text))] == names
    reply = server.request("GET", route)
    assert "Content-Length" not in reply.headers
    assert [row["name"] for row in reply.json()["rows"]] == names


def test_a_comparison_comes_in_pages(server, terminal, files, pair):
    pages = [server.get("compare", **pair)]
    while pages[-1]["next"] is not None:
        pages.append(server.get("compare", offset=pages[-1]["next"], **pair))
    assert [len(page["rows"]) for page in pages] == [1000, 1000, 501]
    assert {(page["verdict"], page["row_count"]) for page in pages} == {("unclear", NAMES + 1)}
    rows = [row for page in pages for row in page["rows"]]
    assert [row["name"] for row in rows[:-2]] == [range_name(n) for n in range(NAMES - 1, 0, -1)]
    assert terminal.json("compare", *files) == pages[0]
    assert terminal.json("compare", *files, "--offset=7", "--limit=2")["rows"] == rows[7:9]

    beyond = server.get("compare", offset=2**63 - 1, **pair)
    assert (beyond["rows"], beyond["next"]) == ([], None)


def test_a_comparison_can_list_one_kind(server, terminal, files, pair):
    kernels = server.get("compare", kind="kernel", **pair)
    assert ([row["name"] for row in kernels["rows"]], kernels["row_count"]) == (["gemm"], 1)
    assert kernels["kinds"] == [{"kind": "kernel", "count": 1}, {"kind": "nvtx", "count": NAMES}]
    text, _ = terminal.run("compare", *files, "--kind=nvtx", "--limit=2")
    assert text.endswith(f"{range_name(NAMES - 2)}\n  and 2,498 more\n")
    same = server.get("compare", kind="nvtx", limit=2, format="text", **pair)
    assert but_title(text) == but_title(same)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("limit", 10_001, "invalid_field"),
        ("offset", -1, "invalid_field"),
        ("kind", "kernels", "invalid_kind"),
    ],
)
def test_a_wrong_page_is_refused_before_any_report_is_opened(server, terminal, name, value, reason):
    assert server.get("compare", 400, base="a", new="b", **{name: value})["reason"] == reason
    assert f"--{name} takes" in terminal.run("compare", "a", "b", f"--{name}={value}", status=2)[1]


def test_200_000_names_compare_in_bounded_memory(terminal, tmp_path):
    if {"ASAN_OPTIONS", "TSAN_OPTIONS"} & os.environ.keys():
        pytest.skip("the sanitizers reserve more than any cap")
    files = [write_ranges(tmp_path / f"{n}.sqlite", 200_000, n) for n in (1, 2)]
    for file in files:
        terminal.run("report", file, "--table=cells")
    capped = ["sh", "-c", f'ulimit -d {200 * MIB // 1024} && exec "$@"', "sh", terminal.cellsight]
    reply = subprocess.check_output([*capped, "compare", "--json", *files], env=terminal.env)
    assert len(reply) < MIB
    assert json.loads(reply)["row_count"] == 200_001
