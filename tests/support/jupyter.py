"""A real JupyterLab with folders of its own, and clients for it, its kernels and its events."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests
import websocket

from support.schema import check_event, check_reply
from support.waiting import wait_for

TIMEOUT = 180
LAB = (
    *("-m", "jupyterlab"),
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)
NOTEBOOK_OUTPUTS = ("stream", "display_data", "execute_result", "error")


class Server:
    """`folder` holds its root, home, data, configuration and cache. A second server in the same
    folder is the same user's. With `lab=False` it is Jupyter Server alone."""

    def __init__(self, folder, *argv, env=None, config=None, python=(sys.executable,), lab=True):
        self.folder = Path(folder).resolve()
        self.root = self.folder / "root"
        self.data = self.folder / "data"
        self.config = self.folder / "config"
        for each in (self.root, self.data, self.config):
            each.mkdir(parents=True, exist_ok=True)
        # Not under pytest's folder, whose paths are too long for sockets.
        self.tmp = Path(tempfile.mkdtemp(prefix="test-"))
        self.token = secrets.token_hex(16)
        self.headers = {"Authorization": f"token {self.token}"}
        self.verify = True
        self.python = python
        self.argv = argv
        self.app = LAB if lab else ("-m", "jupyter_server")
        self.env = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "JUPYTER_TOKEN": self.token,
            "JUPYTER_DATA_DIR": str(self.data),
            "JUPYTER_CONFIG_DIR": str(self.config),
            "JUPYTER_RUNTIME_DIR": str(self.tmp / "runtime"),
            "IPYTHONDIR": str(self.folder / "ipython"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "TMPDIR": str(self.tmp),
            "DOCKER_HOST": f"unix://{self.tmp}/no-engine.sock",
            "TEST_SERVER": self.token,
            **(env or {}),
        }
        shutil.copy(Path(__file__).with_name("kernel_ports.py"), self.config / "jupyter_config.py")
        if isinstance(config, str):
            (self.config / "jupyter_server_config.py").write_text(config)
        elif config:
            (self.config / "jupyter_server_config.json").write_text(json.dumps(config))
        self._log = self.folder / f"jupyter-{self.token[:6]}.log"
        self.process = None
        self.preparations = {}  # Each kernel's id, and the cells that set it up.

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [
                    *self.python,
                    *self.app,
                    *("--no-browser", "--allow-root"),
                    f"--ServerApp.root_dir={self.root}",
                    f"--ServerApp.port={20000 + secrets.randbelow(10000)}",
                    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
                    *self.argv,
                ],
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        info = Path(self.env["JUPYTER_RUNTIME_DIR"]) / f"jpserver-{self.process.pid}.json"

        def read_url():
            assert self.process.poll() is None, self.log()
            with contextlib.suppress(OSError, ValueError):
                return json.loads(info.read_text())["url"]

        self.url = wait_for(read_url, TIMEOUT, "Jupyter").replace("localhost", "127.0.0.1")
        wait_for(self._listens, TIMEOUT, "Jupyter's port")
        return self

    def _listens(self):
        """Jupyter publishes its address a moment before it listens there."""
        address = urlsplit(self.url)
        with contextlib.suppress(OSError):
            socket.create_connection((address.hostname, address.port)).close()
            return True

    def stop(self):
        """Stops it as a user would, and fails if it leaves a process behind."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(TIMEOUT)
        wait_for(lambda: not self.processes(), 30, "the server's processes to end")

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        try:
            self.stop()
        finally:
            for process in self.processes():
                process.kill()
            shutil.rmtree(self.tmp, ignore_errors=True)

    def processes(self):
        """Every live process that descends from this server, orphans included."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TEST_SERVER") == self.token:
                    found.append(process)
        return found

    def daemon(self):
        return psutil.Process(self.get("status")["pid"])

    def log(self):
        return self._log.read_text(errors="replace")

    def jupyter(self, method, path, **kwargs):
        """A raw request, to any path under the base URL."""
        kwargs = {"headers": self.headers, "timeout": TIMEOUT, "verify": self.verify, **kwargs}
        return requests.request(method, self.url + path, **kwargs)

    def request(self, method, route, **kwargs):
        """A request to Cellsight, whose reply is held against the OpenAPI file."""
        response = self.jupyter(method, f"cellsight/v1/{route}", **kwargs)
        check_reply(method, route, response)
        return response

    def call(self, method, route, body=None, expect=200, **query):
        response = self.request(method, route, json=body, params=query)
        assert response.status_code == expect, response.text
        if response.headers.get("Content-Type", "").startswith("application/json"):
            return response.json()
        return response.text or None

    def get(self, route, expect=200, **query):
        return self.call("GET", route, None, expect, **query)

    def post(self, route, body=None, expect=200, **query):
        return self.call("POST", route, body, expect, **query)

    def patch(self, route, body=None, expect=200, **query):
        return self.call("PATCH", route, body, expect, **query)

    def delete(self, route, expect=204, **query):
        return self.call("DELETE", route, None, expect, **query)

    def add_report(self, path):
        path = Path(path)
        if not path.is_relative_to(self.root):
            if not (self.root / path.name).exists():
                shutil.copyfile(path, self.root / path.name)
            path = self.root / path.name
        return self.post("reports", {"path": str(path.relative_to(self.root))})

    def add_kernelspec(self, name, argv, **spec):
        folder = self.data / "kernels" / name
        folder.mkdir(parents=True, exist_ok=True)
        spec = {"argv": argv, "display_name": name, "language": "python", **spec}
        (folder / "kernel.json").write_text(json.dumps(spec))

    def start_kernel(self, name="python3", path=None):
        response = self.jupyter("POST", "api/kernels", json={"name": name, "path": path})
        assert response.status_code == 201, response.text
        return Kernel(self, response.json()["id"])

    def connect(self, path, **options):
        options = {"header": self.headers, "timeout": TIMEOUT, **options}
        if self.verify is not True:
            options["sslopt"] = {"ca_certs": str(self.verify)}
        return websocket.create_connection(f"ws{self.url[4:]}{path}", **options)

    def events(self):
        return Events(self.connect("cellsight/v1/events"))


class Events:
    def __init__(self, channel):
        self.socket = channel
        self.seen = []
        self.snapshot = self.next()

    def next(self):
        event = json.loads(self.socket.recv())
        check_event(event)
        self.seen.append(event)
        return event

    def until(self, matches):
        """The next event for which `matches` is true."""
        while not matches(event := self.next()):
            pass
        return event

    def close(self):
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@dataclass
class Result:
    status: str
    outputs: list

    @property
    def text(self):
        return "".join(
            each.get("text")
            or each.get("data", {}).get("text/plain")
            or "\n".join(each.get("traceback", []))
            for each in self.outputs
        )


class Kernel:
    """A client of one kernel through Jupyter's WebSocket, as VS Code is."""

    def __init__(self, server, kernel_id):
        self.server = server
        self.id = kernel_id

    def send(self, code, **metadata):
        """Starts a cell, and returns a function that waits for its Result."""
        channel = self.server.connect(f"api/kernels/{self.id}/channels?session_id={uuid.uuid4()}")
        header = {"msg_id": str(uuid.uuid4()), "msg_type": "execute_request", "version": "5.3"}
        message = {
            "channel": "shell",
            "header": {**header, "session": "test", "username": "test"},
            "parent_header": {},
            "metadata": metadata,
            "content": {"code": code, "silent": False, "stop_on_error": False},
        }
        channel.send(json.dumps(message))
        return lambda: self._collect(channel, header["msg_id"])

    @staticmethod
    def _collect(channel, request_id):
        status, idle, outputs = None, False, []
        with contextlib.closing(channel):
            while status is None or not idle:
                message = json.loads(channel.recv())
                kind, content = message["header"]["msg_type"], message["content"]
                if message["parent_header"].get("msg_id") != request_id:
                    continue
                if kind in NOTEBOOK_OUTPUTS:
                    outputs.append({"output_type": kind, **content})
                elif kind == "execute_reply":
                    status = content["status"]
                elif kind == "status":
                    idle = content["execution_state"] == "idle"
        return Result(status, outputs)

    def run(self, code, **metadata):
        return self.send(code, **metadata)()

    def prepare(self, *cells):
        """Sets up a kernel that tests share. The cells run again after a crash of nsys."""
        self.server.preparations[self.id] = cells
        for code in cells:
            result = self.run(code)
            assert result.status == "ok", result.text

    def get(self):
        return self.server.get(f"kernels/{self.id}")

    def post(self, verb, body=None, expect=200, **fields):
        return self.server.post(f"kernels/{self.id}/{verb}", {**(body or {}), **fields}, expect)

    def enable(self, tool="nsys", expect=200, **fields):
        return self.post("enable", expect=expect, tool=tool, **fields)

    def _ask_jupyter(self, method, verb=""):
        response = self.server.jupyter(method, f"api/kernels/{self.id}{verb}")
        assert response.ok or (method, response.status_code) == ("DELETE", 404), response.text

    def restart(self):
        self._ask_jupyter("POST", "/restart")

    def interrupt(self):
        self._ask_jupyter("POST", "/interrupt")

    def shutdown(self):
        self._ask_jupyter("DELETE")
