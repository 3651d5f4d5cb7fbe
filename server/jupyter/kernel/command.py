"""The command that started this process."""

from __future__ import annotations

import os
import sys
from pathlib import Path

LOAD_MAGICS = "--ext=cellsight"


def program_words(arguments: list[str]) -> list[str] | None:
    """Its words before `arguments`, or None if it does not end with those."""
    words = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[:-1]
    count = len(words) - len(arguments)
    return [sys.executable, *words[1:count]] if words[count:] == arguments else None
