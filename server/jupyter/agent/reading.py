"""The tools that only read. Their docstrings and descriptions are what an agent is told."""

from __future__ import annotations

import csv
import io
import os
from typing import Annotated, Any, Literal, Optional, Union

from pydantic import Field

from .. import asking
from ..asking import Value
from .budget import fit_rows, shorten

NAME_CHARACTERS = 120

# Pydantic evaluates these, so they keep the forms that every Python knows.
Report = Annotated[
    Union[str, list[str]],
    Field(description="A report's file. A folder or a list of files is the ranks of one job."),
]
Rows = Annotated[int, Field(ge=1, description="At most this many rows; fewer if they do not fit.")]
Start = Annotated[Optional[int], Field(description="Start of a window, from the report's start.")]
End = Annotated[Optional[int], Field(description="End of that window.")]
Kind = Optional[Literal["kernel", "graph", "memory", "nvtx", "cuda_api", "line"]]


class Reader:
    def __init__(self, nsys: str | None, ncu: str | None) -> None:
        self._tools = {"nsys": nsys, "ncu": ncu}

    def list_reports(self, search: str | None = None, limit: Rows = 10) -> str:
        """List the user's profiler reports, the newest first. `search` looks in their names,
        notebooks and code. The other tools also take report files that are not listed."""

        def write(rows: int) -> str:
            page = asking.list_reports(rows, search)
            lines = [_describe(each) for each in page["reports"]] or ["There are no such reports."]
            older = ["Older reports are left out: narrow them with `search`."]
            return "\n".join(lines + (older if page["next"] else []))

        return fit_rows(write, limit)

    def summary(
        self, report: Report, start_ns: Start = None, end_ns: End = None, limit: Rows = 5
    ) -> str:
        """Say where the time went in a Nsight Systems or Nsight Compute report: its time, GPU use,
        findings with their fixes, the top of each table, and the tables' names. Start here."""
        about = {"id": _paths(report), "start_ns": start_ns, "end_ns": end_ns}
        tables = ", ".join(asking.ask("summary", **self._tools, **about)["tables"]) or "none"

        def write(rows: int) -> str:
            text = self._text("brief", longer="true", max_rows=rows, **about)
            return f"{text}\nTables with rows: {tables}."

        return fit_rows(write, limit)

    def table(
        self,
        report: Report,
        name: Annotated[str, Field(description="As the summary names it: python_lines, steps…")],
        search: Annotated[str | None, Field(description="Only rows with this text.")] = None,
        start_ns: Start = None,
        end_ns: End = None,
        limit: Rows = 20,
    ) -> str:
        """Give one table of a report as CSV, the costliest row first. Times are in nanoseconds,
        and long names are cut."""
        about = {"id": _paths(report), "start_ns": start_ns, "end_ns": end_ns, "q": search}

        def write(rows: int) -> str:
            return _to_csv(asking.ask("table", name=name, max_rows=rows, **self._tools, **about))

        return fit_rows(write, limit)

    def source(
        self,
        report: Annotated[str, Field(description="A report's file.")],
        launch: Annotated[int | None, Field(description="An id from the table launches.")] = None,
        start_ns: Start = None,
        end_ns: End = None,
        limit: Rows = 60,
    ) -> str:
        """Show the costliest lines of code among their neighbours: the user's own Python in a
        Nsight Systems report, or in a Nsight Compute report one launch's CUDA or SASS with its
        stalls, by default the longest launch's."""
        about = {"id": _paths(report), "start_ns": start_ns, "end_ns": end_ns, "launch": launch}
        return fit_rows(lambda rows: self._text("source", max_rows=rows, **about), limit)

    def compare(self, base: Report, new: Report, kind: Kind = None, limit: Rows = 10) -> str:
        """Say whether `new` is faster or slower than `base`, and list the largest changes. The
        verdict allows for noise: "unclear" means that no change has been shown."""
        about = {"base": _paths(base), "new": _paths(new), "kind": kind}
        return fit_rows(lambda rows: self._text("compare", limit=rows, **about), limit)

    def _text(self, operation: str, **parameters: Value) -> str:
        return asking.ask_text(operation, format="text", **self._tools, **parameters)


def _paths(report: str | list[str]) -> Any:
    paths = [report] if isinstance(report, str) else report
    return [os.path.expanduser(each) for each in paths]  # noqa: PTH111


def _describe(report: dict[str, Any]) -> str:
    facts = [
        f"{report['file']} ({report['tool']}, {report['recorded'] or report['created']})",
        report["notebook"] and f"notebook: {shorten(report['notebook'], NAME_CHARACTERS)}",
        report["source"] and f"code: {shorten(report['source'], NAME_CHARACTERS)}",
        report["state"] == "working" and "still being captured or written",
        report["error"] and f"failed: {shorten(report['error']['message'], NAME_CHARACTERS)}",
    ]
    return "\n  ".join(filter(None, facts))


def _to_csv(reply: dict[str, Any]) -> str:
    rows = reply["rows"]
    if not rows:
        return "There are no such rows."
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([rows[0], *(map(_cell, row.values()) for row in rows)])
    if left_out := reply.get("left_out", {}).get("rows"):
        text.write(f"Rows left out: {left_out:,}. Narrow them with `search` or a window.\n")
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.4g}"
    return shorten(value, NAME_CHARACTERS) if isinstance(value, str) else value
