"""Each limit that a request can reach, at it and far past it, with memory and CPU time capped."""

import contextlib
import http.client
import json
import math
import os
import re
import select
import socket
import threading
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests
import websocket

from support.exports import Export
from support.faults import ARGS
from support.jupyter import TIMEOUT, Server
from support.waiting import wait_for

CHECKOUT = Path(__file__).parents[2]
KIB, MIB = 2**10, 2**20
UNITS = {"KIB": KIB, "MIB": MIB, "GIB": 2**30}
# ThreadSanitizer keeps several bytes for each of ours, and megabytes for each thread.
GROWTH_MAX = (1024 if "TSAN_OPTIONS" in os.environ else 96) * MIB
# Twice what may be kept without that sanitizer.
FLOOD_MIB = 192
CPU_SECONDS_MAX = 30


def value_of(text):
    """Of "(4 * MIB)" or "INT64_C(1000)", and of "4 MiB" or "1,000"."""
    words = re.findall(r"\b(?:\d+|[KMG]IB)\b", text.upper().replace(",", ""))
    return math.prod(UNITS.get(word) or int(word) for word in words)


HEADER = (CHECKOUT / "server" / "base" / "limits.h").read_text()
LIMITS = {name: value_of(text) for name, text in re.findall(r"#define LIMIT_(\w+) (.+)", HEADER)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # ASan would hold on to what is freed.
    env = {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:quarantine_size_mb=1"}
    with contextlib.closing(Server(tmp_path_factory.mktemp("limits"), env=env)) as private:
        yield private.start()


@contextlib.contextmanager
def capped(process):
    """Fails if the process passes a cap, and then ends it, lest it take the machine's memory."""
    rss_max = process.memory_info().rss + GROWTH_MAX
    cpu_max = sum(process.cpu_times()[:2]) + CPU_SECONDS_MAX
    done = threading.Event()
    passed = []

    def watch():
        while not passed and not done.wait(0.02):
            rss, cpu = process.memory_info().rss, sum(process.cpu_times()[:2])
            if rss > rss_max or cpu > cpu_max:
                passed.append(f"{rss=} {rss_max=} {cpu=} {cpu_max=}")
                process.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        assert not passed, f"{process} passed its cap"
    assert process.is_running()


@pytest.fixture
def daemon_capped(server):
    with capped(server.daemon()):
        yield


@pytest.fixture
def both_capped(server, daemon_capped):
    with capped(psutil.Process(server.process.pid)):
        yield


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args=ARGS)
    return kernel


def outcome(response):
    return 200 if response.ok else (response.status_code, response.json()["reason"])


def test_the_manual_gives_each_limit_its_value():
    page = (CHECKOUT / "docs" / "limits.md").read_text()
    rows = re.findall(r"^\|[^|]+\|([^|]+)\|[^|]+\| `LIMIT_(\w+)` \|$", page, re.MULTILINE)
    assert {name: value_of(text) for text, name in rows} == LIMITS


def test_a_bodys_size_and_shape(server, both_capped):
    def patch(body):
        return outcome(server.request("PATCH", "settings", data=body))

    def nested(depth):
        return '{"ui":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    size, depth = LIMITS["BODY_BYTES"], LIMITS["JSON_DEPTH"]
    assert patch("{}".rjust(size)) == 200
    assert patch("{}".rjust(size + 1)) == (413, "body_too_large")
    assert patch(b" " * MIB for _ in range(FLOOD_MIB)) == (413, "body_too_large")
    assert patch(nested(depth)) == (400, "invalid_setting")
    assert patch(nested(depth + 1)) == (400, "json_too_deep")
    assert patch("[" * size) == (400, "json_too_deep")
    assert patch(json.dumps({"ui": [0] * (LIMITS["JSON_VALUES"] - 1)})) == (400, "invalid_setting")
    assert patch(json.dumps({"ui": [0] * LIMITS["JSON_VALUES"]})) == (413, "too_many_values")
    assert patch(json.dumps({"ui": [{}] * (size // 5)})) == (413, "too_many_values")


def test_lengths_and_counts(server, both_capped):
    with Export(server.root / "run.sqlite") as export:
        export.range("step", 0, 1000)
    timeline = f"reports/{server.add_report(export.path)['id']}/timeline"

    def get(route, **query):
        return outcome(server.request("GET", route, params=query))

    def patch(settings):
        return outcome(server.request("PATCH", "settings", json=settings))

    too_long, invalid = (413, "text_too_long"), (400, "invalid_field")
    for limit, ask, refusal in (
        ("TEXT_BYTES", lambda n: get("reports", q="a" * n), too_long),
        ("TEXT_BYTES", lambda n: patch({"ui": {"turnUsername": "a" * n}}), too_long),
        ("PAGE_REPORTS", lambda n: get("reports", limit=n), invalid),
        ("TIMELINE_WIDTH_PX", lambda n: get(timeline, width=n), invalid),
        ("ARGS_BYTES", lambda n: patch({"ncu": {"args": "a" * (n - 1)}}), (413, "args_too_long")),
    ):
        assert (ask(LIMITS[limit]), ask(LIMITS[limit] + 1)) == (200, refusal), limit
    assert get(timeline, width=10**30) == invalid
    assert get(timeline, lanes=f"0-{2**62}") in {200, (400, "invalid_lanes")}
    with pytest.raises(requests.ConnectionError):
        get("reports", q="a" * 64 * KIB)
    server.patch("settings", {"ui": None, "ncu": None})


def test_a_huge_file_that_is_no_report_is_not_read(server, both_capped):
    for name, start in ("a.nsys-rep", b""), ("b.sqlite", b"SQLite format 3\0"):
        (server.root / name).write_bytes(start)
        os.truncate(server.root / name, 64 * UNITS["GIB"])
        server.post("reports", {"path": name}, expect=422)
        (server.root / name).unlink()


def test_a_captures_fields(server, traced, both_capped):
    longest = "é" * (LIMITS["NAME_BYTES"] // 2)
    assert traced.post("start", name=longest + "a", expect=400)["reason"] == "invalid_name"
    for args in "a" * 3 * MIB, ["a"] * (LIMITS["ARGS_BYTES"] // 2 + 1):
        assert traced.post("start", args=args, expect=413)["reason"] == "args_too_long"
    for field in "name", "notebook", "cell_id":
        assert traced.post("start", {field: "a" * MIB}, expect=413)["reason"] == "text_too_long"

    source = "é" * 2 * LIMITS["EXCERPT_CHARACTERS"]
    traced.post("start", name=longest, source=source)
    report = traced.post("stop")["report"]
    assert (report["name"], report["source"]) == (f"{longest}.nsys-rep", source)
    assert server.get("reports")["reports"][0]["source"] == source[: len(source) // 2]


def test_a_flood_of_output(traced, daemon_capped):
    count = FLOOD_MIB
    code = f"for _ in range({count}): display({{'text/plain': 'a' * {MIB}}}, raw=True)"
    reply = traced.post("profile", code=code)
    assert reply["status"] == "ok"
    assert len(json.dumps(reply["outputs"])) <= LIMITS["CELL_OUTPUT_BYTES"]
    left_out = re.search(r"left out (\d+) bytes", reply["outputs"][-1]["text"])
    assert int(left_out[1]) // MIB + len(reply["outputs"]) - 1 == count


def test_requests_at_once(server, traced, both_capped):
    """The last test of this kernel: only its end frees the requests without running them."""
    body = json.dumps({"code": f"import time; time.sleep({TIMEOUT})"})
    route = f"/cellsight/v1/kernels/{traced.id}/profile"
    with contextlib.ExitStack() as stack:
        waiting = {}
        for _ in range(LIMITS["CONNECTIONS"] + 1):
            client = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=TIMEOUT)
            stack.callback(client.close)
            client.request("POST", route, body, server.headers)
            waiting[client.sock] = client
        (refused,) = select.select(waiting, [], [], TIMEOUT)[0]
        assert json.load(waiting.pop(refused).getresponse())["reason"] == "too_many_requests"
        assert server.get("status", expect=503)["reason"] == "too_many_requests"
        traced.shutdown()
        replies = [json.load(client.getresponse()) for client in waiting.values()]
    assert "too_many_requests" not in {reply.get("reason") for reply in replies}
    server.get("status")


def test_clients_that_never_read_are_dropped_and_delay_nobody(server, both_capped):
    def connect_deaf():
        small = [(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * KIB)]
        return server.connect("cellsight/v1/events", sockopt=small, skip_utf8_validation=True)

    # Each event is 60 KiB. Together they are several times what the sockets can hold.
    changes = [str(n).rjust(30 * KIB, "a") for n in range(250)]
    deaf = [connect_deaf() for _ in range(8)]
    reader = server.connect("cellsight/v1/events", skip_utf8_validation=True)
    for args in changes:
        server.patch("settings", {"nsys": {"args": args}, "ncu": {"args": args}})
        while (event := json.loads(reader.recv()))["type"] != "settings":
            pass
        assert event["settings"]["nsys"]["args"] == args
    server.patch("settings", {"nsys": None, "ncu": None})

    received = 0
    with contextlib.suppress(websocket.WebSocketConnectionClosedException):
        while received < len(changes) and deaf[0].recv():
            received += 1
    assert received < len(changes) / 2
    for client in *deaf, reader:
        client.shutdown()


def test_websocket_clients(server, both_capped):
    def connect():
        client = server.connect("cellsight/v1/events")
        stack.callback(client.shutdown)
        return client, *client.recv_data()

    def admitted():
        client, kind, _ = connect()
        return kind == websocket.ABNF.OPCODE_TEXT and client

    with contextlib.ExitStack() as stack:
        clients = [wait_for(admitted) for _ in range(LIMITS["EVENT_CLIENTS"])]
        _, kind, data = connect()
        assert (kind, int.from_bytes(data[:2], "big")) == (websocket.ABNF.OPCODE_CLOSE, 1013)
        assert b"Too many clients" in data
        clients[0].shutdown()
        wait_for(admitted)
