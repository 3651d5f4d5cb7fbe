"""The Jupyter Server behind `cellsight view`: a login, the viewer's page and the daemon's reports.

It reads none of the user's Jupyter configuration, which could open it to the network or add
extensions. Its daemon has a list of reports of its own, so it knows only the files that were named.
"""

from __future__ import annotations

import asyncio
import json
import logging
import secrets
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from jupyter_server.auth.authorizer import Authorizer
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from tornado import httpserver, web

from .daemon import Daemon
from .link import Json
from .mount import ApiHandler, EventsHandler, Mounted

# Reading reports. The daemon's events also need "read kernels", of which there are none.
GRANTS = "KR"
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Cellsight</title>
<link rel="icon" href="data:,">
<script id="jupyter-config-data" type="application/json">{config}</script>
<script defer src="/page/page.js"></script>
<body><noscript>Cellsight's viewer needs JavaScript.</noscript></body>
</html>
"""


class RefuseAll(Authorizer):
    """Shuts the routes that Jupyter adds whatever its services are, such as files/."""

    def is_authorized(self, handler: JupyterHandler, user: Any, action: str, resource: str) -> bool:
        return False


class Reading(Mounted):
    async def grants(self) -> str:
        return GRANTS


class ReadingApiHandler(Reading, ApiHandler):
    pass


class ReadingEventsHandler(EventsHandler, Reading):
    pass


class PageHandler(JupyterHandler):
    def initialize(self, shown: Json) -> None:
        self._shown = shown

    @property
    def content_security_policy(self) -> str:
        return POLICY

    @web.authenticated
    def get(self) -> None:
        config = {"baseUrl": "/", "token": self.identity_provider.token, "cellsight": self._shown}
        self.set_header("Cache-Control", "no-store")
        self.finish(PAGE.format(config=json.dumps(config).replace("<", "\\u003c")))


class PageFileHandler(JupyterHandler, web.StaticFileHandler):
    @web.authenticated
    async def get(self, path: str, include_body: bool = True) -> None:  # type: ignore[override]
        self.set_header("Cache-Control", "no-cache")
        await super().get(path, include_body)


class ViewServer(ServerApp):
    default_services = ()  # type: ignore[assignment]

    def __init__(self, folder: Path, page: Path, shown: Json) -> None:
        """`folder` is private, and holds the root. `shown` tells the page what to open."""
        super().__init__(
            root_dir=str(folder / "root"),
            data_dir=str(folder / "data"),
            authorizer_class=RefuseAll,
            # Not the user's stored one, or a login to an earlier server on this port would hold.
            cookie_secret=secrets.token_bytes(32),
            log_level=logging.ERROR,
        )
        self.config.ContentsManager.allow_hidden = True
        self._page = page
        self._shown = shown

    def load_config_file(self, *args: Any, **kwargs: Any) -> None:
        pass

    def init_signal(self) -> None:
        """Nothing is lost by stopping, so Ctrl-C asks no question."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_event_loop().add_signal_handler(number, self.stop)

    async def cleanup_extensions(self) -> None:
        await self._daemon.stop()

    def serve(self, listener: socket.socket, tool_paths: dict[str, str], browse: bool) -> None:
        """Runs until a signal comes."""
        self.ip, self.port = listener.getsockname()
        self.initialize([], find_extensions=False, new_httpserver=False)
        tools = {tool: {"installationPath": path} for tool, path in tool_paths.items() if path}
        self._daemon = Daemon(self, inherited=[{"file": "the command line", "values": tools}])
        self.web_app.settings["cellsight_daemon"] = self._daemon
        self.web_app.add_handlers(
            ".*$",
            [
                ("/", PageHandler, {"shown": self._shown}),
                ("/page/(.*)", PageFileHandler, {"path": str(self._page)}),
                ("/cellsight/v1/events", ReadingEventsHandler),
                ("/cellsight/v1/(.*)", ReadingApiHandler),
            ],
        )
        self.io_loop.add_callback(self._daemon.start)
        self.io_loop.add_callback(self._listen, listener, browse)
        self.start_ioloop()

    def _listen(self, listener: socket.socket, browse: bool) -> None:
        listener.setblocking(False)
        httpserver.HTTPServer(self.web_app).add_socket(listener)
        self.write_server_info_file()
        print(f"{self.connection_url}?token={self.identity_provider.token}", flush=True)
        print("The viewer is at that address. Press Ctrl-C to stop it.", file=sys.stderr)
        if browse:
            self.write_browser_open_files()
            self.launch_browser()
