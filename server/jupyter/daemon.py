"""Keeps one `cellsight serve` running for as long as Jupyter does."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import tempfile
import time
from concurrent.futures import Future
from pathlib import Path
from subprocess import PIPE

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.fileio import FileManagerMixin

from .contents import ManifestKeeper
from .duties import Duties
from .executable import find_executable
from .inherited import read_inherited
from .link import DaemonDownError, Json, Link
from .tracked import TrackedKernel

START_S = 5.0
PING_S = 3.0
FOLLOW_S = 1.0  # How long a request waits for the list of reports to follow a rename.
STOP_S = 60.0  # After that, it goes on writing its reports without us.
STABLE_S = 1.0
PAUSE_MIN_S, PAUSE_MAX_S = 0.05, 30.0
SOCKET_FOLDER_BYTES_MAX = 90  # A socket's whole path has at most 108.
LINE_BYTES_MAX = 1 << 24
TOKENS = ("JUPYTER_TOKEN", "JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN", "JUPYTER_GATEWAY_AUTH_TOKEN")
LOG_LEVELS = {"D": logging.DEBUG, "I": logging.INFO, "W": logging.WARNING}


def absolute(path: str) -> str | None:
    return str(Path(path).absolute()) if path else None


class Daemon:
    def __init__(self, app: ServerApp, inherited: list[Json] | None = None) -> None:
        """`inherited` takes the place of the settings that are read from JupyterLab's files."""
        self.app = app
        self._inherited = inherited
        self.loop: asyncio.AbstractEventLoop | None = None
        self.provisioners: dict[str, TrackedKernel] = {}
        self.sockets: dict[str, str] = {}
        self.body_bytes_max = 0
        self._folders: dict[str, str] = {}
        self._duties = Duties(app, self.provisioners)
        self._link: Link | None = None
        self._moves: set[Future[Json | None]] = set()
        self._failing = False
        self._stopping = False

    def start(self) -> None:
        self._ready = asyncio.Event()
        self._task = asyncio.ensure_future(self._supervise())
        self.loop = asyncio.get_running_loop()
        # Only now, since another extension may replace the manager as it loads.
        ManifestKeeper(self.app.contents_manager, self._tell_move).install()

    def _tell_move(self, old_path: str, new_path: str | None) -> None:
        """Safe on any thread, as a contents manager may be used from one."""
        assert self.loop is not None
        call = self.call("moved", {"from": old_path, "to": new_path}, FOLLOW_S)
        told = asyncio.run_coroutine_threadsafe(call, self.loop)
        self._moves.add(told)
        told.add_done_callback(self._moves.discard)

    async def stop(self) -> None:
        self._stopping = True
        if self._link is not None:
            self._link.close()
            await asyncio.wait([self._task], timeout=STOP_S)
        elif self.loop is not None:
            self._task.cancel()
            for folder in self._folders.values():
                with contextlib.suppress(OSError):  # The next server needs what is in them.
                    Path(folder).rmdir()  # noqa: ASYNC240

    async def wait_ready(self) -> Link:
        """Also waits until it has followed the renames so far, so that no reply is out of date."""
        if self._moves:
            await asyncio.wait([asyncio.wrap_future(each) for each in self._moves.copy()])
        return await self._wait_started()

    async def _wait_started(self) -> Link:
        """Waits for a daemon that is starting, but not for one that keeps failing."""
        if self.loop is not None and not self._failing and not self._stopping:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._ready.wait(), START_S)
        if self._link is None or not self._ready.is_set() or self._stopping:
            raise DaemonDownError
        return self._link

    async def call(self, method: str, params: Json, timeout_s: float) -> Json | None:
        """The daemon's answer, or None: nothing in Jupyter may fail for want of it."""
        try:
            link = await self._wait_started()
            if method == "prepare":  # It may take long, and a hung daemon must delay no kernel.
                await link.call("ping", {}, PING_S)
            return await link.call(method, params, timeout_s)
        except DaemonDownError:
            return None

    async def _supervise(self) -> None:
        pause_s = PAUSE_MIN_S
        while not self._stopping:
            began = time.monotonic()
            try:
                outcome = f"ended with status {await self._run()}"
            except OSError as error:
                self._failing = True
                outcome = f"cannot start: {error}"
            if not self._stopping:
                stable = time.monotonic() - began > STABLE_S
                pause_s = PAUSE_MIN_S if stable else min(2 * pause_s, PAUSE_MAX_S)
                self.app.log.warning("Cellsight's daemon %s; trying again.", outcome)
                await asyncio.sleep(pause_s)

    async def _run(self) -> int:
        self._make_folders()
        # In a session of its own, so that Ctrl-C at Jupyter's terminal costs no report.
        process = await asyncio.create_subprocess_exec(
            *(find_executable(), "serve"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env={name: value for name, value in os.environ.items() if name not in TOKENS},
            start_new_session=True,
            limit=LINE_BYTES_MAX,
        )
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        logging_task = asyncio.ensure_future(self._relay_log(process.stderr))
        self._link = link = Link(process.stdout, process.stdin)
        try:
            link.write(self._config())
            self.body_bytes_max = (await link.read())["body_bytes_max"]
            self._failing = False
            self._ready.set()
            await link.serve(self._duties.answer)
        except DaemonDownError:
            self._failing = True
        finally:
            self._ready.clear()
            self._link = None
        await logging_task
        return await process.wait()

    async def _relay_log(self, stream: asyncio.StreamReader) -> None:
        while not stream.at_eof():
            with contextlib.suppress(ValueError):  # A line too long for the stream is dropped.
                line = (await stream.readline()).decode(errors="replace").rstrip()
                level = LOG_LEVELS.get(line[0]) if line[1:2] == " " else None
                if line:
                    text = line[2:] if level else line
                    self.app.log.log(level or logging.ERROR, "Cellsight: %s", text)

    def _make_folders(self) -> None:
        if self._folders and all(Path(each).is_dir() for each in self._folders.values()):
            return
        scratch = os.path.realpath(tempfile.mkdtemp(prefix="cellsight-"))
        short = len(os.fsencode(scratch)) <= SOCKET_FOLDER_BYTES_MAX
        sockets = scratch if short else tempfile.mkdtemp(prefix="cellsight-", dir="/tmp")
        self._folders = {"scratch": scratch, "socket_folder": sockets}
        self.sockets = {name: f"{sockets}/{name}.sock" for name in ("api", "events", "kernels")}

    def _config(self) -> Json:
        app = self.app
        contents = app.contents_manager
        local = isinstance(contents, FileManagerMixin)
        return {
            **self._folders,
            "sockets": self.sockets,
            "pid": os.getpid(),
            "root": contents.root_dir if local else app.root_dir,
            "data_folder": str(Path(app.data_dir).absolute() / "cellsight"),
            "allow_hidden": contents.allow_hidden,
            "local_contents": local,
            "ip": app.ip,
            "base_url": app.base_url,
            "certfile": absolute(app.certfile),
            "keyfile": absolute(app.keyfile),
            "inherited": self._inherited or read_inherited(app),
            "kernels": [each.describe() for each in self.provisioners.values()],
        }
