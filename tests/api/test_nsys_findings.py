"""Each finding, on an export where it must fire and on a near miss where it must not."""

import json

import pytest

from support.exports import DEVICE_TO_HOST, PAGEABLE, PEER_TO_PEER, PINNED, Export
from support.manifests import manifest_of
from support.tables import read_report

US = 1_000
MS = 1_000_000


@pytest.fixture
def findings(cellsight, tmp_path_factory):
    """Gives {id: finding} for the export that `fill(export, *arguments)` writes."""

    def run(fill, *arguments, **options):
        folder = tmp_path_factory.mktemp("findings")
        with Export(folder / "export.sqlite", **options) as export:
            fill(export, *arguments)
        found = read_report(cellsight, export.path, folder)["findings"]
        costs = [finding["cost_ns"] for finding in found]
        assert costs == sorted(costs, reverse=True)
        return {finding["id"]: finding for finding in found}

    return run


def steps(export, count, period, kernel_ns):
    """Yields each step's start. A step begins with a kernel, whose name varies."""
    for step in range(count):
        start = MS + step * period
        launch = (start - 8 * US, start - 2 * US)
        export.kernel(f"kernel_{step % 4}", start, start + kernel_ns, launch=launch)
        yield start


def test_gpu_idle_blames_the_innermost_range_that_explains_it(findings):
    def fill(export, gap):
        export.range("epoch", 0, 300 * MS)
        export.os_call("poll", 0, 300 * MS, tid=9)
        for start in steps(export, 11, 10 * MS + gap, 10 * MS):
            export.range(f"read batch {start}", start + 10 * MS, start + 10 * MS + gap - 10 * US)
            export.range("library call", start + 10 * MS + US, start + 10 * MS + gap - 11 * US)
            export.os_call("read", start + 10 * MS, start + 10 * MS + gap // 2)

    idle = findings(fill, 10 * MS)["gpu_idle"]
    assert idle["cost_ns"] == 100 * MS
    assert 'range "read batch N" for 99.9% of that, and waiting in read for 50%' in idle["message"]
    assert (idle["start_ns"], idle["end_ns"]) == (11 * MS, 21 * MS)
    assert findings(fill, 2 * MS) == {}


def test_gpu_idle_blames_a_python_line(findings):
    def fill(export):
        for start in steps(export, 3, 10 * MS, MS):
            for sample in range(1, 10):
                export.sample(start + sample * MS, [("/project/train.py", 7, "augment")])
            export.sample(start + 10 * MS, [("/env/site-packages/torch/optim.py", 1, "step")])

    assert "running augment (train.py, line 7) for 100%" in findings(fill)["gpu_idle"]["message"]


def test_waiting_costs_only_what_it_leaves_idle(findings):
    def fill(export, gap, reads_back):
        for start in steps(export, 11, 10 * MS + gap, 10 * MS):
            end = start + 10 * MS
            if reads_back:
                export.copy(end - US, end, 4, DEVICE_TO_HOST, PAGEABLE, launch=(start, end + US))
            else:
                export.call("cudaDeviceSynchronize_v3020", start, end + US)

    for reads_back, call in (False, "cudaDeviceSynchronize"), (True, "cudaMemcpyAsync"):
        sync = findings(fill, 2 * MS, reads_back)["blocking_sync"]
        assert sync["cost_ns"] == 20 * MS
        assert f"10 times to wait for the GPU, as in {call}" in sync["message"]
    assert findings(fill, 20 * US, False) == {}


def test_pageable_copies(findings):
    def fill(export, host, size):
        for start in steps(export, 10, 11 * MS, 10 * MS):
            export.copy(start + 10 * MS, start + 11 * MS, size, host=host)

    pageable = findings(fill, PAGEABLE, 5_000_000)["pageable_copy"]
    assert pageable["cost_ns"] == 10 * MS
    assert "50.0 MB" in pageable["message"]
    assert findings(fill, PINNED, 5_000_000) == {}
    assert findings(fill, PAGEABLE, 64) == {}


def test_tiny_kernels_matter_only_if_the_gpu_waits_for_them(findings):
    def fill(export, period):
        list(steps(export, 1001, period, 9 * US))

    found = findings(fill, 30 * US)
    assert list(found) == ["tiny_kernels"]
    assert found["tiny_kernels"]["cost_ns"] == 21 * MS
    assert found["tiny_kernels"]["end_ns"] - found["tiny_kernels"]["start_ns"] == 30 * MS
    assert findings(fill, 9 * US + 500) == {}
    assert list(findings(fill, MS)) == ["gpu_idle"]


def test_allocation_in_a_loop(findings):
    def fill(export, free, allocate):
        for start in steps(export, 11, 11 * MS, 10 * MS):
            export.call(free, start, start + 10 * MS + 400 * US)
            export.call(allocate, start + 10 * MS + 400 * US, start + 10 * MS + 900 * US)

    assert findings(fill, "cudaFree", "cudaMalloc")["allocation_loop"]["cost_ns"] == 9 * MS
    assert findings(fill, "cudaFreeAsync", "cudaMallocAsync") == {}
    assert findings(fill, "cudaMalloc", "cudaMalloc") == {}


def test_dominant_kernel_comes_with_its_ncu_line(findings):
    def fill(export, name, length):
        list(steps(export, 4, 10 * MS, 10 * MS))
        export.kernel(name, 41 * MS, 41 * MS + length)

    dominant = findings(fill, "void blas::gemm<float, 8>(Params)", 60 * MS)["dominant_kernel"]
    assert (dominant["code"], dominant["cost_ns"]) == ("%ncu enable -k gemm -c 10", 60 * MS)
    assert dominant["code"] in dominant["fix"]
    odd = findings(fill, "a b;{c}", 60 * MS)["dominant_kernel"]
    assert odd["code"] == "%ncu enable -k regex:a.b..c. -c 10"
    assert findings(fill, "gemm", 30 * MS) == {}


def test_a_program_s_dominant_kernel_comes_with_a_command(findings):
    def fill(export):
        export.kernel("gemm", MS, 60 * MS)
        times = {"started": "2023-11-14T22:13:20Z", "ended": "2023-11-14T22:13:21Z"}
        run = {"source": "./train", "status": "ok", "program": True, **times}
        manifest_of(export.path).write_text(json.dumps({"version": 1, "cells": [run]}))

    code = findings(fill)["dominant_kernel"]["code"]
    assert code == "cellsight run --tool ncu -k gemm -c 10 -- COMMAND"


def test_communication_counts_where_nothing_overlaps_it(findings):
    def fill(export, offset, peer_copy):
        for start in steps(export, 10, 12 * MS, 10 * MS):
            span = (start + offset, start + offset + 3 * MS)
            if peer_copy:
                export.copy(*span, kind=PEER_TO_PEER, stream=9)
            else:
                export.kernel("ncclDevKernel_AllReduce_Sum(ncclDevComm*)", *span, stream=9)

    for peer_copy in False, True:
        assert findings(fill, 9 * MS, peer_copy)["exposed_communication"]["cost_ns"] == 20 * MS
    assert findings(fill, 5 * MS, False) == {}


def test_graphs_that_hide_most_of_the_work(findings):
    def fill(export, length):
        list(steps(export, 4, 10 * MS, 10 * MS))
        export.graph(41 * MS, 41 * MS + length)

    assert findings(fill, 60 * MS)["opaque_graphs"]["cost_ns"] == 60 * MS
    assert findings(fill, 10 * MS) == {}


def test_hot_line(findings):
    def fill(export, lines):
        for sample in range(100):
            # The sampler skips two beats in three.
            export.sample(sample * 3 * MS, [("/project/main.py", 1 + sample % lines, "main")])

    hot = findings(fill, 2)["hot_line"]
    assert (hot["cost_ns"], hot["start_ns"], hot["end_ns"]) == (150 * MS, 0, 297 * MS)
    assert list(findings(fill, 5)) == ["no_gpu_data"]


@pytest.mark.parametrize(
    ("call", "warning", "gpus", "cause"),
    [
        (None, None, (), "no NVIDIA GPU"),
        (None, None, ("T4",), "made no CUDA call"),
        (None, "CUDA injection failed", ("T4",), "nsys says: CUDA injection failed"),
        ("cudaMalloc", None, ("T4",), "launched nothing"),
        ("cudaLaunchKernel", None, ("T4",), "did not record it"),
        ("cudaLaunchKernel", "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS", ("T4",), "torch.profiler"),
    ],
)
def test_no_gpu_data_names_the_likely_cause(findings, call, warning, gpus, cause):
    def fill(export):
        export.range("work", 0, MS)
        export.insert("DIAGNOSTIC_EVENT", severity=3, text=warning)
        routine = "Not all CUDA events might have been collected."
        export.insert("DIAGNOSTIC_EVENT", severity=2, text=routine)
        if call:
            export.call(call, 10, 20)

    assert cause in findings(fill, gpus=gpus)["no_gpu_data"]["message"]


def test_no_events(findings):
    assert list(findings(lambda export: None)) == ["no_events"]
