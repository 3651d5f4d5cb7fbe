"""The parts of an answer. schema/api/ describes every field."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

SHOWN_ROWS = 20
SHOWN_CHARACTERS = 48


class Record(dict[str, Any]):
    """A dict whose keys are attributes too. A declared field that this report lacks is None."""

    def __getattr__(self, name: str) -> Any:
        if name in self or name in getattr(type(self), "__annotations__", ()):
            return self.get(name)
        raise AttributeError(f"There is no field {name!r}. There are: {', '.join(self)}.")

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]


class Finding(Record):
    """A cause of slowness, with its fix."""

    id: str
    title: str
    message: str
    fix: str
    cost_ns: int
    start_ns: int | None
    end_ns: int | None
    file: str | None
    line: int | None
    function: str | None
    launch: int | None

    def __repr__(self) -> str:
        return f"{self.lead} {self.detail}" + (f" Fix: {self.fix}" if self.fix else "")


class Summary(Record):
    """How long a run took, how busy its GPUs were, and why."""

    tool: str
    duration_ns: int | None
    cell_time_ns: int | None
    gpu_busy_ns: int | None
    unfinished: str | None
    gpus: list[Record] | None
    steps: Record | None
    repeats: Record | None
    findings: list[Finding]
    tables: list[str]
    warnings: list[str]


class Table(list[Record]):
    """A list of rows, each a dict, so `pandas.DataFrame(table)` takes it as it is."""

    def __init__(self, rows: Iterable[Record], columns: list[str]) -> None:
        super().__init__(rows)
        self.columns = columns

    def __repr__(self) -> str:
        rows = [[row[column] for column in self.columns] for row in self[:SHOWN_ROWS]]
        cells = [[_shown(value) for value in row] for row in (self.columns, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        if len(self) > SHOWN_ROWS:
            lines.append(f"and {len(self) - SHOWN_ROWS:,} more")
        return "\n".join(lines)


def to_records(value: Any) -> Any:
    """Parsed JSON, with a Record for each object."""
    if isinstance(value, dict):
        return Record({key: to_records(each) for key, each in value.items()})
    return [to_records(each) for each in value] if isinstance(value, list) else value


def _shown(value: Any) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    text = "".join(each if each.isprintable() else " " for each in text[: SHOWN_CHARACTERS + 1])
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[: SHOWN_CHARACTERS - 1]}…"
