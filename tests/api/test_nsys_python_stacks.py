"""Python's stacks reach the index alike from blobs and from JSON, whichever this nsys can write."""

import subprocess
import sys

import pytest

from support.reports import Terminal, nsys_with_export

PROGRAM = """\
import time
def spin():
    end = time.process_time() + 0.2
    while time.process_time() < end: pass
[spin() for _ in range(2)]
"""


@pytest.fixture(scope="module")
def recorded(nsys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    program = folder / "a <b> & 'é'.py"
    program.write_text(PROGRAM, encoding="utf-8")
    flags = "--trace=nvtx", "--python-sampling=true", "--sample=none", "--output=run"
    command = [nsys, "profile", *flags, sys.executable, program]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return folder / "run.nsys-rep", program


@pytest.fixture
def read(cellsight, nsys, recorded, tmp_path):
    """The report's lines, and the flags for stacks that each export got."""

    def read(name, script=""):
        log = tmp_path / f"{name}.log"
        note = f'echo "$@" | grep -o -e "--include-[a-z]*" >> "{log}" || echo none >> "{log}"\n'
        tool = nsys_with_export(tmp_path / name, nsys, note + script)
        report = Terminal(cellsight, tmp_path / name).json("report", recorded[0], f"--nsys={tool}")
        return report["tables"].get("python_lines"), log.read_text().split()

    return read


def refuse(flag):
    return f"""case "$*" in *{flag}*) echo "unrecognised option '{flag}=true'"; exit 1; esac\n"""


def test_blobs_give_the_lines_that_json_does(read, recorded):
    lines, flags = read("new")
    assert flags == ["--include-blobs"]
    own = [(row["line"], row["function"]) for row in lines if row["file"] == str(recorded[1])]
    assert own[0] == (4, "spin")

    both = ["--include-blobs", "--include-json"]
    assert read("older", refuse("--include-blobs")) == (lines, both)
    # An export whose blobs cannot be read, here for want of their schemas.
    no_schemas = 'case "$*" in *blobs*) set -- $(echo "$@" | sed s/NVTX_PAYLOAD/X/g); esac'
    assert read("other", no_schemas) == (lines, both)


def test_an_nsys_with_neither_flag_still_exports(read):
    _, flags = read("oldest", refuse("--include-blobs") + refuse("--include-json"))
    assert flags == ["--include-blobs", "--include-json", "none"]
