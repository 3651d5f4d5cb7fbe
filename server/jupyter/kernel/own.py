"""The magics of a kernel on its own: one that no Jupyter server of ours has started."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from .capture import command_of, refuse_other, running_tool
from .client import CellsightError, call, kernel_route, supervisor_folder
from .journal import Journal
from .relaunch import Relaunch

# What IPython and VS Code put among the user's names.
NOT_THE_USERS = re.compile(r"_+|_i+|_i?\d+|_exit_code|__\w+__|_+VSCODE\w*")
NAMES_SHOWN = 5


class OwnKernel:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        # `cellsight run` captures the whole notebook, which leaves its magics nothing to do.
        self._is_captured_whole = "CELLSIGHT_WHOLE_RUN" in os.environ
        self._relaunch = Relaunch(shell)
        if journal := os.environ.get("CELLSIGHT_JOURNAL"):
            Journal(shell, Path(journal))

    def stands_aside(self, tool: str) -> bool:
        """Whether code is to run without a capture of its own. A magic that was left in a notebook
        must not fail a batch job, so it only says so."""
        if self._is_captured_whole:
            return True
        if supervisor_folder():
            kernel = call("GET", kernel_route())
            if kernel["tool"] == tool:
                return False
            cause = kernel["error"]["message"] if kernel["error"] else ""
            cause = cause or f"This kernel does not run under {tool}."
        else:
            cause = self._relaunch.failure or (
                f"This kernel does not run under {tool}, and was not started by a Jupyter server "
                "that has Cellsight."
            )
        print(f"Not profiled: {cause} To profile, run `%{tool} enable` first.")
        return True

    def enable(self, tool: str, args: str, *, force: bool) -> None:
        if self._is_captured_whole:
            print("`cellsight run` profiles this whole notebook, with the flags that it was given.")
            return
        self._relaunch.raise_untold_failure()
        check = partial(self._check_variables, f"%{tool} enable --force {args}".strip(), force)
        if not supervisor_folder():
            self._relaunch.under_new_supervisor(tool, args or None, check)
            return
        body = {"tool": tool, "restart": False, **({"args": args} if args else {})}
        kernel = call("POST", kernel_route("enable"), body)
        if kernel["next"] is None:
            print(f"This kernel already runs under {command_of(kernel)}.")
        else:
            _check_not_collecting(kernel)
            self._relaunch.under_same_supervisor(check)

    def disable(self, tool: str, *, force: bool) -> None:
        if self._is_captured_whole:
            return
        running = running_tool()
        if running is None:
            print("Profiling is off.")
            return
        refuse_other(tool, running, "disable")
        _check_not_collecting(call("POST", kernel_route("disable"), {"restart": False}))
        check = partial(self._check_variables, f"%{tool} disable --force", force)
        self._relaunch.under_same_supervisor(check)

    def _check_variables(self, remedy: str, force: bool) -> None:
        hidden, missing = self._shell.user_ns_hidden, object()
        names = sorted(
            str(name)
            for name, value in self._shell.user_ns.items()
            if value is not hidden.get(name, missing) and not NOT_THE_USERS.fullmatch(str(name))
        )
        if names and not force:
            more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
            raise CellsightError(
                "This replaces the kernel, which would lose its variables and imports: "
                f"{', '.join(names[:NAMES_SHOWN])}{more}.",
                f"Put it before the code that defines them, or run `{remedy}` to go ahead.",
            )


def _check_not_collecting(kernel: dict[str, Any]) -> None:
    if kernel["state"] == "collecting":
        raise CellsightError(
            "Replacing the kernel would end the capture that is running.",
            f"Run `%{kernel['tool']} stop` first.",
        )
