"""The tools that run code, which `--allow-run` turns on."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
from subprocess import DEVNULL, PIPE
from typing import Annotated, Literal

from pydantic import Field

from ..asking import ReportError, list_reports
from ..executable import find_executable
from .budget import REPLY_BYTES, Output, cut, shorten
from .kernels import ANSWER_S, WIND_DOWN_S, Connection, connect, find_kernel

RECENT_REPORTS = 100
PIECE_BYTES = 65536
ERROR_CHARACTERS = 300
LOAD = "if not hasattr(get_ipython(), 'cellsight'):\n    %load_ext cellsight"

Tool = Literal["nsys", "ncu"]
Repeat = Annotated[
    int,
    Field(ge=1, description="Runs in one capture. With 5 or more, small changes can be judged."),
]
Timeout = Annotated[float, Field(gt=0, description="Then it is interrupted, and still reported.")]


async def profile_command(
    command: Annotated[list[str], Field(min_length=1, description="A program and its arguments.")],
    directory: Annotated[str | None, Field(description="Where to run it.")] = None,
    tool: Tool = "nsys",
    flags: Annotated[list[str] | None, Field(description="The profiler's own flags.")] = None,
    repeat: Repeat = 1,
    timeout_s: Timeout = 600,
) -> str:
    """Run a program under the profiler, with no shell and no input. Gives its report's file and
    summary, and the verdict against the last run of the same command."""
    options = [f"--tool={tool}", *([f"--repeat={repeat}"] if repeat > 1 else []), *(flags or [])]
    try:
        process = await asyncio.create_subprocess_exec(
            *(find_executable(), "run", "--json", *options, "--", *command),
            cwd=directory and os.path.expanduser(directory),  # noqa: ASYNC240, PTH111
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
    except (OSError, ValueError) as error:
        raise ReportError(f"Cannot start the command: {error}.", "program_failed") from None
    output = Output()
    printed, timed_out = await _finish(process, output, timeout_s)
    try:
        reply = json.loads(printed)
    except ValueError:
        raise ReportError(f"`cellsight run` gave no result.\n{output}", "program_failed") from None
    if reply.get("report") is None:
        refusal = reply.get("error") or reply
        raise ReportError(refusal["message"], refusal["reason"], f"{refusal['hint']}\n{output}")
    ending = f"The command exited with {reply['exit_status']}." if reply["exit_status"] else ""
    if timed_out:
        ending = f"The command was interrupted after {timeout_s:g} s."
    return _reply(
        reply["report"]["file"], ending, reply["text"] or reply["error"]["message"], output
    )


async def _finish(
    process: asyncio.subprocess.Process, output: Output, timeout_s: float
) -> tuple[bytes, bool]:
    """What it printed as its result, and whether its time ran out."""
    assert process.stdout is not None
    assert process.stderr is not None

    async def drain(stream: asyncio.StreamReader) -> None:
        while piece := await stream.read(PIECE_BYTES):
            output.add(piece)

    draining = asyncio.ensure_future(drain(process.stderr))
    result = asyncio.ensure_future(process.stdout.read())
    try:
        await asyncio.wait([result], timeout=timeout_s)
        timed_out = not result.done()
        if timed_out:
            process.send_signal(signal.SIGINT)
            await asyncio.wait([result], timeout=WIND_DOWN_S)
        # A child that the program left behind can hold the pipe open for ever.
        await asyncio.wait([draining], timeout=1)
        return result.result() if result.done() else b"", timed_out
    finally:
        if not result.done():
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        result.cancel()
        draining.cancel()


async def profile_cell(
    code: Annotated[str, Field(min_length=1, description="Python, without a %%nsys line.")],
    kernel: Annotated[
        str | None,
        Field(description="Its id, notebook or connection file. Leave it out to have them listed."),
    ] = None,
    cell: Annotated[
        str | None,
        Field(description="A label. Give each version of one cell the same, to get a verdict."),
    ] = None,
    tool: Tool = "nsys",
    repeat: Repeat = 1,
    timeout_s: Timeout = 600,
) -> str:
    """Run code in one of the user's running Jupyter kernels, with its variables, under the
    profiler. Gives its report's file and summary, and the verdict against the last capture of the
    same `cell`. The kernel must already run under the profiler."""
    if code.lstrip().startswith(("%%nsys", "%%ncu", "%%cellsight")):
        raise ReportError("Leave out the cell's first line: `tool` names the profiler.")
    async with connect(find_kernel(kernel)) as connection:
        await _require_tool(connection, tool)
        magic = f"%%cellsight {tool}" + (f" --repeat {repeat}" if repeat > 1 else "")
        result = await connection.run(f"{magic}\n{code}", timeout_s, cell, store_history=True)
    if not result.summary:
        raise ReportError(f"The cell gave no report. {result.error}\n{result.output}")
    ending = result.error and f"The cell failed: {shorten(result.error, ERROR_CHARACTERS)}"
    if result.timed_out:
        ending = f"The cell was interrupted after {timeout_s:g} s."
    recent = (await asyncio.to_thread(list_reports, RECENT_REPORTS))["reports"]
    files = (each["file"] for each in recent if result.summary.startswith(f"{each['name']} ("))
    return _reply(next(files, "in the kernel's folder"), ending, result.summary, result.output)


async def _tool_of(connection: Connection) -> str:
    asked = {"tool": "get_ipython().cellsight.tool()", "pid": "__import__('os').getpid()"}
    result = await connection.run(LOAD, ANSWER_S, silent=True, user_expressions=asked)
    answer = result.expressions.get("tool", {})
    if answer.get("status") != "ok":
        raise ReportError(
            f"This kernel cannot load Cellsight: {result.error or answer.get('evalue')}.",
            hint="It must be an IPython kernel of a server that has Cellsight, or have it itself.",
        )
    connection.watch(result.expressions["pid"]["data"]["text/plain"])
    return str(answer["data"]["text/plain"]).strip("'")


async def _require_tool(connection: Connection, tool: str) -> None:
    if await _tool_of(connection) != tool:
        raise ReportError(
            f"This kernel does not run under {tool}, so the cell was not run.",
            "not_enabled",
            f"Ask the user to run `%{tool} enable` in it, which costs its variables.",
        )


def _reply(file: str, ending: str, summary: str, output: Output) -> str:
    head = "\n".join(filter(None, [f"Report: {file}", ending]))
    room = REPLY_BYTES - len(f"{head}\n\n\n\n{output}".encode())
    return cut(f"{head}\n\n{cut(summary.rstrip(), max(room, Output.BYTES))}\n\n{output}".rstrip())
