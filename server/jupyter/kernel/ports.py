"""The sockets under a kernel's channels. ZeroMQ does not show who is connected, and has no way to
close a connection without losing what is on its way."""

from __future__ import annotations

import os
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

CLOSE_S = 2.0
STEP_S = 0.01


class Port:
    """Where clients reach one channel of an IPKernelApp."""

    def __init__(self, app: Any, channel: str) -> None:
        number = getattr(app, f"{channel}_port")
        self._name = f"{app.ip}-{number}" if app.transport == "ipc" else number

    def count_clients(self) -> int:
        return len(self._find(listening=False))

    def hang_up(self) -> None:
        """Accept no more clients, and have each one disconnect. All that they have sent still
        arrives, and they keep what they send later until they have reconnected."""
        # ZeroMQ's thread may be about to accept, and aborts on anything but a listening socket.
        with socket.socket(socket.AF_UNIX) as idle:
            idle.bind("")
            idle.listen()
            idle.setblocking(False)
            for descriptor in self._find(listening=True).values():
                os.dup2(idle.fileno(), descriptor, inheritable=False)
        self._shut(socket.SHUT_WR)

    def drop_clients(self) -> None:
        """Close the connections that there are. Their clients come back by themselves."""
        dropped, deadline = self._shut(socket.SHUT_RDWR), time.monotonic() + CLOSE_S
        while dropped & self._find(listening=False).keys() and time.monotonic() < deadline:
            time.sleep(STEP_S)

    def _shut(self, how: int) -> set[int]:
        connections = self._find(listening=False)
        for descriptor in connections.values():
            with suppress(OSError), _borrow(descriptor) as connection:
                connection.shutdown(how)
        return set(connections)

    def _find(self, *, listening: bool) -> dict[int, int]:
        """Descriptors, by their sockets' inodes."""
        found = {}
        for entry in list(Path("/proc/self/fd").iterdir()):
            with suppress(OSError):
                if entry.is_socket():
                    with _borrow(int(entry.name)) as each:
                        name = each.getsockname()
                        listens = each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN) != 0
                    port = name[1] if isinstance(name, tuple) else name
                    if port == self._name and listens == listening:
                        found[entry.stat().st_ino] = int(entry.name)
        return found


def _borrow(descriptor: int) -> socket.socket:
    return socket.socket(fileno=os.dup(descriptor))
