"""Calls to the daemon, over the socket that it offers to kernels."""

from __future__ import annotations

import json
import os
import socket
from contextlib import closing
from typing import Any

KERNEL_VARIABLES = (
    "CELLSIGHT_KERNEL_ID",
    "CELLSIGHT_KERNEL_PID",
    "CELLSIGHT_SOCKET",
    "CELLSIGHT_SUPERVISED",
    "CELLSIGHT_CAPTURE_FILE",
    "CELLSIGHT_JOURNAL",
    "CELLSIGHT_WHOLE_RUN",
)


class CellsightError(Exception):
    """A refusal, which IPython shows without a traceback."""

    def __init__(self, message: str, hint: str = "", reason: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.reason = reason

    def _render_traceback_(self) -> list[str]:
        return [f"CellsightError: {self}"]


def forget_inherited() -> None:
    """A kernel that another kernel starts, as through papermill, must not pass for that one."""
    if os.environ.get("CELLSIGHT_KERNEL_PID", str(os.getpid())) != str(os.getpid()):
        for name in KERNEL_VARIABLES:
            os.environ.pop(name, None)
    if has_daemon():
        os.environ["CELLSIGHT_KERNEL_PID"] = str(os.getpid())


def has_daemon() -> bool:
    """Whether a Jupyter server of ours, or a supervisor, started this kernel."""
    return bool(os.environ.get("CELLSIGHT_KERNEL_ID"))


def supervisor_folder() -> str | None:
    """The folder of the supervisor that runs this kernel under a tool, if one does."""
    return os.environ.get("CELLSIGHT_SUPERVISED")


def is_served() -> bool:
    """Whether a Jupyter server of ours started this kernel. Any other is on its own."""
    return has_daemon() and not supervisor_folder()


def kernel_route(verb: str = "") -> str:
    """The route of this kernel, or of one of its verbs."""
    return f"kernels/{os.environ.get('CELLSIGHT_KERNEL_ID')}/{verb}".rstrip("/")


def call(method: str, route: str, body: dict[str, Any] | None = None) -> Any:
    """The daemon's reply. It waits without a deadline, since the user can interrupt."""
    path, kernel_id = os.environ.get("CELLSIGHT_SOCKET"), os.environ.get("CELLSIGHT_KERNEL_ID")
    if not path or not kernel_id:
        raise CellsightError(
            "Cellsight's daemon was not running when this kernel started.", "Restart the kernel."
        )
    return request(path, {"Cellsight-Kernel": kernel_id}, method, route, body)


def request(
    path: str, headers: dict[str, str], method: str, route: str, body: dict[str, Any] | None
) -> Any:
    """The reply of the daemon whose socket is at `path`."""
    import http.client

    try:
        with closing(http.client.HTTPConnection("cellsight")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(None)
            connection.sock.connect(path)
            content = None if body is None else json.dumps(body).encode()
            connection.request(method, f"/{route}", content, headers)
            response = connection.getresponse()
            reply = json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise CellsightError(
            f"Cellsight's daemon does not answer ({error}).",
            "It restarts by itself: try again, and else see Jupyter's log.",
        ) from None
    if response.status >= http.HTTPStatus.BAD_REQUEST:
        raise CellsightError(reply["message"], reply["hint"], reply["reason"])
    return reply
