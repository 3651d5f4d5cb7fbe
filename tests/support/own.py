"""Kernels with no Jupyter server, for a user whose files are all in one folder."""

import contextlib
import json
import os
import queue
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from support.faults import ARGS, is_gone
from support.waiting import wait_for

ENABLE = f"%load_ext cellsight\n%nsys enable {ARGS}"
TIMEOUT_S = 90


class User:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.work, self.tmp = self.folder / "work", self.folder / "tmp"
        self.work.mkdir(parents=True, exist_ok=True)
        self.tmp.mkdir(exist_ok=True)
        self.env = {
            # With this one, ipykernel would leave descriptors 1 and 2 alone.
            **{name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"},
            "TEST_USER": str(self.folder),
            "TMPDIR": str(self.tmp),
            "IPYTHONDIR": str(self.folder / "ipython"),
            "JUPYTER_DATA_DIR": str(self.folder / "data"),
            "JUPYTER_CONFIG_DIR": str(self.folder / "config"),
            "JUPYTER_RUNTIME_DIR": str(self.folder / "runtime"),
            "DOCKER_HOST": f"unix://{self.tmp}/no-engine.sock",
            "XDG_CACHE_HOME": str(self.folder / "cache"),
        }

    def run(self, *argv, expect=0, **options):
        done = subprocess.run(
            argv,
            cwd=self.work,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=2 * TIMEOUT_S,
            **options,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                mine = process.environ().get("TEST_USER") == self.env["TEST_USER"]
                if mine and not is_gone(process):
                    found.append(process)
        return found

    def process(self, word):
        """The newest whose command has that word."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                if word in process.cmdline():
                    found.append((process.create_time(), process.pid, process))
        return max(found)[-1] if found else None

    def assert_nothing_left(self):
        wait_for(lambda: not self.processes(), what="its processes to end")
        assert not list(self.tmp.glob("cellsight[-.]*"))

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()


@dataclass
class Reply:
    content: dict = None
    outputs: list = field(default_factory=list)
    is_idle: bool = False

    @property
    def status(self):
        return self.content["status"]

    @property
    def text(self):
        return "".join(
            each.get("text") or each.get("evalue") or each.get("data", {}).get("text/plain", "")
            for each in self.outputs
        )


class Client:
    """One kernel through jupyter_client, as VS Code and nbclient drive it."""

    def __init__(self, user, argv=None, **options):
        argv = argv or [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.manager = KernelManager(connection_file=str(user.folder / "kernel.json"), **options)
        self.manager._kernel_spec = KernelSpec(argv=argv, language="python")
        self.manager.start_kernel(cwd=user.work, env=user.env)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT_S)
        self._replies = {}

    def send(self, code, **options):
        request = self.client.execute(code, **options)
        self._replies[request] = Reply()
        return request

    def _take(self, receive):
        try:
            message = receive(timeout=TIMEOUT_S)
        except queue.Empty:
            raise AssertionError("the kernel does not answer") from None
        return message, self._replies.get(message["parent_header"].get("msg_id"), Reply())

    def wait(self, request):
        wanted = self._replies[request]
        while wanted.content is None:
            message, reply = self._take(self.client.get_shell_msg)
            assert reply.content is None, "a request was answered twice"
            reply.content = message["content"]
        while not wanted.is_idle:
            message, reply = self._take(self.client.get_iopub_msg)
            assert not reply.is_idle, f"after a request's end came {message}"
            reply.is_idle = message["content"].get("execution_state") == "idle"
            if message["msg_type"] not in ("status", "execute_input"):
                reply.outputs.append(message["content"])
        return wanted

    def run(self, code, expect="ok"):
        reply = self.wait(self.send(code))
        assert reply.status == expect, reply.text
        return reply.text

    def pid(self):
        return int(self.run("__import__('os').getpid()"))

    def restart(self, **options):
        self.manager.restart_kernel(**options)
        self.client.wait_for_ready(TIMEOUT_S)

    def close(self):
        self.client.stop_channels()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel()


def write_notebook(file, cells):
    cells = [nbformat.v4.new_code_cell(each) if isinstance(each, str) else each for each in cells]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), file)


def manifest_of(report):
    return json.loads(Path(f"{report}.cellsight.json").read_text())
