"""The summary of a window: its figures, and findings that are about that window alone."""

import uuid

import pytest

from support.exports import PAGEABLE, Export
from support.reports import MS, write_steps

US = 1_000
PHASE = 1_000 * MS


def idle(export, at):
    export.range("load", at + 2 * MS, at + 7 * MS)
    export.kernel(f"k{at // MS % 4}", at, at + 2 * MS, launch=(at - 9 * US, at - US))


def syncs(export, at):
    export.kernel(f"k{at // MS % 4}", at, at + 4 * MS)
    export.call("cudaStreamSynchronize", at + US, at + 4 * MS + US)


def allocations(export, at):
    export.kernel(f"k{at // MS % 4}", at, at + 4 * MS)
    export.call("cudaFree", at + 4 * MS, at + 5 * MS)
    export.call("cudaMalloc", at + 5 * MS, at + 6 * MS)
    export.fill(at + 6 * MS, at + 7 * MS)


def tiny(export, at):
    for start in range(at, at + 7 * MS, 100 * US):
        export.kernel(f"k{at // MS % 4}", start, start + 5 * US)


def communication(export, at):
    export.kernel("ncclDevKernel_AllReduce", at, at + 7 * MS)
    export.kernel("other", at, at + MS, device=1)


# What each step of a phase does, by the finding that the phase must get.
STEPS = {
    "gpu_idle": idle,
    "blocking_sync": syncs,
    "allocation_loop": allocations,
    "tiny_kernels": tiny,
    "exposed_communication": communication,
    "dominant_kernel": lambda export, at: export.kernel("gemm", at, at + 7 * MS),
    "opaque_graphs": lambda export, at: export.graph(at, at + 7 * MS),
    "pageable_copy": lambda export, at: export.copy(at, at + 7 * MS, host=PAGEABLE),
}


def add_export(server, fill):
    with Export(server.root / f"{uuid.uuid4().hex}.sqlite", gpus=("A", "B")) as export:
        fill(export)
    return f"reports/{server.add_report(export.path)['id']}/summary"


def add_phases(server, names):
    def fill(export):
        for name in names:
            start = (1 + list(STEPS).index(name)) * PHASE
            for step in range(12):
                STEPS[name](export, start + step * 7 * MS)

    return add_export(server, fill)


@pytest.fixture(scope="module")
def phases(server):
    return add_phases(server, STEPS)


def claims(summary):
    """The reports differ in their lanes, their number of GPUs, and what follows the GPU's work."""

    def plain(message):
        one_gpu = message.replace("All GPUs are", "The GPU is")
        return one_gpu.replace(" from the first GPU work to the last", "")

    return [(each["id"], each["cost_ns"], plain(each["message"])) for each in summary["findings"]]


@pytest.mark.parametrize("name", STEPS)
def test_a_window_has_the_findings_of_a_report_of_it_alone(server, phases, name):
    alone = server.get(add_phases(server, [name]))
    window = {key: alone["gpus"][0][key] for key in ("start_ns", "end_ns")}
    part = server.get(phases, **window)
    assert name in [finding["id"] for finding in part["findings"]]
    assert claims(part) == claims(alone)
    assert part["gpu_busy_ns"] == alone["gpu_busy_ns"]
    for finding in part["findings"]:
        assert window["start_ns"] <= finding["start_ns"] <= finding["end_ns"] <= window["end_ns"]


def test_a_window_cuts_the_figures_and_leaves_the_whole_summary_alone(server):
    file = write_steps(server.root / f"{uuid.uuid4().hex}.sqlite")
    route = f"reports/{server.add_report(file)['id']}/summary"
    whole = server.get(route)
    [gpu] = whole["gpus"]
    assert (gpu["whole_ns"], gpu["busy_share"]) == (94 * MS, pytest.approx(40 / 94))
    [finding] = [each for each in whole["findings"] if each["id"] == "gpu_idle"]
    assert finding["lead"] == "The GPU is idle"
    assert f"{finding['lead']} {finding['detail']}" == finding["message"]

    part = server.get(route, start_ns=9 * MS, end_ns=19 * MS)
    [gpu] = part["gpus"]
    assert (part["duration_ns"], part["event_count"]) == (10 * MS, 4)
    assert (gpu["busy_ns"], gpu["busy_share"]) == (4 * MS, 0.4)
    costs = {each["id"]: each["cost_ns"] for each in part["findings"]}
    assert costs == {"gpu_idle": 6 * MS, "dominant_kernel": 4 * MS}
    assert server.get(route) == whole

    assert server.get(route, 400, start_ns=2, end_ns=1)["reason"] == "invalid_window"
    for window in {"start_ns": 2**63 - 1}, {"end_ns": -(2**63)}, {"start_ns": 5, "end_ns": 5}:
        empty = server.get(route, **window)
        assert (empty["findings"], empty["event_count"], empty["gpu_busy_ns"]) == ([], 0, 0)


def test_each_window_has_its_own_hot_line(server):
    def fill(export):
        for time in range(100):
            export.sample(time * MS, [("/work/a.py", 1 if time < 70 else 2, "f")])

    route = add_export(server, fill)
    assert "a.py, line 1" in server.get(route)["findings"][0]["message"]
    late = server.get(route, start_ns=70 * MS, end_ns=90 * MS)["findings"][0]
    assert "a.py, line 2" in late["message"]
    assert (late["cost_ns"], late["start_ns"], late["end_ns"]) == (20 * MS, 70 * MS, 90 * MS)
