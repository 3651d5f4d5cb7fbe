"""Starts a kernel the way the daemon says: plainly, or under a tool."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import threading
from pathlib import Path
from typing import Any

from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from .daemon import Daemon
from .kernel_env import kernel_environment, without_kernel_variables
from .link import Json

PREPARE_S = 60.0
LAUNCH_S = 120.0
TELL_S = 5.0


def is_running(pid: int) -> bool:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return False
    return fields[0] != b"Z" or fields[17] != b"1"


class CellsightProvisioner(LocalProvisioner):
    """Under a tool, `process` is the tool's. Jupyter's signals and checks go to the kernel alone:
    a signal to the tool would lose its report, and its end need not be the kernel's."""

    parent: Any
    process: Any
    daemon: Daemon | None = None
    session: str | None = None
    told = True
    _spec: Json
    _kernel_pid: int | None = None
    _tool_ended = False
    _attaching: asyncio.Future[None] | None = None

    def describe(self) -> Json:
        return {**self._spec, "session": self.session}

    def _find_daemon(self) -> Daemon | None:
        """Only the server's own kernels are ours, and only on its own event loop."""
        manager = getattr(self.parent, "parent", None)
        web_app = getattr(getattr(manager, "parent", None), "web_app", None)
        daemon: Daemon | None = web_app.settings.get("cellsight_daemon") if web_app else None
        if daemon and daemon.loop is asyncio.get_running_loop():
            return daemon if daemon.app.kernel_manager is manager else None
        return None

    async def _tell(self, method: str, timeout_s: float = TELL_S, **params: Any) -> Json | None:
        assert self.daemon is not None
        return await self.daemon.call(method, {"id": self.kernel_id, **params}, timeout_s)

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        first = self.daemon is None
        self.daemon = self.daemon or self._find_daemon()
        if self.daemon is None:
            return await super().launch_kernel(cmd, **kwargs)

        env = without_kernel_variables(kwargs.get("env") or os.environ)
        env.update(kernel_environment(env))
        env["CELLSIGHT_KERNEL_ID"] = self.kernel_id
        self._spec = {
            "id": self.kernel_id,
            "language": self.kernel_spec.language,
            "argv": cmd,
            "env": {name: value for name, value in env.items() if os.environ.get(name) != value},
            "cwd": str(kwargs.get("cwd") or Path.cwd()),
            "connection_file": self.parent.connection_file,
        }
        self.daemon.provisioners[self.kernel_id] = self
        # A kernelspec of `cellsight kernel install` names the tool that it starts under.
        choice = self.kernel_spec.metadata.get("cellsight") if first else None
        plan = await self._tell(
            "prepare", PREPARE_S, kernel=self.describe(), first=first, choice=choice
        )
        self.told = plan is not None
        env["CELLSIGHT_SOCKET"] = self.daemon.sockets.get("kernels", "")
        kwargs["env"] = env
        if plan:
            pid = await self._start_tool(plan, kwargs)
            # In the background: Jupyter cannot shut a kernel down until its launch has returned.
            self._attaching = asyncio.ensure_future(self._attach(plan, pid, kwargs))
            if not pid:
                await self.settle()
        else:
            await self._start_plain(kwargs)
        return self.connection_info

    async def _start_plain(self, kwargs: dict[str, Any]) -> None:
        try:
            await super().launch_kernel(self._spec["argv"], **kwargs)
        except BaseException:
            await self._forget()
            raise

    async def _start_tool(self, plan: Json, kwargs: dict[str, Any]) -> int:
        """The tool's process id, or 0."""
        with contextlib.suppress(OSError):
            env = {**kwargs["env"], **plan["env"]}
            await super().launch_kernel(plan["argv"], **{**kwargs, "env": env})
            return int(self.process.pid)
        return 0

    async def _attach(self, plan: Json, pid: int, kwargs: dict[str, Any]) -> None:
        """The daemon replies with the kernel's `pid`, or else with the next plan, if any."""
        reply = await self._tell("launched", LAUNCH_S, pid=pid)
        if reply and "pid" in reply:
            self.session, self._kernel_pid, self._tool_ended = plan["session"], reply["pid"], False
            return
        failed = self.process if pid else None
        if failed:
            failed.kill()
            threading.Thread(target=failed.wait, daemon=True).start()
        if reply:
            await self._attach(reply, await self._start_tool(reply, kwargs), kwargs)
        else:
            await self._start_plain(kwargs)

    @property
    def attaching(self) -> bool:
        return self._attaching is not None and not self._attaching.done()

    async def settle(self) -> None:
        """Waits until the kernel answers under its tool, or a plain one has taken its place."""
        if self._attaching is not None and self.attaching:
            await asyncio.shield(self._attaching)

    def _release_tool(self) -> None:
        """The tool may be writing a report for a long time yet; only reaping it is left to us."""
        if self.process is not None:
            threading.Thread(target=self.process.wait, daemon=True).start()
        self.process = self.session = self._kernel_pid = None

    async def post_launch(self, **kwargs: Any) -> None:
        await super().post_launch(**kwargs)
        if self.daemon is not None:
            self.parent.remove_restart_callback(self._on_given_up, "dead")
            self.parent.add_restart_callback(self._on_given_up, "dead")

    def _on_given_up(self) -> None:
        self._forgetting = asyncio.ensure_future(self._forget())

    async def _forget(self) -> None:
        assert self.daemon is not None
        self.daemon.provisioners.pop(self.kernel_id, None)
        await self._tell("ended", restart=False)

    async def poll(self) -> int | None:
        if self.attaching:
            return None
        if self._kernel_pid is None:
            return await super().poll()
        tool_ended = self.process.poll() is not None
        if not is_running(self._kernel_pid):
            return 0
        if tool_ended and not self._tool_ended:
            self._tool_ended = True
            self._telling = asyncio.ensure_future(self._tell("tool_ended", session=self.session))
        return None

    async def wait(self) -> int | None:
        await self.settle()
        while self._kernel_pid is not None:
            if await self.poll() is not None:
                self._release_tool()
            else:
                await asyncio.sleep(0.1)
        return await super().wait()

    async def send_signal(self, signum: int) -> None:
        await self.settle()
        pid = self._kernel_pid
        if pid is None:
            await super().send_signal(signum)
            return
        with contextlib.suppress(ProcessLookupError):
            (os.killpg if os.getpgid(pid) == pid else os.kill)(pid, signum)

    async def cleanup(self, restart: bool = False) -> None:
        await self.settle()
        if self._kernel_pid is not None:
            await self.send_signal(signal.SIGKILL)
            self._release_tool()
        if self.daemon is not None:
            await (self._tell("ended", restart=True) if restart else self._forget())
        await super().cleanup(restart)
