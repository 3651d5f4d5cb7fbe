"""Seeded random exports: every query is held against a plain loop over the events."""

import itertools
import random
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Optional

import pytest

from support.exports import Export

LENGTH = 20_000
TABLE_KINDS = {
    "cuda_gpu_kern_sum": "kernel",
    "cuda_gpu_mem_time_sum": "copy",
    "cuda_api_sum": "cuda_api",
    "osrt_sum": "os_runtime",
    "nvtx_sum": "nvtx",
}


@dataclass
class Event:
    kind: str
    name: str
    start: int
    end: int
    owner: object
    size: int = 0
    launch: Optional["Event"] = None


def meets(event, start, end):
    return event.start < end and (event.end > start or event.start >= start)


def clipped(event, start, end):
    return min(event.end, end) - max(event.start, start)


def add_random_event(rng, export):
    """Adds an event, perhaps with its launch. Many are empty, touch or overlap."""

    def span(longest):
        start = rng.randrange(-100, LENGTH)
        return start, start + rng.choice([0, 1, *rng.choices(range(longest), k=6)])

    kind = rng.choice(["kernel"] * 4 + ["copy", "os_runtime", "nvtx"])
    name = f"{kind} {rng.randrange(4)}"
    thread = {"pid": rng.choice([5, 6]), "tid": rng.choice([1, 1, 2])}
    owner = tuple(thread.values())
    if kind in ("os_runtime", "nvtx"):
        times = span(rng.choice([30, 900]))
        (export.range if kind == "nvtx" else export.os_call)(name, *times, **thread)
        return [Event(kind, name, *times, owner)]
    times, launch = span(rng.choice([8, 8, 8, 60])), span(12)
    place = {"device": rng.choice([0, 0, 0, 2]), "stream": 7, "launch": launch, "api": "launch"}
    call = Event("cuda_api", "launch", *launch, owner)
    size = rng.randrange(10**10)
    if kind == "kernel":
        export.kernel(name, *times, **place, **thread)
    else:
        name = "[CUDA memcpy Host-to-Device]"
        export.copy(*times, size, **place, **thread)
    return [call, Event(kind, name, *times, place["device"], size, call)]


@dataclass
class Case:
    events: list
    rng: random.Random
    get: object

    def windows(self):
        yield -1_000, 2 * LENGTH
        for length in 1, 40, 700, 9_000:
            start = self.rng.choice(self.events).end
            yield start, start + length


@pytest.fixture(scope="module", params=[(1, 12), (2, 300), (3, 2_500)], ids=str)
def case(request, server):
    seed, count = request.param
    rng = random.Random(seed)
    with Export(server.root / f"random-{seed}.sqlite") as export:
        export.shift(-100)
        events = [event for _ in range(count) for event in add_random_event(rng, export)]
    route = f"reports/{server.add_report(export.path)['id']}"
    return Case(events, rng, lambda path, **query: server.get(f"{route}/{path}", **query))


def assert_table(case, table, window, named_values, unit="ns"):
    values = defaultdict(list)
    for name, value in named_values:
        values[name].append(value)
    rows = case.get(f"tables/{table}", start_ns=window[0], end_ns=window[1])["rows"]
    totals = [row[f"total_{unit}"] for row in rows]
    assert totals == sorted(totals, reverse=True)
    assert {row["name"]: row["count"] for row in rows} == {n: len(v) for n, v in values.items()}
    measures = {"total": sum, "min": min, "max": max}
    measures.update(mean=statistics.mean, median=statistics.median)
    for row, (key, measure) in itertools.product(rows, measures.items()):
        assert abs(row[f"{key}_{unit}"] - measure(values[row["name"]])) <= 0.5, (table, key)


def projections(events):
    work = [event for event in events if event.launch]
    for outer in (event for event in events if event.kind == "nvtx"):
        inside = [
            event
            for event in work
            if event.launch.owner == outer.owner
            and outer.start <= event.launch.start
            and event.launch.end <= outer.end
        ]
        if inside:
            bounds = min(event.start for event in inside), max(event.end for event in inside)
            yield Event("nvtx", outer.name, *bounds, None)


def test_tables(case):
    projected = list(projections(case.events))
    for window in case.windows():
        inside = [event for event in case.events if meets(event, *window)]
        for table, kind in TABLE_KINDS.items():
            times = [(e.name, clipped(e, *window)) for e in inside if e.kind == kind]
            assert_table(case, table, window, times)
        sizes = [(e.name, e.size) for e in inside if e.kind == "copy"]
        assert_table(case, "cuda_gpu_mem_size_sum", window, sizes, "bytes")
        times = [(e.name, clipped(e, *window)) for e in projected if meets(e, *window)]
        assert_table(case, "nvtx_gpu_proj_sum", window, times)


def busy_times(events, device):
    return {t for e in events if e.launch and e.owner == device for t in range(e.start, e.end)}


def test_busy_time_and_its_graph(case):
    gpus = case.get("summary")["gpus"]
    graphs = [lane["id"] for lane in case.get("lanes")["lanes"] if lane["kind"] == "gpu_busy"]
    assert len(gpus) == len(graphs) > 0
    for gpu, lane in zip(gpus, graphs):
        busy = busy_times(case.events, gpu["device"])
        assert gpu["busy_ns"] == len(busy)
        for start, end in case.windows():
            reply = case.get("timeline", start_ns=start, end_ns=end, width=37, lanes=lane)
            for pixel, level in enumerate(reply["lanes"][0]["levels"]):
                low, high = (start + (end - start) * p // 37 for p in (pixel, pixel + 1))
                share = statistics.fmean(t in busy for t in range(low, max(high, low + 1)))
                assert level == pytest.approx(share and max(100 * share, 1), abs=0.501)


def items(reply):
    """{lane: [(start, end, name, count, busy)]} of the lanes that hold events."""
    keys = ("start_ns", "duration_ns", "name", "count", "busy")
    return {
        lane["id"]: [
            (start, start + duration, reply["names"][name], count, busy)
            for start, duration, name, count, busy in zip(*(lane[key] for key in keys))
        ]
        for lane in reply["lanes"]
        if "levels" not in lane
    }


def events_by_lane(case):
    """At a nanosecond a pixel, only events that start together are merged, all but the last of
    which are empty. Those are given as empty events with no name."""
    lanes = defaultdict(list)
    for start in range(-1_000, LENGTH, 16_000):
        reply = case.get("timeline", start_ns=start, end_ns=start + 16_000, width=16_000)
        for lane, found in items(reply).items():
            for first, last, name, count, _ in (item for item in found if item[0] >= start):
                lanes[lane] += [Event("", None, first, first, lane)] * (count - 1)
                lanes[lane].append(Event("", name, first, last, lane))
    return lanes


def test_timeline(case):
    lanes = events_by_lane(case)
    shown = [event for events in lanes.values() for event in events]
    assert sorted((e.start, e.end) for e in shown) == sorted((e.start, e.end) for e in case.events)
    named = {(e.start, e.end, e.name) for e in case.events}
    assert {(e.start, e.end, e.name) for e in shown if e.name} <= named
    for events in lanes.values():
        assert all(a.end <= b.start for a, b in zip(events, events[1:]))

    for (start, end), width in itertools.product(case.windows(), (1, 3, 50)):
        reply = case.get("timeline", start_ns=start, end_ns=end, width=width)
        for lane, found in items(reply).items():
            assert len(found) <= 2 * width + 1
            rest = [event for event in lanes[lane] if meets(event, start, end)]
            for first, last, name, count, busy in found:
                merged, rest = rest[:count], rest[count:]
                longest = max(merged, key=lambda event: event.end - event.start)
                assert (first, last) == (merged[0].start, merged[-1].end)
                assert name == longest.name or longest.start == longest.end
                assert merged[-1].start - first <= (end - start) / width + 1
                filled = sum(event.end - event.start for event in merged)
                share = filled / (last - first) if last > first else 1
                assert busy == pytest.approx(max(1, 100 * share), abs=0.501)
            assert rest == []


def test_search_and_links(case):
    matches = sorted((e for e in case.events if e.kind == "kernel"), key=lambda e: e.start)
    launches = {(e.start, e.end, e.launch.start, e.launch.end) for e in matches}
    time = case.rng.choice(matches).start
    reply = case.get("search", q="KERN", from_ns=time)
    position = sum(event.start < time for event in matches)
    for step in [1, 1, 1, -1, -1, -1, -1, -1]:
        assert (reply["count"], reply["position"]) == (len(matches), position + 1)
        assert reply["event"]["start_ns"] == matches[position].start
        kernel = case.get(f"events/{reply['event']['id']}")
        (call,) = kernel["links"]
        assert (kernel["start_ns"], kernel["end_ns"], call["start_ns"], call["end_ns"]) in launches
        assert case.get(f"events/{call['id']}")["links"] == [reply["event"]]
        reply = case.get(
            "search", q="KERN", from_event=kernel["id"], backward=str(step < 0).lower()
        )
        position = (position + step) % len(matches)
    assert case.get("search", q="kernel", from_ns=2 * LENGTH)["position"] == 1
    assert case.get("search", q="kernel", exact="true")["count"] == 0
