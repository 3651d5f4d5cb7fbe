"""Passes requests on to the daemon, once Jupyter has checked their login, origin and XSRF token.

The daemon learns what Jupyter's authorizer grants, and never a credential.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import socket
import struct
import sys
from typing import Any
from urllib.parse import quote, urlencode

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import ws_authenticated
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from tornado import httputil, web, websocket
from tornado.http1connection import HTTP1Connection, HTTP1ConnectionParameters
from tornado.httpclient import HTTPClientError
from tornado.iostream import IOStream, StreamClosedError
from tornado.netutil import Resolver

from .daemon import Daemon
from .link import DaemonDownError

GRANTS = {
    "K": ("read", "kernels"),
    "X": ("execute", "kernels"),
    "R": ("read", "contents"),
    "W": ("write", "contents"),
}
CREDENTIALS = ("token", "_xsrf")
PASSED_HEADERS = ("Allow", "Content-Disposition", "Content-Length", "Content-Type")
# How much of a reply Jupyter holds before it waits for the client to read.
HELD_BYTES_MAX = 1 << 18
EVENT_BYTES_MAX = 1 << 31
LOGIN_HINT = "Send the header `Authorization: token <token>`; with a cookie, X-XSRFToken too."
UNAVAILABLE = {
    "message": "Cellsight's daemon is not answering.",
    "reason": "daemon_unavailable",
    "hint": "Try again in a moment. If it stays so, Jupyter's log says why.",
}


class UnixResolver(Resolver):
    """Sends every connection to one unix socket."""

    def initialize(self, path: str) -> None:
        self._path = path

    async def resolve(
        self, host: str, port: int, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[tuple[int, Any]]:
        return [(socket.AF_UNIX, self._path)]


class Reply(httputil.HTTPMessageDelegate):
    """Copies the daemon's reply to a handler, no faster than that handler's client reads.

    Tornado's HTTP client cannot do this: in most versions it reads on, however slow its caller.
    """

    def __init__(self, handler: web.RequestHandler, upstream: IOStream) -> None:
        self._handler = handler
        self._upstream = upstream
        self._held_bytes = 0
        self.content_type = "application/json"
        self.begun = False
        self.whole = False

    def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        assert isinstance(start_line, httputil.ResponseStartLine)
        self._handler.set_status(start_line.code)
        self._handler.set_header("Cache-Control", "no-store")
        for name in PASSED_HEADERS:
            if name in headers:
                self._handler.set_header(name, headers[name])
        self.content_type = headers.get("Content-Type", self.content_type)

    async def data_received(self, chunk: bytes) -> None:
        self._handler.write(chunk)
        self._held_bytes += len(chunk)
        if self._held_bytes >= HELD_BYTES_MAX:
            self._held_bytes = 0
            self.begun = True
            try:
                await self._handler.flush()
            except StreamClosedError:
                self._upstream.close()

    def finish(self) -> None:
        self.whole = True


class Mounted(JupyterHandler):
    @property
    def daemon(self) -> Daemon:
        daemon: Daemon = self.settings["cellsight_daemon"]
        return daemon

    async def grants(self) -> str:
        ask = self.authorizer.is_authorized
        return "".join(
            [
                letter
                for letter, (action, resource) in GRANTS.items()
                if await ensure_async(ask(self, self.current_user, action, resource))
            ]
        )

    async def ask_daemon(self, route: str, body: bytes = b"") -> Reply:
        """Writes the daemon's reply as this handler's own, and leaves that unfinished.

        Raises DaemonDownError if it fails before the client has been sent anything.
        """
        await self.daemon.wait_ready()
        arguments = self.request.query_arguments
        query = urlencode({k: v for k, v in arguments.items() if k not in CREDENTIALS}, doseq=True)
        start_line = httputil.RequestStartLine(
            str(self.request.method), f"/{quote(route)}?{query}", "HTTP/1.1"
        )
        headers = {
            "Host": "cellsight",
            "Content-Length": str(len(body)),
            "Cellsight-Grants": await self.grants(),
            "Cellsight-Host": quote(self.request.host_name, safe="[]:"),
        }
        try:
            upstream = IOStream(socket.socket(socket.AF_UNIX))
        except OSError as error:
            raise DaemonDownError from error
        reply = Reply(self, upstream)
        with contextlib.closing(upstream), contextlib.suppress(OSError):
            await upstream.connect(self.daemon.sockets["api"])
            limits = HTTP1ConnectionParameters(max_body_size=sys.maxsize)
            connection = HTTP1Connection(upstream, is_client=True, params=limits)
            connection.write_headers(start_line, httputil.HTTPHeaders(headers), body)
            connection.finish()
            await connection.read_response(reply)
        if not reply.whole and not reply.begun:
            raise DaemonDownError
        return reply

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        """Jupyter's own refusals, in the shape of the daemon's."""
        error = kwargs.get("exc_info", (None, None))[1]
        detail = getattr(error, "log_message", None) if isinstance(error, web.HTTPError) else None
        reply = {
            "message": f"Jupyter refused the request: {detail or self._reason}",
            "reason": {403: "forbidden", 503: "daemon_unavailable"}.get(status_code, "refused"),
            "hint": LOGIN_HINT if status_code == 403 else "Jupyter's log may say more.",
        }
        self.set_header("Content-Type", "application/json")
        self.finish(json.dumps(UNAVAILABLE if status_code == 503 else reply))


@web.stream_request_body
class ApiHandler(Mounted, APIHandler):
    def initialize(self) -> None:
        self._body = bytearray()

    async def data_received(self, chunk: bytes) -> None:
        """Keeps just enough of a huge body for the daemon to refuse it."""
        if not self.daemon.body_bytes_max:
            with contextlib.suppress(DaemonDownError):
                await self.daemon.wait_ready()
        self._body += chunk[: self.daemon.body_bytes_max + 1 - len(self._body)]

    @web.authenticated
    async def get(self, route: str) -> None:
        if self.request.cookies:
            # Jupyter leaves GET unchecked, but one of ours can start an import.
            self.check_xsrf_cookie()
        try:
            reply = await self.ask_daemon(route, bytes(self._body))
        except DaemonDownError:
            self.send_error(503)
            return
        if reply.whole:
            self.finish(set_content_type=reply.content_type)
        else:
            self._break_off()

    def _break_off(self) -> None:
        """Resets the connection: a proxy that speaks HTTP/1.0 would take a close for the end."""
        client = self.detach()
        if not client.closed():
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.close()

    post = put = patch = delete = get


class EventsHandler(WebSocketMixin, websocket.WebSocketHandler, Mounted):
    _upstream: websocket.WebSocketClientConnection | None = None

    def set_default_headers(self) -> None:
        """Jupyter's headers are for pages, not for a handshake."""

    @ws_authenticated
    async def get(self) -> None:
        try:
            # Asked as a plain request, the daemon says whether this user may listen.
            await self.ask_daemon("events")
        except DaemonDownError:
            self.send_error(503)
            return
        if self.get_status() == 403 or "Upgrade" not in self.request.headers:
            self.finish()
        else:
            self.clear()
            await super().get()

    def open(self, *args: str, **kwargs: str) -> None:
        super().open(*args, **kwargs)
        self._relay_task = asyncio.ensure_future(self._relay())

    async def _relay(self) -> None:
        """One message at a time, so that the backlog of a slow client stays in the daemon."""
        try:
            self._upstream = upstream = await websocket.websocket_connect(
                "ws://cellsight/events",
                max_message_size=EVENT_BYTES_MAX,
                resolver=UnixResolver(self.daemon.sockets["events"]),
            )
            while (message := await upstream.read_message()) is not None:
                await self.write_message(message)
            self.close(upstream.close_code, upstream.close_reason)
        except (OSError, HTTPClientError, websocket.WebSocketError):
            self.close()
        finally:
            self.on_close()

    def on_message(self, message: str | bytes) -> None:
        """Clients only listen."""

    def on_close(self) -> None:
        if self._upstream is not None:
            self._upstream.close()
