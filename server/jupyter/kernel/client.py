"""Calls to the daemon, over the socket that it offers to kernels."""

from __future__ import annotations

import json
import os
import socket
from contextlib import closing
from typing import Any


class CellsightError(Exception):
    """A refusal, which IPython shows without a traceback."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())

    def _render_traceback_(self) -> list[str]:
        return [f"CellsightError: {self}"]


def kernel_route(verb: str = "") -> str:
    """The route of this kernel, or of one of its verbs."""
    return f"kernels/{os.environ.get('CELLSIGHT_KERNEL_ID')}/{verb}".rstrip("/")


def call(method: str, route: str, body: dict[str, Any] | None = None) -> Any:
    """The daemon's reply. It waits without a deadline, since the user can interrupt."""
    import http.client

    path, kernel_id = os.environ.get("CELLSIGHT_SOCKET"), os.environ.get("CELLSIGHT_KERNEL_ID")
    if not path or not kernel_id:
        raise CellsightError(
            "This kernel was not started by a Jupyter server that has Cellsight.",
            "Install cellsight beside Jupyter, restart the server, and connect to it (in VS Code, "
            "as an Existing Jupyter Server).",
        )
    try:
        with closing(http.client.HTTPConnection("cellsight")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(None)
            connection.sock.connect(path)
            content = None if body is None else json.dumps(body).encode()
            connection.request(method, f"/{route}", content, {"Cellsight-Kernel": kernel_id})
            response = connection.getresponse()
            reply = json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise CellsightError(
            f"Cellsight's daemon does not answer ({error}).",
            "Jupyter restarts it by itself: try again, and else see Jupyter's log.",
        ) from None
    if response.status >= http.HTTPStatus.BAD_REQUEST:
        raise CellsightError(reply["message"], reply["hint"])
    return reply
