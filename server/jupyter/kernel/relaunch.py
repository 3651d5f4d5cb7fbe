"""Replaces a kernel's process in the middle of a cell, and goes on with that cell in the new one.

The statement that asked for it ends in the old process. The cell's later statements are carried
over, compiled as they are. The new process is given the same cell, and runs those in its place.
"""

from __future__ import annotations

import linecache
import marshal
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn, Protocol

from .capture import command_of
from .client import CellsightError, call, kernel_route, supervisor_folder
from .hooks import is_inside_cell, run_as_part_of_cell


class Front(Protocol):
    """What differs between a Jupyter kernel and a terminal."""

    def check(self) -> None:
        """Refuse if the process cannot be replaced from where the caller runs."""

    def describe(self) -> tuple[list[str], str | None]:
        """The command that starts it again with the magics loaded, and its connection file."""

    def leave(self, go: Callable[[Any], NoReturn]) -> None:
        """Call `go`, now or soon, with the input that is waiting."""

    def arrive(self, waiting: Any, source: str | None) -> None:
        """Have the cell `source` run again, and then that input."""


@dataclass
class Carried:
    """What one process leaves for the next."""

    source: str | None = None  # None if no cell was running, as in a start-up file.
    statements: list[tuple[bytes, bool]] = field(default_factory=list)  # Each, and if it awaits.
    lines: dict[str, Any] = field(default_factory=dict)  # Theirs, for tracebacks.
    count: int = 1
    history: tuple[list[str], list[str]] = ([""], [""])
    folder: str = "."
    environment: dict[str, str] = field(default_factory=dict)
    extensions: list[str] = field(default_factory=list)
    waiting: Any = None


class Relaunch:
    """Made as the magics load, when it takes up what an earlier process has left."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.failure = os.environ.pop("CELLSIGHT_FAILURE", "")
        self._is_failure_untold = False
        self._is_leaving = False
        file = Path(os.environ.pop("CELLSIGHT_CARRIED", ""))
        self._first_environment = dict(os.environ)
        if file.is_file():
            carried = pickle.loads(file.read_bytes())
            file.unlink()
            self._arrive(carried)

    def raise_untold_failure(self) -> None:
        """A start-up file runs again in the plain kernel, and must not try again for ever."""
        if self._is_failure_untold:
            self._is_failure_untold = False
            raise CellsightError(self.failure)

    def under_new_supervisor(self, tool: str, args: str | None, check: Callable[[], None]) -> None:
        """Become a supervisor once the running statement has ended. `check` may refuse."""
        from .order import Order

        front = self._checked_front()
        argv, connection_file = front.describe()
        start = Path(self._shell.starting_dir)
        order = Order(tool, args, start if start.is_dir() else Path.cwd())
        try:
            order.write(argv, connection_file, hooks=True)
            order.check()
            self._leave_soon(front, check, order.folder, order.become_supervisor)
        except BaseException:
            order.remove()
            raise

    def under_same_supervisor(self, check: Callable[[], None]) -> None:
        """Likewise end, for the supervisor to start the kernel with its new choice."""
        folder = Path(supervisor_folder() or "")

        def end() -> NoReturn:
            (folder / "again").touch()
            os._exit(0)

        self._leave_soon(self._checked_front(), check, folder, end)

    def _front(self) -> Front:
        from .jupyter_front import JupyterFront
        from .terminal_front import TerminalFront

        is_kernel = getattr(self._shell, "kernel", None) is not None
        return JupyterFront(self._shell) if is_kernel else TerminalFront(self._shell)

    def _checked_front(self) -> Front:
        if self._is_leaving:
            raise CellsightError("This kernel is being replaced already.", "Use one cell for each.")
        front = self._front()
        front.check()
        return front

    def _leave_soon(
        self, front: Front, check: Callable[[], None], folder: Path, end: Callable[[], NoReturn]
    ) -> None:
        check()
        shell, carried = self._shell, Carried()

        def go(waiting: Any) -> NoReturn:
            carried.waiting = waiting
            (folder / "carried").write_bytes(pickle.dumps(carried))
            end()

        def leave(result: Any) -> None:
            check()
            self._pack(carried, result)
            with suppress(Exception):  # It saves the history, and closes the user's files.
                shell.atexit_operations()
            front.leave(go)

        async def run_code(code: CodeType, result: Any = None, *, async_: bool = False) -> bool:
            carried.statements.append((marshal.dumps(code), async_))
            if lines := linecache.cache.get(code.co_filename):
                carried.lines[code.co_filename] = lines
            return False

        def at_end_of_cell() -> None:
            if not is_inside_cell():
                shell.events.unregister("post_execute", at_end_of_cell)
                del shell.run_code
                self._is_leaving = False
                if (result := shell.last_execution_result).success:
                    run_as_part_of_cell(shell, result, lambda: leave(result))

        if is_inside_cell():
            self._is_leaving = True
            shell.run_code = run_code
            shell.events.register("post_execute", at_end_of_cell)
        else:
            leave(None)

    def _pack(self, carried: Carried, result: Any) -> None:
        shell, history = self._shell, self._shell.history_manager
        carried.source = result and result.info.raw_cell
        carried.count = count = (result and result.execution_count) or shell.execution_count
        carried.history = history.input_hist_parsed[:count], history.input_hist_raw[:count]
        carried.folder = str(Path.cwd())
        carried.environment = dict(os.environ.items() - self._first_environment.items())
        carried.extensions = sorted(shell.extension_manager.loaded - {"cellsight"})
        sys.stdout.flush()
        sys.stderr.flush()

    def _arrive(self, carried: Carried) -> None:
        shell, history = self._shell, self._shell.history_manager
        shell.execution_count = carried.count
        history.input_hist_parsed[:], history.input_hist_raw[:] = carried.history
        linecache.cache.update(carried.lines)
        os.environ.update(carried.environment)
        self._is_failure_untold = bool(self.failure)
        usual = shell.run_ast_nodes

        async def run_ast_nodes(*args: Any, result: Any = None, **options: Any) -> Any:
            if result is None or result.info.raw_cell != carried.source:
                return await usual(*args, result=result, **options)
            del shell.run_ast_nodes
            run_as_part_of_cell(shell, result, lambda: self._settle(carried))
            for code, awaits in carried.statements:
                if not result.success:
                    break
                await shell.run_code(marshal.loads(code), result, async_=awaits)
            return not result.success

        if carried.source is not None:
            shell.run_ast_nodes = run_ast_nodes
        self._front().arrive(carried.waiting, carried.source)

    def _settle(self, carried: Carried) -> None:
        with suppress(OSError):
            os.chdir(carried.folder)
        for name in carried.extensions:
            with suppress(ImportError):  # It was found through a change to sys.path.
                self._shell.extension_manager.load_extension(name)
        self.raise_untold_failure()
        if supervisor_folder():
            print(f"This kernel now runs under {command_of(call('GET', kernel_route()))}.")
        else:
            print("Profiling is off.")
