"""`cellsight.open`, `last` and `compare`. Each answer is one operation of the C program."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Union

from .asking import ReportError, StrPath, Value, ask_text, list_reports
from .records import Finding, Record, Summary, Table, to_records

Source = Union[StrPath, Iterable[StrPath]]
REPORTS_PER_PAGE = 200
CHANGES_PER_PAGE = 10_000
SUFFIXES = (".nsys-rep", ".qdrep", ".qdstrm", ".sqlite")


class Report:
    """One report, or the ranks of one job. It displays as its summary."""

    def __init__(
        self, path: Source, *, nsys: StrPath | None = None, ncu: StrPath | None = None
    ) -> None:
        paths = [path] if isinstance(path, (str, os.PathLike)) else list(path)
        if not paths:
            raise ReportError("The list of reports is empty.", "missing_field")
        self.paths: list[Path] = [_absolute(each) for each in paths]
        self._tools = {"nsys": nsys and _absolute(nsys), "ncu": ncu and _absolute(ncu)}
        self._state = self._read_state()
        self.summary: Summary = self.summarize()

    @property
    def findings(self) -> list[Finding]:
        """The costliest first."""
        return self.summary.findings

    def summarize(self, *, start_ns: int | None = None, end_ns: int | None = None) -> Summary:
        """The summary and findings of a range of time."""
        summary = Summary(to_records(json.loads(self._ask("summary", **_window(start_ns, end_ns)))))
        summary["findings"] = [Finding(each) for each in summary["findings"]]
        return summary

    def table(
        self,
        name: str,
        *,
        start_ns: int | None = None,
        end_ns: int | None = None,
        search: str | None = None,
        limit: int | None = None,
    ) -> Table:
        """One of `summary.tables`, the costliest row first."""
        text = self._ask("table", name=name, q=search, limit=limit, **_window(start_ns, end_ns))
        rows = to_records(json.loads(text)["rows"])
        if rows:
            return Table(rows, list(rows[0]))
        return Table([], self._ask("table", name=name, limit=0, format="csv").strip().split(","))

    def __repr__(self) -> str:
        return self._bundle["text/plain"].rstrip()

    def _repr_html_(self) -> str:
        return self._bundle["text/html"]

    @cached_property
    def _bundle(self) -> dict[str, str]:
        bundle: dict[str, str] = json.loads(self._ask("brief"))
        return bundle

    def _ask(self, operation: str, **parameters: Value) -> str:
        self._check()
        return ask_text(operation, id=self.paths, **self._tools, **parameters)

    def _read_state(self) -> list[tuple[Path, int, int]]:
        files = [file for path in self.paths for file in _files_of(path)]
        return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]

    def _check(self) -> None:
        """Or its summary would be of one file, and its tables of another."""
        if self._read_state() != self._state:
            raise ReportError(
                f"{self.paths[0]} has changed or gone since it was opened.",
                "report_changed",
                "Open it again.",
            )


class Comparison:
    """The verdict on two reports, and the changes behind it. It displays as both."""

    def __init__(self, base: Report, new: Report) -> None:
        self.base, self.new = base, new
        self.summary: Record = to_records(json.loads(self._ask("compare", limit=0)))
        for paging in ("rows", "next"):
            self.summary.pop(paging, None)
        self.verdict: str = self.summary.verdict
        self.reason: str | None = self.summary.reason
        self.message: str = self.summary.message

    @property
    def speedup(self) -> float | None:
        """Of the measure that decided; above 1 is faster. Trust it only with a verdict."""
        measure = self.summary.measure
        return measure.speedup if measure else None

    def table(self, kind: str | None = None) -> Table:
        """All changes, or those of one kind, the largest first."""
        rows: list[Record] = []
        offset = 0
        while offset is not None:
            page = json.loads(
                self._ask("compare", kind=kind, offset=offset, limit=CHANGES_PER_PAGE)
            )
            rows += to_records(page["rows"])
            offset = page["next"]
        return Table(rows, list(rows[0]) if rows else [])

    def __repr__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return self._ask("compare", format="text").rstrip()

    def _ask(self, operation: str, **parameters: Value) -> str:
        self.base._check()
        self.new._check()
        tools = {name: path or self.base._tools[name] for name, path in self.new._tools.items()}
        return ask_text(operation, base=self.base.paths, new=self.new.paths, **tools, **parameters)


def open(path: Source, *, nsys: StrPath | None = None, ncu: StrPath | None = None) -> Report:  # noqa: A001
    """Read a report. A folder, a pattern or a list of files is the ranks of one job. `nsys` and
    `ncu` say where the tools are, if they are not on PATH or in a usual place."""
    return Report(path, nsys=nsys, ncu=ncu)


def last(*, nsys: StrPath | None = None, ncu: StrPath | None = None) -> Report:
    """Your newest capture. In a kernel that has made one, other kernels' captures do not count."""
    capture = _newest_capture()
    if capture["state"] == "working":
        raise ReportError(
            f"Your newest capture, {capture['name']}, is still being recorded or written.",
            "report_not_ready",
            "Stop it, or wait for its summary.",
        )
    if capture["state"] == "failed":
        error = capture["error"]
        message = f"Your newest capture, {capture['name']}, cannot be read. {error['message']}"
        raise ReportError(message, error["reason"], error["hint"])
    return Report(capture["file"], nsys=nsys, ncu=ncu)


def compare(base: Report | Source, new: Report | Source) -> Comparison:
    """Whether `new` is faster or slower than `base`, beyond noise. Each is a report or a path."""
    base, new = (each if isinstance(each, Report) else Report(each) for each in (base, new))
    return Comparison(base, new)


def _newest_capture() -> Any:
    own = os.environ.get("CELLSIGHT_KERNEL_ID")
    newest = outside_kernels = None
    for capture in _captures():
        newest = newest or capture
        if capture["kernel_id"] is None:
            outside_kernels = outside_kernels or capture
        if own is None or capture["kernel_id"] == own:
            return outside_kernels or capture
    if newest is None:
        raise ReportError(
            "You have no captures yet.",
            "report_not_found",
            "Profile a cell with %%nsys, or a program with `cellsight run`.",
        )
    return newest


def _captures() -> Iterator[Any]:
    page = {"next": ""}
    while page["next"] is not None:
        page = list_reports(REPORTS_PER_PAGE, cursor=page["next"])
        reports: Any = page["reports"]
        yield from (each for each in reports if each["origin"] != "file")


def _absolute(path: StrPath) -> Path:
    """So that a report stays the same when the current folder changes."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def _files_of(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = path.glob("*") if path.is_dir() else map(Path, glob.glob(str(path)))  # noqa: PTH207
    return sorted(file for file in found if file.suffix in SUFFIXES and file.is_file())


def _window(start_ns: int | None, end_ns: int | None) -> dict[str, Value]:
    """Users write 1.5e9."""
    bounds = {"start_ns": start_ns, "end_ns": end_ns}
    return {name: round(value) for name, value in bounds.items() if value is not None}
