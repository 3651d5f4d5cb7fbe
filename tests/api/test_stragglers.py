"""Who waits for whom: waits and transfers against the planted ones, and the `straggler` finding."""

import itertools
import random

import pytest

from support import jobs
from support.exports import Export
from support.jobs import MS, US, write_job, write_one_report

LIBRARIES = ["nccl", "mpi", "gloo"]
NAMES = itertools.count()


def route_of(server, ranks=4, in_one_file=False, **options):
    """Gives the route and the planted waits and transfers."""
    path = server.root / f"stragglers{next(NAMES)}"
    if in_one_file:
        calls = write_one_report(path.with_suffix(".sqlite"), ranks, **options)
        return f"reports/{server.add_report(path.with_suffix('.sqlite'))['id']}", calls
    calls = write_job(path, ranks, **options).calls
    return f"sets/{server.post('sets', {'paths': [path.name]})['id']}", calls


def finding(server, route, id_="straggler", **window):
    findings = server.get(f"{route}/summary", **window)["findings"]
    return next((each for each in findings if each["id"] == id_), None)


@pytest.mark.parametrize("in_one_file", [False, True])
@pytest.mark.parametrize("library", LIBRARIES)
def test_the_late_rank_and_its_line_are_named(server, library, in_one_file):
    route, calls = route_of(server, in_one_file=in_one_file, library=library, late=2)
    ranks = server.get(f"{route}/tables/ranks")["rows"]
    assert [(row["wait_ns"], row["transfer_ns"]) for row in ranks] == [
        tuple(map(sum, zip(*own))) for own in calls
    ]
    (row,) = server.get(f"{route}/tables/collectives")["rows"]
    assert (row["library"], row["count"]) == (library, 12)
    assert row["wait_ns"] == sum(each["wait_ns"] for each in ranks)

    found = finding(server, route)
    # The line comes before the common work, so it is not what runs while the others wait.
    assert (found["rank"], found["file"], found["line"]) == (2, jobs.SCRIPT, jobs.LATE_LINE)
    assert found["cost_ns"] == pytest.approx(11 * jobs.DELAY_NS, rel=0.02)
    assert 'the range "augment"' in found["message"]
    hot = finding(server, route, "hot_line")
    assert (library, in_one_file) != ("mpi", True) or hot is None
    exposed = finding(server, route, "exposed_communication")
    assert exposed is None or exposed["cost_ns"] < 13 * jobs.TRANSFER_NS
    assert found["end_ns"] - found["start_ns"] > jobs.DELAY_NS + jobs.WORK_NS
    brief = server.get(f"{route}/brief")["text/plain"]
    assert "Rank 2 holds the others up" in brief
    assert "Collectives, on all ranks" in brief
    shown = server.get(f"{route}/event", lane=found["lane"], end_ns=60 * MS)
    assert {"label": "Line", "value": str(jobs.LATE_LINE)} in shown["details"]


def test_python_samples_alone_find_it_too(server):
    route, _ = route_of(server, library="sampled", late=1)
    found = finding(server, route)
    assert (found["rank"], found["line"]) == (1, jobs.LATE_LINE)
    assert found["cost_ns"] == pytest.approx(11 * jobs.DELAY_NS, rel=0.15)


def test_a_rank_whose_gpu_has_more_work_has_its_kernel_named(server):
    found = finding(server, route_of(server, late=3, on_gpu=True)[0])
    assert found["rank"] == 3
    assert "Its GPU works for 8" in found["message"]
    assert "sort_extra" in found["message"]


def at_random(ranks, seed):
    rng = random.Random(seed)
    return lambda _: {rng.randrange(ranks)}


@pytest.mark.parametrize(
    "options",
    [
        {"late": None},
        {"late": None, "library": "gloo", "ranks": 2},
        {"late": 1, "delay_ns": 350 * US},
        {"late": lambda step: {step % 2}, "ranks": 2},
        {"late": lambda step: {step % 4}, "library": "mpi"},
        {"late": lambda step: {1} if step == 0 else (), "delay_ns": 1500 * MS},
        {"late": lambda step: {1} if step == 6 else (), "delay_ns": 100 * MS},
        {"late": lambda _: {0, 1, 2}},
        *({"late": at_random(8, seed), "ranks": 8} for seed in range(4)),
    ],
)
def test_noise_start_up_and_ranks_that_are_late_in_turn_are_no_finding(server, options):
    assert finding(server, route_of(server, in_one_file=True, **options)[0]) is None


def test_a_slow_host_and_a_rare_long_delay_are_findings(server):
    found = finding(server, route_of(server, late=lambda _: {2, 3})[0])
    assert found["rank"] in {2, 3}
    assert "on node1 comes last" in found["message"]
    assert f"Rank {5 - found['rank']} is nearly as late" in found["message"]
    saving = {"late": lambda step: {0} if step == 8 else (), "delay_ns": 1500 * MS}
    route, _ = route_of(server, **saving)
    found = finding(server, route)
    assert (found["rank"], found["line"]) == (0, jobs.LATE_LINE)
    assert finding(server, route, end_ns=found["start_ns"]) is None


def test_groups_that_call_a_collective_side_by_side_do_not_wait_for_each_other(server):
    path = server.root / "two_groups.sqlite"
    with Export(path, gpus=("Test GPU",) * 4) as export:
        for step, (rank, (start, end)) in itertools.product(
            range(10), enumerate([(10, 11), (10, 11), (10, 19), (18, 19)])
        ):
            writer = jobs.Rank(export, rank, "nccl", device=rank)
            writer.kernel(jobs.NCCL_KERNEL, (20 * step + start) * MS, (20 * step + end) * MS)
    route = f"reports/{server.add_report(path)['id']}"
    assert [row["wait_ns"] for row in server.get(f"{route}/tables/ranks")["rows"]] == [
        0,
        0,
        80 * MS,
        0,
    ]
    assert finding(server, route)["rank"] == 3


def test_one_process_with_several_gpus_has_a_rank_for_each(server):
    path = server.root / "one_process.sqlite"
    with Export(path, gpus=("Test GPU",) * 2) as export:
        writers = [jobs.Rank(export, 0, "nccl", device=device) for device in range(2)]
        calls = jobs.run_steps(writers, late=1, steps=12, on_gpu=True)
    route = f"reports/{server.add_report(path)['id']}"
    waits = [row["wait_ns"] for row in server.get(f"{route}/tables/ranks")["rows"]]
    assert waits == [sum(wait for wait, _ in own) for own in calls]
    assert "Rank 1 (GPU 1)" in finding(server, route)["message"]


@pytest.mark.parametrize(("stream", "is_shared"), [(7, True), (20, False)])
def test_communication_on_the_computations_stream_is_said_not_to_overlap(server, stream, is_shared):
    found = finding(server, route_of(server, late=None, stream=stream)[0], "exposed_communication")
    assert ("shares a stream with its computation (Stream 7)" in found["message"]) == is_shared


@pytest.mark.parametrize(("extra_ms", "has_core"), [(30, True), (30, False), (150, False)])
def test_a_rank_that_only_lacks_a_core_must_cost_much(server, extra_ms, has_core):
    path = server.root / f"scheduled{next(NAMES)}.sqlite"
    step_ns = (101 + extra_ms) * MS
    with Export(path, gpus=()) as export:
        for number in range(2):
            rank = jobs.Rank(export, number, "mpi")
            export.os_call("read", 0, US, pid=rank.pid)
            for start in range(MS, 10 * step_ns, step_ns):
                came = start + (100 + number * extra_ms) * MS
                resumed = start + (0 if has_core else number * extra_ms * MS)
                export.on_cpu(resumed, start + step_ns - US, pid=rank.pid)
                rank.collective(came, start + step_ns - 2 * US, None)
    found = finding(server, f"reports/{server.add_report(path)['id']}")
    assert (found is not None) == (has_core or extra_ms > 100)
