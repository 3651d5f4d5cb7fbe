"""Notes a supervised kernel's cells in its session's journal (server/capture/journal.c). The daemon
could not: a terminal publishes nothing, and a new kernel's first cell may run before it listens."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .capture import status_of
from .hooks import is_inside_cell


class Journal:
    def __init__(self, shell: Any, path: Path) -> None:
        self._shell = shell
        self._path = path
        self._next_count = shell.execution_count
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)
        path.touch(mode=0o600)  # Which tells the daemon that this kernel has started.

    def _begin(self, info: Any) -> None:
        count = self._next_count if info.store_history else 0
        self._note(source=info.raw_cell, count=count, started=time.time_ns())

    def _end(self, result: Any) -> None:
        failure = result and (result.error_before_exec or result.error_in_exec)
        self._note(ended=time.time_ns(), status=status_of(failure))
        self._next_count = self._shell.execution_count

    def _note(self, **entry: object) -> None:
        if is_inside_cell():
            return
        header = getattr(self._shell, "parent_header", {}).get("header", {})
        line = json.dumps({"shell": header.get("subshell_id") or "", **entry})
        with suppress(OSError), self._path.open("a") as file:  # It goes when the tool does.
            file.write(f"\n{line}")
