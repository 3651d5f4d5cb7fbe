"""Exports of the ranks of one job."""

import html

import pytest

from support.jobs import LATE_LINE, NCCL_KERNEL, write_job
from support.reports import MS
from support.traces import ReadTrace


@pytest.fixture(scope="module")
def job(server):
    """Only the first rank has the variable, whose value is the name of a kernel of another."""
    folder = server.root / "exported-job"
    return write_job(
        folder,
        ranks=6,
        skews_ns={4: 300 * MS, 5: 300 * MS},
        on_gpu=True,
        variables=lambda rank: {"KEY": "sort_extra"} if rank == 0 else {},
    )


def test_the_trace_has_every_rank_on_one_clock(terminal, job, tmp_path):
    terminal.run("export", *job, "--perfetto", out := tmp_path / "job.pftrace")
    trace = ReadTrace(out.read_bytes())
    assert {f"Rank {n}: GPU 0: Test GPU" for n in range(6)} < set(trace.processes)
    rows = terminal.json("report", *job)["tables"]["cuda_gpu_kern_sum"]
    totals = {row["name"]: (row["count"], row["total_ns"]) for row in rows}
    totals["[hidden]"] = totals.pop("sort_extra")
    assert trace.totals("kernel") == totals
    assert len(trace.flows) == sum(count for count, _ in totals.values())
    ends = sorted(each.end for each in trace.slices if each.name == NCCL_KERNEL)
    assert max(ends[n + 5] - ends[n] for n in range(0, len(ends), 6)) < MS / 10
    assert b"node1" not in out.read_bytes()


def test_the_page_names_the_late_rank_but_no_host(terminal, server):
    files = write_job(server.root / "late-job", ranks=6)
    [straggler, *_] = terminal.json("report", *files)["findings"]
    assert "Rank 2 on node1 comes last" in straggler["message"]
    page = html.unescape(terminal.run("export", *files, "--html", "-")[0])
    assert "Rank 2 comes last" in page
    assert f"line {LATE_LINE}" in page
    assert "node" not in page
    assert page.index("All of rank2.sqlite") < page.index("All of rank0.sqlite")
    assert "More reports, not shown: 2." in page

    route = f"sets/{server.post('sets', {'paths': ['late-job']})['id']}/export"
    assert "Rank 2 comes last" in server.get(f"{route}/html")
    assert len(ReadTrace(server.request("GET", f"{route}/perfetto").content).processes) == 13


def test_two_jobs_compare_and_a_damaged_rank_is_named_without_its_path(terminal, job, tmp_path):
    even = write_job(tmp_path / "even", ranks=6, late=None)
    folders = job[0].parent, even[0].parent
    verdict = terminal.json("compare", *folders)["message"]
    assert verdict in html.unescape(terminal.run("export", "--compare", *folders, "--html", "-")[0])

    even[3].write_bytes(even[3].read_bytes()[:100])
    page = terminal.run("export", *even, "--html", "-", "--no-source")[0]
    assert "rank3.sqlite could not be read" in page
    assert str(tmp_path) not in page
    assert "never replaces" in terminal.run("export", folders[1], "--html", even[3], status=2)[1]
