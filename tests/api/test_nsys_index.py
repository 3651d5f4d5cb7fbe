"""What the index makes of particular exports: its layout, details, threads and losses."""

import pytest

from support.exports import EPOCH_NS, PAGEABLE, PID, Export, global_id


@pytest.fixture
def export(server, request):
    return Export(server.root / f"{request.node.name}.sqlite", duration_ns=10_000)


def opened(server, export):
    route = f"reports/{server.add_report(export.path)['id']}"
    return lambda path, **query: server.get(f"{route}/{path}", **query)


def losses(get):
    return {each["reason"]: each["count"] for each in get("summary")["dropped"]}


def test_lanes_details_and_threads(server, export):
    with export:
        export.os_call("poll", 0, 10_000, tid=9)
        export.on_cpu(100, 200, tid=9)
        export.on_cpu(1_000, 6_000)
        export.insert("SCHED_EVENTS", start=9_000, isSchedIn=1, globalTid=global_id())
        export.insert("COMPOSITE_EVENTS", start=2_000, globalTid=global_id(), cpuCycles=1)
        export.range("outer", 0, 900)
        export.range("inner", 50, 300)
        export.kernel("void ns::gemm<8>(float*)", 400, 800, launch=(100, 150))
        export.copy(400, 900, 2_000, host=PAGEABLE, stream=9)
    get = opened(server, export)

    layout = get("lanes")
    groups = layout["groups"]
    assert [(groups[each["group"]]["label"], each["kind"]) for each in layout["lanes"]] == [
        ("GPU 0: Test GPU", "gpu_busy"),
        ("Stream 7", "gpu"),
        ("Stream 9", "gpu"),
        *((f"main ({PID})", kind) for kind in ("cpu_busy", "nvtx", "nvtx", "cuda_api")),
        ("Thread (9)", "cpu_busy"),
        ("Thread (9)", "os_runtime"),
    ]
    assert [group["label"] for group in groups if group["idle"]] == ["Thread (9)"]

    def details(lane):
        event = get("event", lane=lane, start_ns=0, end_ns=500)
        return {"name": event["short_name"], **{d["label"]: d["value"] for d in event["details"]}}

    assert details(1).items() >= {"name": "gemm", "Registers per thread": "32"}.items()
    assert details(2).items() >= {"From": "pageable memory", "Throughput": "4 GB/s"}.items()
    assert details(5).items() >= {"name": "inner", "GPU work launched": "400 ns"}.items()

    keys = ("tid", "cpu_ns", "cpu_share", "samples", "os_runtime_ns", "cuda_api_ns")
    rows = [tuple(row[key] for key in keys) for row in get("tables/threads")["rows"]]
    assert rows == [(PID, 6_000, 0.6, 1, 0, 50), (9, 100, 0.01, 0, 10_000, 0)]
    row = get("tables/threads", start_ns=5_000, end_ns=7_000, limit=1)["rows"][0]
    assert tuple(row[key] for key in keys) == (PID, 1_000, 0.5, 0, 0, 0)

    for lanes in "9", "2-1", "1,,2", "x":
        assert get("timeline", expect=400, lanes=lanes)["reason"] == "invalid_lanes"
    assert [lane["id"] for lane in get("timeline", lanes="0-1,8")["lanes"]] == [0, 1, 8]
    assert get("event", expect=404, lane=0)["reason"] == "event_not_found"


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        ([(0, 2), (0, 1)], [(1, "B", 200), (2, "C", 100)]),
        ([(0, 1), (1, 1)], [(1, "B", 200)]),
        ([(0, 2), (0, 2)], [(0, "C", 200)]),
        ([(0, 2), (1, 0)], [(0, "C", 100), (1, "A", 200)]),
        ([(0, None), (1, None)], [(0, "A", 100), (1, "B", 200)]),
        ([(0, 2), (0, None)], [(0, "C", 200)]),
    ],
    ids=["one-number", "one-gpu", "shared", "consistent", "unrecorded", "one-unrecorded"],
)
def test_gpus_are_told_apart_however_processes_number_them(server, request, ranks, expected):
    """Each rank is CUDA's number for its GPU, and the machine's."""
    with Export(server.root / f"{request.node.name}.sqlite", gpus="ABC") as export:
        for pid, (device, gpu) in enumerate(ranks, 1):
            export.insert("TARGET_INFO_CUDA_DEVICE", gpuId=gpu, cudaId=device, pid=pid)
            export.kernel("k", 0, 100 * pid, device=device, pid=pid)
    get = opened(server, export)
    assert [(g["device"], g["name"], g["busy_ns"]) for g in get("summary")["gpus"]] == expected
    labels = [group["label"] for group in get("lanes")["groups"] if group["kind"] == "gpu"]
    assert labels == [f"GPU {device}: {name}" for device, name, _ in expected]


def test_bad_rows_are_counted(server, export):
    with export:
        export.kernel(b"caf\xe9", 10, 20)
        export.kernel("k", EPOCH_NS + 30, EPOCH_NS + 40)
        export.kernel("k", "soon", 20)
        export.kernel("k", -(2**62), 20)
        export.kernel("k", 50, 2**63 - 1)
        export.kernel("k", 60, 55)
        export.range("x" * 100_000, 0, 5)
        export.insert("OSRT_API", start=1, end=2, nameId=999)
        export.mark(None, 5, jsonText="{")
    get = opened(server, export)
    expected = {"bad_time": 2, "bad_end": 2, "no_name": 1, "long_text": 1, "unreadable_sample": 1}
    assert losses(get) == expected
    rows = get("tables/cuda_gpu_kern_sum")["rows"]
    assert {(r["name"], r["count"], r["total_ns"]) for r in rows} == {("caf�", 1, 10), ("k", 3, 10)}


def test_events_too_deep_to_draw_still_count(server, export):
    with export:
        for depth in range(1_000):
            export.range("Größe", depth, 5_000 - depth)
    get = opened(server, export)
    assert len(get("lanes")["lanes"]) == 64
    assert losses(get) == {"too_deep": 936}
    assert get("tables/nvtx_sum", start_ns=2_000, end_ns=2_001)["rows"][0]["total_ns"] == 1_000
    found = get("search", q="GRÖSSE", from_ns=999)
    assert (found["count"], found["event"]["lane"]) == (1_000, 63)


def test_the_environment_never_enters_the_index(server, export):
    secret = "planted-" + server.token
    with export:
        export.string(f"TOKEN={secret}")
        export.insert("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value=secret)
        export.insert("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=secret)
        export.range("findable-range", 0, 10)
    get = opened(server, export)
    assert get("search", q="planted")["count"] == 0
    cached = [f.read_bytes() for f in (server.folder / "cache").rglob("*") if f.is_file()]
    assert any(b"findable-range" in content for content in cached)
    assert not any(secret.encode() in content for content in cached)
