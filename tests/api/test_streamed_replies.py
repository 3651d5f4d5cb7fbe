"""How the mount passes long replies on. A stand-in takes the daemon's socket, to pace and fail
them at will; tests/unit/net holds the daemon's own side."""

import contextlib
import hashlib
import random
import select
import socket
import threading
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from support import small_http
from support.jupyter import TIMEOUT

PIECE = random.Random(1).randbytes(1 << 16)
MIB = 1 << 20


@pytest.fixture
def answer_with(server):
    """Has a function answer the shared server's requests in place of its daemon."""
    server.get("status")
    (path,) = server.tmp.glob("cellsight-*/api.sock")
    aside = path.rename(path.with_suffix(".aside"))
    stand_in = small_http.serve(None, socket_path=path)
    yield lambda answer: setattr(stand_in, "answer", answer)
    small_http.stop(stand_in)
    aside.replace(path)


def sender(pieces, *, sized=False, whole=True):
    def answer(request):
        framing = {"Transfer_Encoding": "chunked"}
        if sized:
            framing = {"Content_Length": (pieces + (not whole)) * len(PIECE)}
        request.begin(200, Content_Type="application/zip", Content_Disposition="x", **framing)
        for _ in range(pieces):
            (request.wfile.write if sized else request.send_chunk)(PIECE)
        if whole and not sized:
            request.send_chunk(b"")
        request.close_connection = True

    return answer


def download(server, **options):
    return server.jupyter("GET", "cellsight/v1/anything", **options)


@pytest.mark.parametrize("sized", [False, True])
@pytest.mark.parametrize("pieces", [0, 1, 100])
def test_any_bytes_arrive_whole(server, answer_with, pieces, sized):
    answer_with(sender(pieces, sized=sized))
    reply = download(server)
    assert hashlib.sha256(reply.content).digest() == hashlib.sha256(PIECE * pieces).digest()
    assert reply.headers["Content-Type"] == "application/zip"
    assert reply.headers["Content-Disposition"] == "x"
    assert not sized or int(reply.headers["Content-Length"]) == pieces * len(PIECE)


@pytest.mark.parametrize("sized", [False, True])
def test_a_reply_that_fails_cannot_look_whole(server, answer_with, sized):
    answer_with(sender(1, sized=sized, whole=False))
    reply = download(server)
    assert (reply.status_code, reply.json()["reason"]) == (503, "daemon_unavailable")
    assert "Content-Disposition" not in reply.headers

    answer_with(sender(100, sized=sized, whole=False))
    with pytest.raises(requests.RequestException):
        download(server)


def test_nor_to_a_proxy_that_speaks_http_1_0(server, answer_with):
    answer_with(sender(100, whole=False))
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), TIMEOUT) as proxy:
        head = f"GET /cellsight/v1/x?token={server.token} HTTP/1.0\r\nHost: localhost\r\n\r\n"
        proxy.sendall(head.encode())
        with proxy.makefile("rb") as reply, pytest.raises(ConnectionResetError):
            reply.read()


def test_the_client_sets_the_pace_and_its_leaving_ends_the_reply(server, answer_with):
    stalled, ended = threading.Event(), threading.Event()
    sent = []

    def endless(request):
        request.begin(200, Transfer_Encoding="chunked")
        with contextlib.suppress(ConnectionError):
            while True:
                if sum(sent) > 256 * MIB or not select.select([], [request.connection], [], 1)[1]:
                    stalled.set()
                request.send_chunk(PIECE)
                sent.append(len(PIECE))
        ended.set()

    answer_with(endless)
    jupyter = psutil.Process(server.process.pid)
    before = jupyter.memory_info().rss
    logged = len(server.log())
    with download(server, stream=True) as reply:
        assert stalled.wait(TIMEOUT)
        assert sum(sent) < 64 * MIB
        for _ in range(128):
            assert reply.raw.read(MIB) == PIECE * (MIB // len(PIECE))
        assert jupyter.memory_info().rss - before < 32 * MIB
    assert ended.wait(TIMEOUT)
    assert "Traceback" not in server.log()[logged:]
