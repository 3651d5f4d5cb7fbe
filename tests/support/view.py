"""`cellsight view`, and its page in Chromium."""

import signal
import subprocess
from urllib.parse import parse_qs, urlsplit

from support.jupyter import TIMEOUT, Server
from support.lab import Lab
from support.viewer import Viewer


class ViewServer(Server):
    """Runs `cellsight view --no-browser ARGV` in `root`, for a user with folders of their own."""

    def __init__(self, cellsight, folder, *argv, **options):
        super().__init__(folder, *argv, **options)
        del self.env["JUPYTER_TOKEN"]
        self._command = [cellsight, "view", "--no-browser", *argv]

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.root, env=self.env, stdout=subprocess.PIPE, stderr=log
            )
        with self.process.stdout as printed:
            self.address = printed.readline().decode().strip()
        assert self.address, self.log()
        self.url, _, _ = self.address.partition("?")
        (self.login,) = parse_qs(urlsplit(self.address).query)["token"]
        self.headers = {"Authorization": f"token {self.login}"}
        return self

    def interrupt(self):
        """Presses Ctrl-C, and returns the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(TIMEOUT)


class Page(Lab):
    """A browser tab on a ViewServer. Every error in it is Cellsight's."""

    def open(self):
        self.page.goto(self.server.address)
        viewer = Viewer(self)
        viewer.settle()
        return viewer

    def tab(self, name):
        return self.page.locator(".lm-TabBar-tab", has_text=name)

    def _note(self, text):
        self.problems.append(text)
