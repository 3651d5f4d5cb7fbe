"""Slow cells whose causes were planted, in each framework. To add one, add a file to planted/.

`# %%` parts a file's cells, of which the last is profiled. The comment above the first is YAML:

    needs       The package. Cases that need the same one share a kernel.
    memory_mib  The most that it asks of the GPU's memory.
    cause       What was planted.
    right       The findings that must be made, each with a text that its message must hold.
    wrong       Findings that must not be made.
    gpu_line    Optional: the line that must have the most GPU time.

The answers are model-labelled.
"""

import contextlib
import json
import re
from pathlib import Path

import pytest
import yaml
from on_gpu import gpu_kernel, need_gpu, need_package, rows, run_ok, summary


def read_case(file):
    header, *cells = file.read_text().split("# %%\n")
    return {"name": file.stem, "cells": cells, **yaml.safe_load(re.sub(r"(?m)^# ", "", header))}


CASES = sorted(
    map(read_case, Path(__file__).with_name("planted").glob("*.py")),
    key=lambda case: (case["needs"] != "torch", case["needs"], case["name"]),
)


@pytest.fixture(scope="module")
def kernel_with(server):
    """Gives a kernel for a package, and ends the last one's, which frees its memory."""
    with contextlib.ExitStack() as stack:
        current = {}

        def get(package):
            if package not in current:
                current.clear()
                stack.close()
                current[package] = stack.enter_context(gpu_kernel(server, "nsys", "pass"))
            return current[package]

        yield get


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_planted_cause_is_found(server, kernel_with, case):
    need_gpu(case["memory_mib"])
    need_package(case["needs"])
    kernel = kernel_with(case["needs"])
    *set_up, slow = case["cells"]
    for cell in set_up:
        run_ok(kernel, cell)
    reply = kernel.post("profile", code=slow, name=case["name"])
    assert reply["status"] == "ok", reply["outputs"]
    found = summary(server, reply["report"])
    (server.folder / f"{case['name']}.json").write_text(json.dumps(found, indent=1))

    said = {finding["id"]: finding["message"] for finding in found["findings"]}
    missed = [
        name for name, text in case["right"].items() if name not in said or text not in said[name]
    ]
    assert (missed, [name for name in case["wrong"] if name in said]) == ([], []), said
    if "gpu_line" in case:
        lines = rows(server, reply["report"], "python_lines")
        assert max(lines, key=lambda line: line["gpu_ns"])["source"] == case["gpu_line"], lines
