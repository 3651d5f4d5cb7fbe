"""Asks the C program about reports, with no server. The Python API and the MCP server use this."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from typing import Any, Union

from .executable import find_executable

StrPath = Union[str, "os.PathLike[str]"]
Value = Union[StrPath, int, Sequence[StrPath], None]


class ReportError(Exception):
    """A report cannot be read, or cannot answer. `reason` is a stable code, as in the REST API."""

    def __init__(self, message: str, reason: str = "", hint: str = "") -> None:
        super().__init__(message, reason, hint)
        self.message, self.reason, self.hint = message, reason, hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()

    def _render_traceback_(self) -> list[str]:
        return [f"ReportError: {self}"]


def ask_text(operation: str, **parameters: Value) -> str:
    """The reply of one of the operations. A list is the ranks of one job, and None is left out."""
    words = [
        f"{name}={os.fspath(each) if isinstance(each, os.PathLike) else each}"
        for name, value in parameters.items()
        for each in (value if isinstance(value, (list, tuple)) else [value])
        if each is not None
    ]
    return _run("ask", operation, *words)


def ask(operation: str, **parameters: Value) -> Any:
    return json.loads(ask_text(operation, **parameters))


def list_reports(limit: int, search: str | None = None, cursor: str | None = None) -> Any:
    """`{reports, next}`, the newest first."""
    options = {"limit": limit, "search": search, "cursor": cursor}
    words = [f"--{name}={value}" for name, value in options.items() if value]
    return json.loads(_run("list", "--json", *words))


def _run(*words: str) -> str:
    program = find_executable()
    try:
        done = subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True)
    except (OSError, ValueError) as error:
        raise ReportError(f"Cannot run {program}: {error}.", "program_failed") from None
    if done.returncode == 0:
        return done.stdout.decode(errors="replace")
    try:
        refusal = json.loads(done.stdout)
        failure = ReportError(refusal["message"], refusal["reason"], refusal["hint"])
    except (ValueError, KeyError):
        said = done.stderr.decode(errors="replace").strip()
        failure = ReportError(f"{program} ended with {done.returncode}. {said}", "program_failed")
    raise failure
