"""What a supervisor is asked to run (server/app/supervisor.h). Unlike the rest of this package, it
needs Cellsight to be installed."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from jupyter_core.paths import jupyter_data_dir

from cellsight.executable import find_executable
from cellsight.inherited import read_inherited
from cellsight.kernel_env import without_kernel_variables

from .client import CellsightError


class Order:
    """A private folder with an order in it. It is removed unless a supervisor takes it over."""

    def __init__(self, tool: str, args: str | list[str] | None, root: Path) -> None:
        """`args` is None for the flags of the settings. The kernel starts in `root`."""
        self.kernel_id = str(uuid.uuid4())
        self.folder = Path(tempfile.mkdtemp(prefix="cellsight-")).resolve()
        self._removal = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._choice = {"tool": tool, "args": args}
        self._root = root
        self._program = find_executable()

    def write(
        self,
        argv: list[str],
        connection_file: str | None,
        *,
        required: bool = False,
        **more: object,
    ) -> None:
        """`more` is added to the kernel's description (server/capture/session.h)."""
        kernel = {
            "id": self.kernel_id,
            "language": "python",
            "argv": argv,
            "env": {},
            "cwd": str(self._root),
            "connection_file": connection_file,
            **more,
        }
        user = {
            "root": str(self._root),
            "data_folder": str(Path(jupyter_data_dir()).absolute() / "cellsight"),
            "inherited": read_inherited(None),
        }
        order = {"choice": self._choice, "kernel": kernel, "user": user, "required": required}
        text = json.dumps(order, ensure_ascii=False)
        (self.folder / "order.json").write_bytes(text.encode(errors="replace"))

    def check(self) -> None:
        """Refuse, as enabling under a server does, if the tool or its flags will not do."""
        command = [self._program, "supervise", "--check", str(self.folder)]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            raise CellsightError(
                f"Cannot run {self._program}: {error.strerror}.",
                "Install Cellsight with pip in this kernel's environment.",
            ) from None
        if done.returncode != 0:
            with suppress(ValueError):
                refusal = json.loads(done.stdout)
                raise CellsightError(refusal["message"], refusal["hint"])
            raise CellsightError(f"`cellsight` failed: {done.stderr.decode(errors='replace')}")

    def command(self) -> list[str]:
        """The supervisor's."""
        return [self._program, "supervise", str(self.folder)]

    def hand_over(self) -> None:
        """That command has been started. Its daemon may need the folder after we have gone."""
        self._removal.detach()

    def socket(self) -> str:
        """Where the supervisor's daemon serves its whole API."""
        return str((self.folder / "sockets" / "api.sock").resolve())

    def become_supervisor(self) -> NoReturn:
        # A descriptor that a library left inheritable could keep the old process's GPU memory.
        for entry in list(Path("/proc/self/fd").iterdir()):
            with suppress(OSError):
                os.set_inheritable(int(entry.name), int(entry.name) <= 2)
        os.chdir(self._root)
        os.execvpe(self._program, self.command(), without_kernel_variables(os.environ))

    def remove(self) -> None:
        self._removal()
