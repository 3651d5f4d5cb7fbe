"""Who may call what. Each test walks the OpenAPI file, so a new route is covered at once."""

import contextlib
import http.client
import json
import re
import socket
from pathlib import Path

import pytest
import requests
import websocket

from support.faults import ARGS
from support.jupyter import TIMEOUT, Server
from support.schema import operations

CHECKOUT = Path(__file__).parents[2]
LETTERS = "KXRW"
# A request names the permissions that its user has; by default, all.
CONFIG = """
from jupyter_server.auth import Authorizer

class ByHeader(Authorizer):
    async def is_authorized(self, handler, user, action, resource):
        granted = handler.request.headers.get("Test-Grants")
        letter = {
            "read kernels": "K", "execute kernels": "X", "read contents": "R", "write contents": "W"
        }.get(f"{action} {resource}", "-")
        return granted is None or letter in granted

c.ServerApp.authorizer_class = ByHeader
"""
FOR_KERNELS = {
    ("GET", "/kernels/{id}"),
    *(("POST", f"/kernels/{{id}}/{verb}") for verb in ("enable", "disable", "start", "stop")),
    *(
        ("GET", f"/reports/{{id}}{part}")
        for part in ("", "/outputs", "/summary", "/brief", "/tables/{name}")
    ),
    *(("GET", f"/reports/{{id}}/launches/{{launch}}{part}") for part in ("", "/source")),
}
# No route acts on this body, and one that gets as far as reading it says so.
UNREADABLE = b"{"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("guards"), config=CONFIG)) as private:
        yield private.start()


@pytest.fixture(scope="module")
def cookies(server):
    """Those of a browser that has logged in."""
    with requests.Session() as browser:
        browser.get(f"{server.url}login", timeout=TIMEOUT)
        form = {"password": server.token, "_xsrf": browser.cookies["_xsrf"]}
        browser.post(f"{server.url}login", form, allow_redirects=False, timeout=TIMEOUT)
        return dict(browser.cookies)


def cookie_header(cookies):
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}


def fill(path, id_="1"):
    return re.sub(r"\{\w+\}", "1", path.replace("{id}", id_))[1:]


def admits(server, method, path, headers):
    """Whether the request gets past every guard, to a route of the daemon."""
    response = server.request(
        method, fill(path), headers=headers, data=UNREADABLE, allow_redirects=False
    )
    outcome = response.status_code, response.json()["reason"]
    if path == "/events" and outcome == (400, "websocket_required"):
        return True
    assert outcome in {(400, "invalid_json"), (403, "forbidden")}, (method, path)
    return response.status_code == 400


def admitted(server, headers):
    return {key for key in operations() if admits(server, *key, headers)}


def test_the_openapi_file_has_every_route_of_the_daemon():
    """Or the other tests would pass it by."""
    handlers = "".join(file.read_text() for file in CHECKOUT.glob("handlers/*.c"))
    table = (CHECKOUT / "server/operations/operations.c").read_text()
    routes = re.findall(r'\{"([A-Z]+)",\s+"(.+?)"', handlers)
    routes += [("GET", path) for path in re.findall(r'(?m)^    \{"\w+",\s+"(.+?)"', table)]
    assert {(method, f"/{path}") for method, path in routes} == set(operations())


def test_every_route_needs_a_login(server):
    assert admitted(server, server.headers) == set(operations())
    assert admitted(server, {}) == set()
    assert admitted(server, {"Authorization": f"token {server.token[:-1]}"}) == set()
    assert admitted(server, {"Cellsight-Grants": LETTERS, "Cellsight-Kernel": "1"}) == set()


def test_every_route_needs_xsrf_with_a_cookie(server, cookies):
    logged_in = cookie_header(cookies)
    assert admitted(server, {**logged_in, "X-XSRFToken": cookies["_xsrf"]}) == set(operations())
    # A browser cannot add headers to a WebSocket, which is guarded by its origin instead.
    for proof in {}, {"X-XSRFToken": "00" * 16}, {"Referer": "http://elsewhere.invalid/"}:
        assert admitted(server, {**logged_in, **proof}) == {("GET", "/events")}


def test_every_route_needs_exactly_its_x_needs(server):
    for (method, path), (_, operation) in operations().items():
        needs = operation["x-needs"]
        assert needs
        assert admits(server, method, path, {**server.headers, "Test-Grants": needs}), path
        for letter in needs:
            rest = {"Test-Grants": LETTERS.replace(letter, ""), "Cellsight-Grants": LETTERS}
            assert not admits(server, method, path, {**server.headers, **rest}), (path, letter)


@pytest.mark.parametrize(
    "route",
    [
        "status%20HTTP/1.1%0D%0ACellsight-Grants:%20K%0D%0AX:%20",
        "reports/x%2F..%2F..%2Fstatus",
        "%73tatus",
        "status%00",
        "status/",
    ],
)
def test_no_spelling_of_a_route_gains_a_permission(server, route):
    response = server.request("GET", route, headers={**server.headers, "Test-Grants": "R"})
    assert response.status_code in {403, 404}


def test_the_websocket_needs_a_login_its_permissions_and_the_same_origin(server, cookies):
    def handshake(header, origin=None):
        try:
            events = server.connect("cellsight/v1/events", header=header, origin=origin)
        except websocket.WebSocketBadStatusException as refusal:
            return refusal.status_code
        with contextlib.closing(events):
            return json.loads(events.recv())["type"]

    assert handshake({}) == 403
    assert handshake({"Authorization": "token wrong"}) == 403
    assert handshake({**server.headers, "Test-Grants": "KXW"}) == 403
    assert handshake({**server.headers, "Test-Grants": "XRW"}) == 403
    assert handshake({**server.headers, "Test-Grants": "KR"}) == "snapshot"
    logged_in = cookie_header(cookies)
    assert handshake(logged_in, server.url.rstrip("/")) == "snapshot"
    for origin in "http://elsewhere.invalid", "http://127.0.0.1:1", "null":
        assert handshake(logged_in, origin) == 403


def ask_as_kernel(path, headers, method, route):
    with contextlib.closing(http.client.HTTPConnection("cellsight")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(path)
        connection.request(method, f"/{route}", UNREADABLE, headers)
        return json.load(connection.getresponse())["reason"]


def test_the_kernels_socket_offers_a_kernel_only_its_own(server, kernel):
    kernel.enable(args=ARGS)
    reply = kernel.post("profile", code="import os; print(os.environ['CELLSIGHT_SOCKET'])")
    path = reply["outputs"][0]["text"].strip()
    assert Path(path).parent.stat().st_mode & 0o777 == 0o700

    def offered(headers):
        found = set()
        for method, template in operations():
            id_ = kernel.id if template.startswith("/kernels") else reply["report"]["id"]
            reason = ask_as_kernel(path, headers, method, fill(template, id_))
            assert reason in {"forbidden", "invalid_json"}
            if reason != "forbidden":
                found.add((method, template))
        return found

    claim = {"Cellsight-Grants": LETTERS}
    assert offered({**claim, "Cellsight-Kernel": kernel.id}) == FOR_KERNELS
    assert offered({**claim, "Cellsight-Kernel": "another"}) == set()
    assert offered(claim) == set()
