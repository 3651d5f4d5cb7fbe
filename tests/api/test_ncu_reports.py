"""Nsight Compute reports, held against what the real ncu says of them."""

import csv
import io
import re
import subprocess

import pytest

from support.reports import ncu_sample

PUBLIC = [
    "cutlass-int8-gemm",
    "gemmforge-one-kernel",
    "gemmforge-source-na-duration",
    "sgemm-vs-cublas",
]


@pytest.fixture(scope="module")
def sobel(server, ncu):
    return f"reports/{server.add_report(ncu_sample(ncu, 'sobelDouble'))['id']}"


@pytest.fixture
def public(server, shared_reports):
    return lambda name: f"reports/{server.add_report(shared_reports / f'{name}.ncu-rep')['id']}"


def ncu_durations(ncu, file):
    """Each launch's duration, from ncu's page for people rather than the CSV that we read."""
    command = [ncu, "--import", file, "--page=raw", "--print-units=base"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    launches = re.split(r"Context \d+, Stream \d+", text)[1:]
    found = [re.search(r"gpu__time_duration\.sum +ns +([\d,]+)", each) for each in launches]
    return [match and int(match[1].replace(",", "")) for match in found]


@pytest.mark.parametrize("name", PUBLIC)
def test_durations_equal_ncu_s(server, public, shared_reports, ncu, name):
    expected = ncu_durations(ncu, shared_reports / f"{name}.ncu-rep")
    assert (None in expected) == ("na-duration" in name)
    rows = server.get(f"{public(name)}/tables/launches")["rows"]
    assert {row["id"]: row["duration_ns"] for row in rows} == dict(enumerate(expected))
    summary = server.get(f"{public(name)}/summary")
    assert summary["duration_ns"] == (None if None in expected else sum(expected))


def test_a_launch_says_why_it_is_slow(server, sobel):
    launch = server.get(f"{sobel}/launches/0")
    assert (launch["short_name"], launch["duration_ns"]) == ("Sobel", 628032)
    headlines = {
        (section["name"], metric["name"]): metric["value"]
        for section in launch["sections"]
        for metric in section["metrics"]
        if metric["group"] is None
    }
    speed = "GPU Speed Of Light Throughput"
    assert launch["compute_percent"] == headlines[speed, "Compute (SM) Throughput"] == 85.25
    assert launch["memory_percent"] == headlines[speed, "Memory Throughput"]
    assert launch["achieved_occupancy_percent"] == headlines["Occupancy", "Achieved Occupancy"]
    assert launch["theoretical_occupancy_percent"] == 100

    estimates = [each["speedup_percent"] or 0 for each in launch["advice"]]
    assert estimates == sorted(estimates, reverse=True)
    best = launch["advice"][0]
    [finding, *_] = server.get(f"{sobel}/summary")["findings"]
    assert (finding["fix"], finding["launch"]) == (best["message"], 0)
    assert finding["cost_ns"] == round(628032 * best["speedup_percent"] / 100)

    peak, point = (launch["roofline"][part][-1] for part in ("peaks", "points"))
    assert peak["name"] == point["name"] == "FP64"
    assert f"{point['flops'] / peak['flops']:.0%} of its fp64 peak" in best["message"]


def test_source_lines_have_their_stalls(server, sobel):
    source = server.get(f"{sobel}/launches/0/source")
    [file] = source["files"]
    hottest = max(file["lines"], key=lambda line: line["samples"])
    assert (source["kind"], hottest["line"], hottest["samples"]) == ("cuda", 78, 23378)
    assert hottest["text"] == "return pImg[y * imgWidth + x].x;"
    assert hottest["stalls"][0] == {"reason": "texture throttle", "samples": 22609}
    assert sum(stall["samples"] for stall in hottest["stalls"]) == hottest["samples"]


def test_each_launch_gets_its_own_source(server, public):
    route = public("sgemm-vs-cublas")
    library, own = (server.get(f"{route}/launches/{launch}/source") for launch in (0, 2))
    assert (library["kind"], own["kind"]) == ("sass", "cuda")
    assert "-lineinfo" in library["note"]
    assert [file["file"].split("/")[-1] for file in own["files"]] == ["kernel_3.cuh"]
    assert "--import-source" in own["note"]
    assert server.get(f"{route}/launches/2")["roofline"] is None


def test_brief_and_csv(server, sobel):
    brief = server.get(f"{sobel}/brief")
    assert "Kernel time: 628 µs" in brief["text/plain"]
    assert "81% of the time in Sobel" in brief["text/html"]
    [row] = csv.DictReader(io.StringIO(server.get(f"{sobel}/tables/launches", format="csv")))
    assert (row["duration_ns"], row["grid"]) == ("628032", "(64, 64, 1)")


def test_what_a_launch_report_lacks_is_refused(server, sobel):
    assert server.get(f"{sobel}/timeline", 422)["reason"] == "wrong_tool"
    assert server.get(f"{sobel}/tables/launches", 400, end_ns=5)["reason"] == "invalid_window"
    assert server.get(f"{sobel}/launches/1", 404)["reason"] == "launch_not_found"
    assert server.get(f"{sobel}/launches/1/source", 404)["reason"] == "launch_not_found"
    assert server.get(f"{sobel}/launches/x", 400)["reason"] == "invalid_id"
