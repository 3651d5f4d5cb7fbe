"""Keeps replies to a few thousand tokens, and says so where it cuts."""

from __future__ import annotations

import re
from collections.abc import Callable

# At two to four bytes a token.
REPLY_BYTES = 8000
# No reply has room for more, so no more are asked for.
ROWS_MAX = 200
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def fit_rows(write: Callable[[int], str], rows: int) -> str:
    """`write(rows)`, with fewer rows until it fits. It says itself what it left out."""
    rows = min(rows, ROWS_MAX)
    while (size := len((text := write(rows)).encode())) > REPLY_BYTES and rows > 1:
        rows = max(rows * REPLY_BYTES // size - 1, 1)
    return cut(text)


def cut(text: str, bytes_max: int = REPLY_BYTES) -> str:
    """Without its middle, if it is too long."""
    data = text.encode(errors="replace")
    if len(data) <= bytes_max:
        return data.decode()
    mark = "\n[… {:,} bytes left out …]\n"
    kept = (bytes_max - len(mark.format(len(data)).encode())) // 2
    start, end = (part.decode(errors="ignore") for part in (data[:kept], data[-kept:]))
    return start + mark.format(len(data) - 2 * kept) + end


def shorten(text: str, characters: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[: characters - 1]}…"


class Output:
    """The end of what a program or a cell prints, however much that is."""

    BYTES = 1500

    def __init__(self) -> None:
        self._end = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        self._end = (self._end + data)[-self.BYTES :]
        self._size += len(data)

    def __str__(self) -> str:
        text = TERMINAL_CODE.sub("", self._end.decode(errors="replace")).strip()
        lost = self._size - len(self._end)
        heading = f"Its output, less the first {lost:,} bytes" if lost else "Its output"
        return f"{heading}:\n{text}" if text else ""
