"""Replacing an ipykernel behind its clients' backs.

The old kernel falls silent, and takes in the requests that are queued without running them. The
new one binds the same ports, waits for the clients to reconnect, and is handed those requests
before any others, beginning with the one that was running.
"""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import zmq
from tornado.ioloop import IOLoop

from .client import CellsightError, supervisor_folder
from .command import LOAD_MAGICS, program_words
from .hooks import is_inside_cell
from .ports import Port

STEP_S = 0.02
QUIET_STEPS = 5
HANG_UP_S = 5.0  # For clients to notice it. One that is suspended never does.
RECONNECT_S = 5.0
CHILDREN_S = 1.0
HANDSHAKE_S = 0.25  # Also for the channels that are not counted, which retry every 0.1 to 0.2 s.


class JupyterFront:
    def __init__(self, shell: Any) -> None:
        self._kernel = shell.kernel
        self._app = shell.kernel.parent

    def check(self) -> None:
        if not hasattr(self._app, "shell_port") or not hasattr(self._kernel, "get_parent"):
            raise CellsightError(
                "Only a process of ipykernel 6 or later can replace itself.",
                "Upgrade ipykernel, or use the kernel that `cellsight kernel install` adds.",
            )
        on_main = threading.current_thread() is threading.main_thread()
        if not on_main or (self._kernel.get_parent("shell") and not is_inside_cell()):
            raise CellsightError(
                "The kernel cannot be replaced from a subshell, a thread or a callback.",
                "Run the magic in an ordinary cell.",
            )

    def describe(self) -> tuple[list[str], str | None]:
        file = str(Path(self._app.shell.starting_dir, self._app.abs_connection_file))
        arguments = list(self._app.argv or [])
        program = program_words(arguments)
        # A program that embeds a kernel would do all of its own work again.
        if program is None or self._kernel.user_module is not None:
            program, arguments = [sys.executable, "-m", "ipykernel_launcher"], []
        if not any(Path(file).name in word for word in arguments):
            arguments = ["-f", file, *arguments]
        return [*program, LOAD_MAGICS, *arguments], file

    def leave(self, go: Callable[[Any], NoReturn]) -> None:
        kernel = self._kernel
        if not kernel.get_parent(
            "shell"
        ):  # It is still starting, and clients ask until it answers.
            _restore_streams(kernel)
            go(None)
        clients = self._count_clients()
        requests = self._hold_requests()

        async def drain() -> None:
            _end_children()
            shell_port = Port(self._app, "shell")
            shell_port.hang_up()
            deadline, quiet, seen = time.monotonic() + HANG_UP_S, 0, 0
            while quiet < QUIET_STEPS:
                await self._let_requests_in()
                is_cut_off = time.monotonic() > deadline or not shell_port.count_clients()
                quiet = quiet + 1 if is_cut_off and len(requests) == seen else 0
                seen = len(requests)
            _restore_streams(kernel)
            go((clients, list(requests.values())))

        kernel.io_loop.add_callback(drain)

    def arrive(self, waiting: Any, source: str | None) -> None:
        kernel, start = self._kernel, self._kernel.start

        def start_with_requests() -> None:
            clients, requests = waiting
            self._await_clients(clients)
            frames = [[zmq.Frame(part) for part in request] for request in requests]
            if hasattr(kernel, "shell_main"):  # ipykernel 7
                for each in frames:
                    IOLoop.current().add_callback(kernel.shell_main, None, each)
                start()
            else:
                start()
                for each in frames:
                    kernel.schedule_dispatch(kernel.dispatch_shell, each)

        if waiting is not None:
            self._publish_to_all()
            kernel.start = start_with_requests

    def _publish_to_all(self) -> None:
        """A client renews its subscription only when it next reads iopub, which may be after the
        reply that it waits for. So subscriptions are no longer applied, and all who have none get
        everything. Each client's own socket still filters."""
        thread = self._kernel.iopub_thread
        done: Future[None] = Future()

        def change() -> None:
            thread.socket.setsockopt(zmq.XPUB_MANUAL, 1)
            thread.socket.setsockopt(zmq.INVERT_MATCHING, 1)
            done.set_result(None)

        thread.schedule(change)
        done.result(RECONNECT_S)
        Port(self._app, "iopub").drop_clients()  # Those that have subscribed already.

    def _hold_requests(self) -> dict[str, list[bytes]]:
        """From now on the kernel runs and answers no request. They gather in the result, by id."""
        kernel, session = self._kernel, self._kernel.session
        set_parent, send = kernel.set_parent, session.send
        requests: dict[str, list[bytes]] = {}

        def is_held() -> bool:
            return threading.current_thread() is threading.main_thread()

        def note(identities: Any, request: Any, channel: str = "shell") -> None:
            if channel == "shell" and is_held():
                parts = [*session.serialize(request, identities), *request["buffers"]]
                requests.setdefault(request["msg_id"], [bytes(part) for part in parts])
            set_parent(identities, request, channel)

        note(kernel._parent_ident["shell"], kernel.get_parent("shell"))
        kernel.set_parent = note
        kernel.should_handle = lambda *_: not is_held()
        unsent = session.msg("execute_reply", {"status": "ok"})
        session.send = lambda *args, **options: unsent if is_held() else send(*args, **options)
        return requests

    async def _let_requests_in(self) -> None:
        """Wait a moment, in which the thread that reads the shell channel has had a turn."""
        turn: Future[None] = Future()
        self._kernel.shell_stream.io_loop.add_callback(turn.set_result, None)
        await asyncio.wrap_future(turn)
        await asyncio.sleep(STEP_S)

    def _count_clients(self) -> tuple[int, int]:
        """Those of the shell and of iopub, where a supervisor's daemon listens too."""
        shell, iopub = (Port(self._app, name).count_clients() for name in ("shell", "iopub"))
        return shell, iopub - bool(supervisor_folder())

    def _await_clients(self, before: tuple[int, int]) -> None:
        """What is sent to a client that has yet to reconnect is dropped."""
        deadline = time.monotonic() + RECONNECT_S
        while time.monotonic() < deadline and any(
            now < then for now, then in zip(self._count_clients(), before)
        ):
            time.sleep(STEP_S)
        time.sleep(HANDSHAKE_S)


def _end_children() -> None:
    """As a restart does. A forked worker would keep the kernel's ports."""
    os.register_at_fork(before=threading.Event().wait)  # Or a pool would replace its workers.
    for number in (signal.SIGTERM, signal.SIGKILL):
        for child in _children():
            with suppress(OSError):
                os.kill(child, number)
        deadline = time.monotonic() + CHILDREN_S
        while _children() and time.monotonic() < deadline:
            time.sleep(STEP_S)


def _children() -> list[int]:
    """The live ones in our own process group."""
    own, found = [b"%d" % os.getpid(), b"%d" % os.getpgrp()], []
    for process in Path("/proc").iterdir():
        with suppress(OSError, ValueError):
            state, *family = (process / "stat").read_bytes().rpartition(b")")[2].split()[:3]
            if family == own and state != b"Z":
                found.append(int(process.name))
    return found


def _restore_streams(kernel: Any) -> None:
    """ipykernel has led descriptors 1 and 2 into pipes, whose readers end with this process."""
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        stream = getattr(kernel, f"_{name}", getattr(sys, name))
        with suppress(AttributeError, OSError):
            os.dup2(stream._original_stdstream_copy, descriptor)
