"""scripts/structure.py, which `./dev lint` runs, against planted faults."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "structure.py"
FAULTS = {
    "A circle of modules": {"a/x.c": "a/y.h", "a/y.c": "a/x.h"},
    "A circle of folders": {"a/x.c": "b/y.h", "b/deep/z.c": "a/w.h"},
    "index may not use analysis": {"report/index/x.c": "report/analysis/y.h"},
    "analysis may not use import": {
        "report/analysis/x.c": "report/y.h",
        "report/y.c": "report/import/z.h",
    },
}


def check(checkout, includes=None, python=None):
    files = dict.fromkeys((includes or {}).values(), "")
    files |= {name: f'#include "{header}"\n' for name, header in (includes or {}).items()}
    files |= {f"jupyter/{name}": text for name, text in (python or {}).items()}
    for name, text in files.items():
        path = checkout / "server" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return subprocess.run([sys.executable, SCRIPT, checkout], capture_output=True, text=True)


def test_one_direction_passes(tmp_path):
    includes = {"a/x.c": "a/x.h", "report/present/x.c": "report/analysis/y.h"}
    result = check(tmp_path, includes, {"a.py": "import os\nfrom . import b", "b.py": ""})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_fault_in_the_includes_fails(tmp_path, complaint):
    result = check(tmp_path, FAULTS[complaint])
    assert result.returncode == 1
    assert complaint in result.stderr


@pytest.mark.parametrize("back", ["def f():\n from .a import x", "import cellsight.a"])
def test_a_circle_of_imports_fails(tmp_path, back):
    result = check(tmp_path, python={"a.py": "from . import b", "b.py": back})
    assert "b.py uses server/jupyter/a.py" in result.stderr
