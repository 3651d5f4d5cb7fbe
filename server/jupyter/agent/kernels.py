"""Finds the user's running kernels, and runs code in one as any Jupyter client does."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_core.paths import jupyter_runtime_dir

from ..asking import ReportError
from .budget import Output

ANSWER_S = 20.0
LOOK_S = 1.0
# After an interrupt, the cell's report has still to be written.
WIND_DOWN_S = 120.0


@dataclass
class Running:
    file: Path
    notebook: str

    @property
    def id(self) -> str:
        return self.file.stem.removeprefix("kernel-")

    def __str__(self) -> str:
        return f"{self.id} ({self.notebook})" if self.notebook else self.id


@dataclass
class Result:
    status: str = ""
    error: str = ""
    expressions: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    output: Output = field(default_factory=Output)
    timed_out: bool = False


def find_kernel(wanted: str | None) -> Running:
    """By its id or the start of that, its notebook, or its connection file."""
    named = Path(os.path.expanduser(wanted or ""))  # noqa: PTH111
    if named.suffix == ".json" and named.is_file():
        found = kernels = _running([named])
    else:
        kernels = _running(sorted(Path(jupyter_runtime_dir()).glob("kernel-*.json")))
        found = [each for each in kernels if wanted and _is_called(each, wanted)]
    if len(found) == 1:
        return found[0]
    problem = f"{'Several kernels are' if found else 'No running kernel is'} called {wanted}."
    listed = "; ".join(map(str, found or kernels))
    raise ReportError(
        problem if wanted else "Name the `kernel`.",
        "kernel_not_found",
        f"These run: {listed}." if listed else f"None runs from {jupyter_runtime_dir()}.",
    )


def _is_called(kernel: Running, name: str) -> bool:
    return kernel.id.startswith(name) or f"/{kernel.notebook}".endswith(f"/{name.lstrip('/')}")


def _running(files: list[Path]) -> list[Running]:
    """A dead kernel leaves its file, whose ports may now be another program's."""
    processes = Path("/proc").glob("[0-9]*")
    in_use = {name for process in processes for name in _files_named_by(process)}
    kernels = []
    for file in files:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if file.name in in_use and (about := json.loads(file.read_bytes()))["shell_port"]:
                kernels.append(Running(file, str(about.get("jupyter_session") or "")))
    return kernels


def _files_named_by(process: Path) -> set[str]:
    """Those on the command line of a live process of this user."""
    with contextlib.suppress(OSError):
        if process.stat().st_uid == os.getuid():
            words = os.fsdecode((process / "cmdline").read_bytes())
            return {Path(word).name for word in re.split("[\0=]", words)}
    return set()


class Connection:
    def __init__(self, kernel: Running, client: AsyncKernelClient) -> None:
        self._kernel = kernel
        self._client = client
        self._process: Path | None = None

    def watch(self, pid: str) -> None:
        """Tells a death from a long cell, even if Jupyter puts a new kernel on the same ports. A
        pid from another container means nothing here."""
        process = Path("/proc", pid)
        if self._kernel.file.name in _files_named_by(process):
            self._process = process

    def _is_alive(self) -> bool:
        if self._process is None:
            return bool(_running([self._kernel.file]))
        return self._kernel.file.name in _files_named_by(self._process)

    async def run(
        self, code: str, timeout_s: float, cell_id: str | None = None, **how: Any
    ) -> Result:
        """Runs a cell. It is interrupted when its time is up, or the agent gives up on it."""
        client = self._client
        content = {"code": code, "silent": False, "store_history": False, "user_expressions": {}}
        content |= {"allow_stdin": False, "stop_on_error": False, **how}
        metadata = {"cellId": cell_id} if cell_id else {}
        request = client.session.msg("execute_request", content, metadata=metadata)
        client.shell_channel.send(request)
        result = Result()
        began = asyncio.Event()
        following = asyncio.ensure_future(self._follow(request["msg_id"], result, began))
        try:
            if not await self._wait(following, timeout_s):
                result.timed_out = True
                self._interrupt(began)
                if not began.is_set() or not await self._wait(following, WIND_DOWN_S):
                    state = "ignores an interrupt" if began.is_set() else "waits behind another"
                    raise ReportError(f"The cell's time is up, but it {state}.", "kernel_busy")
        except asyncio.CancelledError:
            self._interrupt(began)
            raise
        finally:
            following.cancel()
        return result

    def _interrupt(self, began: asyncio.Event) -> None:
        """Never a cell of the user's that ours waits behind."""
        if began.is_set():
            self._client.control_channel.send(self._client.session.msg("interrupt_request", {}))

    async def _wait(self, following: asyncio.Future[None], timeout_s: float) -> bool:
        clock = asyncio.get_running_loop().time
        deadline = clock() + timeout_s
        while not following.done() and clock() < deadline:
            await asyncio.wait([following], timeout=LOOK_S)
            if not following.done() and not self._is_alive():
                raise ReportError(
                    "The kernel died while it ran the cell, and its variables are lost.",
                    "kernel_died",
                    "list_reports has what was captured.",
                )
        if following.done():
            following.result()
        return following.done()

    async def _follow(self, request_id: str, result: Result, began: asyncio.Event) -> None:
        while True:
            message = await self._client.get_iopub_msg()
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request_id:
                continue
            began.set()
            if kind == "status" and content["execution_state"] == "idle":
                began.clear()
                break
            _note_output(result, kind, content)
        while (reply := await self._client.get_shell_msg())["parent_header"][
            "msg_id"
        ] != request_id:
            pass
        content = reply["content"]
        result.status = content["status"]
        result.expressions = content.get("user_expressions", {})
        if result.status == "error":
            result.error = f"{content['ename']}: {content['evalue']}"


def _note_output(result: Result, kind: str, content: dict[str, Any]) -> None:
    data = content.get("data", {})
    if 'class="cellsight-brief' in data.get("text/html", ""):
        result.summary = data["text/plain"]
    elif kind == "stream":
        result.output.add(content["text"].encode(errors="replace"))
    elif lines := content.get("traceback") or data.get("text/plain", "").splitlines():
        result.output.add("\n".join([*lines, ""]).encode(errors="replace"))


@contextlib.asynccontextmanager
async def connect(kernel: Running) -> AsyncIterator[Connection]:
    """Fails if the kernel is busy, since a cell that was queued could not be taken back."""
    client = AsyncKernelClient()
    client.load_connection_file(str(kernel.file))
    client.start_channels(stdin=False, hb=False)
    try:
        try:
            await client.wait_for_ready(ANSWER_S)
        except RuntimeError:
            raise ReportError(
                f"The kernel {kernel} is busy.", "kernel_busy", "Try again when its cell has ended."
            ) from None
        yield Connection(kernel, client)
    finally:
        client.stop_channels()
