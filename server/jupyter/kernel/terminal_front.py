"""Replacing IPython in a terminal. What was typed or piped ahead is carried over."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .client import CellsightError
from .command import LOAD_MAGICS, program_words
from .hooks import is_inside


class TerminalFront:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._arguments = list(getattr(shell.parent, "argv", None) or [])
        self._program = program_words(self._arguments)

    def check(self) -> None:
        if not self._program or not Path(self._program[-1]).name.lower().startswith("ipython"):
            raise CellsightError(
                "This IPython is part of another program, which cannot be started again from here.",
                "Start `ipython` itself, or profile the program with `cellsight run -- COMMAND`.",
            )

    def describe(self) -> tuple[list[str], str | None]:
        return [*(self._program or []), LOAD_MAGICS, "--no-banner", *self._arguments], None

    def leave(self, go: Callable[[Any], NoReturn]) -> None:
        if not is_inside("interact"):  # A script, which the same command runs again.
            go(None)
        if not self._shell.simple_prompt:
            from prompt_toolkit.input.typeahead import get_typeahead

            go(get_typeahead(self._shell.pt_app.input))
        go(_take_read_ahead())

    def arrive(self, waiting: Any, source: str | None) -> None:
        shell, mainloop = self._shell, self._shell.mainloop

        def interact() -> None:
            if not shell.simple_prompt:
                from prompt_toolkit.input.typeahead import store_typeahead

                store_typeahead(shell.pt_app.input, waiting)
            elif waiting:
                raw = _InputAfter(waiting.encode(sys.stdin.encoding, sys.stdin.errors or "strict"))
                sys.stdin = io.TextIOWrapper(
                    io.BufferedReader(raw), sys.stdin.encoding, sys.stdin.errors
                )
            shell.run_cell(source, store_history=True)
            mainloop()

        if waiting is not None and source is not None:
            shell.mainloop = interact


def _take_read_ahead() -> str:
    """What Python has read from standard input, but not yet handed out."""
    kept = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    try:
        return str(sys.stdin.read())
    finally:
        os.dup2(kept, 0)
        os.close(kept)


class _InputAfter(io.RawIOBase):
    """Standard input, with some bytes put back in front."""

    def __init__(self, first: bytes) -> None:
        self._first = io.BytesIO(first)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        return self._first.readinto(buffer) or os.readv(0, [buffer])
