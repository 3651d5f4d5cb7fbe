"""The ranks of one job on the command line and in Python."""

import pytest

import cellsight as api
from support.jobs import write_job


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """The files of a job whose rank 2 is late, and of one with no late rank."""
    folder = tmp_path_factory.mktemp("jobs")
    return write_job(folder / "late", ranks=4, late=2), write_job(
        folder / "even", ranks=4, late=None
    )


def test_files_a_folder_and_a_pattern_are_one_job(terminal, jobs):
    files = jobs[0]
    job = terminal.json("report", *files)
    assert job["findings"][0]["id"] == "straggler"
    assert [row["rank"] for row in job["tables"]["ranks"]] == [0, 1, 2, 3]
    for named in ([files[0].parent], [files[0].parent / "*"], files[::-1]):
        assert terminal.json("report", *named) == job
    assert job["findings"][0]["lead"] in terminal.run("report", *files)[0]
    short = terminal.json("report", *files, "--limit=1")
    assert (len(short["tables"]["ranks"]), short["left_out"]["tables.ranks"]) == (1, 3)
    assert len(terminal.run("report", *files, "--table=ranks")[0].splitlines()) == 5
    assert terminal.json("report", *files, "--source", status=2)["reason"] == "one_report_only"


def test_two_jobs_are_compared(terminal, jobs):
    late, even = (files[0].parent for files in jobs)
    assert terminal.json("compare", late, even)["verdict"] == "faster"
    terminal.run("compare", even, late, "--fail-if-slower=10", status=1)
    assert "two folders" in terminal.run("compare", *jobs[0], status=2)[1]


def test_python_opens_and_compares_jobs(terminal, jobs, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", terminal.env["XDG_CACHE_HOME"])
    job = api.open(iter(jobs[0]))
    assert job.summary == api.open(jobs[0][0].parent).summary
    assert job.findings[0].id == "straggler"
    assert job.findings[0].title in repr(job.findings[0])
    assert job.findings[0].lead in job._repr_html_()
    assert [row.rank for row in job.table("ranks")] == [0, 1, 2, 3]
    assert api.compare(job, jobs[1]).verdict == "faster"
