"""`cellsight export`: the page's size, and what becomes of the files around it."""

import os
import random
import string
import subprocess
import time

import pytest

from support.exports import PID, Export, generate
from support.manifests import manifest_of
from support.reports import MS, ncu_sample, write_steps

PAGE_BYTES_MAX = 4 * 2**20


@pytest.fixture
def report(tmp_path):
    return write_steps(tmp_path / "run.sqlite")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_page_is_bounded_whatever_the_names_and_says_what_it_leaves_out(terminal, tmp_path):
    rng = random.Random(0)
    with Export(file := tmp_path / "run.sqlite") as export:
        for thread in range(40):
            for n in range(150):
                name = "".join(rng.choices(string.ascii_letters, k=8)) + '"<' * 200
                export.range(name, n * MS, (n + 1) * MS, tid=PID + thread)
    for files in [file], ["--compare", file, file]:
        page = terminal.run("export", *files, "--html", "-")[0]
        assert PAGE_BYTES_MAX / 4 < len(page.encode()) <= PAGE_BYTES_MAX
        assert page.endswith("</html>\n")
        assert "More rows, not shown: 5,9" in page


def test_no_report_or_manifest_is_replaced(terminal, report, tmp_path):
    manifest_of(report).write_text("{}")
    (tmp_path / "link.html").symlink_to(report)
    os.link(report, tmp_path / "hard.html")
    write_steps(tmp_path / "another")
    (tmp_path / "damaged.nsys-rep").write_text("cut short")
    before = contents(tmp_path)
    for name in before:
        for flag in "--html", "--perfetto":
            assert (
                "never replaces"
                in terminal.run("export", report, flag, tmp_path / name, status=2)[1]
            )
    assert contents(tmp_path) == before


def test_an_earlier_export_is_replaced_and_keeps_its_permissions(terminal, report, tmp_path):
    page = tmp_path / "run.html"
    page.write_text("earlier")
    page.chmod(0o640)
    (link := tmp_path / "latest.html").symlink_to(page)
    assert f"Wrote {link}" in terminal.run("export", report, "--html", link)[1]
    assert (link.is_symlink(), page.stat().st_mode & 0o777) == (True, 0o640)
    assert page.read_text() == terminal.run("export", report, "--html", "/dev/stdout")[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run.sqlite", "Give --html OUT"),
        ("--html run.sqlite", "Name a report"),
        ("run.sqlite --html a --perfetto ./a", "two different files"),
        ("run.sqlite --compare --html a", "two reports"),
        ("--compare run.sqlite run.sqlite --perfetto a", "no trace"),
        ("run.sqlite --html .", "is a folder"),
        ("run.sqlite --html a --perfetto missing/b", "Cannot write missing/b"),
        ("missing.sqlite --html a", "missing.sqlite"),
        ("run.ncu-rep --html a --perfetto b", "timeline"),
        ("--compare run.sqlite run.ncu-rep --html a", "Nsight Compute"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(terminal, report, ncu, words, cause):
    (report.parent / "run.ncu-rep").symlink_to(ncu_sample(ncu, "addConstDouble"))
    command = [terminal.cellsight, "export", *words.split()]
    done = subprocess.run(command, cwd=report.parent, env=terminal.env, capture_output=True)
    assert (done.returncode, cause in done.stderr.decode()) == (2, True), done.stderr
    assert contents(report.parent).keys() == {"run.sqlite", "run.ncu-rep"}


def test_a_write_that_fails_or_is_interrupted_leaves_what_was_there(terminal, tmp_path):
    generate(file := tmp_path / "run.sqlite", events=200_000)
    terminal.run("report", file, "--table=cells")
    (folder := tmp_path / "out").mkdir()
    (trace := folder / "run.pftrace").write_text("earlier")
    capped = ["sh", "-c", 'ulimit -f 200 && exec "$@"', "sh", terminal.cellsight]
    command = [*capped, "export", file, "--perfetto", trace]
    done = subprocess.run(command, env=terminal.env, capture_output=True, text=True)
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True), done.stderr
    assert contents(folder) == {"run.pftrace": b"earlier"}

    process = terminal.start("export", file, "--perfetto", trace)
    while process.poll() is None and len([*folder.iterdir()]) == 1:
        time.sleep(0.001)
    process.terminate()
    process.communicate()
    # On a loaded machine it may have finished first.
    [left] = contents(folder).values()
    assert left == b"earlier" or left == subprocess.check_output(
        [terminal.cellsight, "export", file, "--perfetto", "-"], env=terminal.env
    )
