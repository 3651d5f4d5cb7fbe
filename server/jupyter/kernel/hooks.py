"""What happens when a cell ends. A subshell runs its cells on a thread of its own, through the
same events, so each hook minds its thread."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from . import probe, steps
from .client import CellsightError


def is_inside(function: str) -> bool:
    """Whether the caller was reached through a function of that name."""
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_name == function for frame, _ in frames)


def is_inside_cell() -> bool:
    """In one of IPython's events: whether it is that of a cell which another cell runs."""
    return is_inside("run_ast_nodes")


def count_gpu_work(shell: Any) -> None:
    """During a capture, end each cell only when the GPU work that it queued has ended."""
    own_thread = threading.get_ident()

    def wait(result: Any) -> None:
        if threading.get_ident() == own_thread and result is not None and steps.is_capturing():
            run_as_part_of_cell(shell, result, steps.end_run)
        probe.skip()

    shell.events.register("post_run_cell", wait)


class CellWatch:
    """Calls `finish` with the running cell's failure, or None, when that cell ends."""

    def __init__(self, shell: Any, finish: Callable[[BaseException | None], None]) -> None:
        self._shell = shell
        self._finish = finish
        self._thread = threading.get_ident()
        self._depth = 1  # The body may run further cells, as %%capture does.
        shell.events.register("pre_execute", self._enter)
        shell.events.register("post_execute", self._leave)

    def _enter(self) -> None:
        self._depth += threading.get_ident() == self._thread

    def _leave(self) -> None:
        result = self._shell.last_execution_result
        self._depth -= threading.get_ident() == self._thread
        if self._depth > 0 or threading.get_ident() != self._thread:
            return
        self._shell.events.unregister("pre_execute", self._enter)
        self._shell.events.unregister("post_execute", self._leave)
        run_as_part_of_cell(self._shell, result, lambda: self._finish(result.error_in_exec))


def run_as_part_of_cell(shell: Any, result: Any, action: Callable[[], None]) -> None:
    """The action's refusal or interrupt fails a cell that has not failed."""
    try:
        action()
    except (CellsightError, KeyboardInterrupt) as error:
        if result.success:
            result.error_in_exec = error
            shell.showtraceback(exception_only=True)
        else:
            print(error)
