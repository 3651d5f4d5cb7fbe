"""What a Nsight Compute summary leads with and leaves out, and filters held against ncu."""

import csv
import io
import re
import subprocess

import pytest

from support.exports import KERNEL, Export
from support.reports import ncu_sample


def summary_of(server, file):
    return server.get(f"reports/{server.add_report(file)['id']}/summary")


def test_a_kernel_at_the_peak_of_dram_gets_no_advice_on_occupancy_or_arithmetic(server, ncu):
    route = f"reports/{server.add_report(ncu_sample(ncu, 'addConstDouble'))['id']}"
    summary = server.get(f"{route}/summary")
    [kernel] = summary["kernels"]
    assert (kernel["bound"], kernel["total_ns"]) == ("memory", summary["duration_ns"])
    assert "91% of the peak throughput of DRAM" in kernel["message"]
    assert [finding["id"] for finding in summary["findings"]] == ["CPIStall"]
    advice = server.get(f"{route}/launches/0")["advice"]
    assert "AchievedOccupancy" in [each["rule"] for each in advice if each["overruled"]]
    text = server.get(f"{route}/brief")["text/plain"]
    assert text.index("memory-bound") < text.index("Warp stalls")


def test_an_estimate_is_held_against_dram_that_is_not_yet_the_bound(server, ncu):
    """The same kernel without its bank conflicts takes 30% less time, not 94%."""
    first = summary_of(server, ncu_sample(ncu, "transposeCoalesced"))["findings"][0]
    assert "94% of the time" in first["message"]
    assert re.search(r"DRAM is at 6\d% of its peak, so more than 3\d% is saved", first["message"])


def test_each_kernel_has_its_own_bound(server, shared_reports):
    summary = summary_of(server, shared_reports / "cutlass-int8-gemm.ncu-rep")
    reference, small = summary["kernels"]
    assert (reference["bound"], small["bound"]) == ("memory", "latency")
    assert "L1 cache" in reference["message"]
    assert "Its grid has only 8" in small["message"]


def test_praise_is_no_finding_and_a_bound_is_not_guessed(server, shared_reports):
    summary = summary_of(server, shared_reports / "sgemm-vs-cublas.ncu-rep")
    assert {kernel["bound"] for kernel in summary["kernels"]} == {"unknown"}
    assert ["under-utilized" in finding["fix"] for finding in summary["findings"]] == [True, True]


def ncu_names(ncu, file, *flags):
    command = [ncu, "--import", file, "--csv", "--page=raw", *flags]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = csv.DictReader(io.StringIO(text[text.index('"ID"') :]))
    return [row["Kernel Name"] for row in rows if row["ID"]]


@pytest.mark.parametrize("has_twin", [False, True])
def test_ncu_takes_a_suggested_filter(server, shared_reports, ncu, has_twin):
    file = shared_reports / "sgemm-vs-cublas.ncu-rep"
    name = ncu_names(ncu, file)[0]
    symbol = ncu_names(ncu, file, "--print-kernel-base=mangled")[0]
    with Export(server.root / f"filter-{has_twin}.sqlite") as export:
        export.kernel(name, 0, 10**8)
        export.db.execute(f"UPDATE {KERNEL} SET mangledName = ?", [export.string(symbol)])
        export.kernel(name.replace("sgemm", "dgemm") if has_twin else "other", 10**8, 10**8 + 1)
    [finding] = summary_of(server, export.path)["findings"]
    flags = finding["code"].split()[2:]
    assert ("mangled" in flags) == has_twin
    assert ncu_names(ncu, file, *flags) == [name]
