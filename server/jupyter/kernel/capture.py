"""The verbs of the magics. The daemon decides everything; these call it and show its answer."""

from __future__ import annotations

import shlex
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from . import probe, steps
from .client import CellsightError, call, has_daemon, kernel_route
from .runs import Runs


def running_tool() -> str | None:
    """The tool that this kernel runs under."""
    return call("GET", kernel_route())["tool"] if has_daemon() else None


def enable(tool: str, args: str) -> None:
    """Choose the tool for the next restart."""
    body = {"tool": tool, "restart": False, **({"args": args} if args else {})}
    kernel = call("POST", kernel_route("enable"), body)
    if kernel["next"] is None:
        print(f"This kernel already runs under {command_of(kernel)}.")
    else:
        print(
            f"Restart the kernel to run it under {command_of(kernel['next'])}. "
            "A restart loses its variables."
        )


def disable(tool: str) -> None:
    """Choose no tool for the next restart."""
    kernel = call("GET", kernel_route())
    refuse_other(tool, (kernel["next"] or kernel)["tool"], "disable")
    kernel = call("POST", kernel_route("disable"), {"restart": False})
    if kernel["next"] is None:
        print("Profiling is off.")
    else:
        print("Restart the kernel to turn profiling off. A restart loses its variables.")


def start(tool: str, args: str, about: dict[str, Any]) -> dict[str, Any]:
    """Start collecting, and return the kernel as the API shows it. `about` names the cell. For a
    cell magic whose cell is being captured already, its `report_id` is None."""
    if running_tool() != tool:
        raise CellsightError(
            f"This kernel does not run under {tool}.",
            f"Run `%{tool} enable`, then restart the kernel.",
        )
    try:
        steps.wait_for_gpu()
    except CellsightError as error:  # Of an earlier cell's work. This one may not need the GPU.
        print(error, file=sys.stderr)
    # The daemon starts the capture even if we are interrupted, so a thread stays to hear of it.
    thread = ThreadPoolExecutor(1)
    starting = thread.submit(call, "POST", kernel_route("start"), {"args": args, **about})
    try:
        thread.shutdown(wait=False)
        kernel: dict[str, Any] = starting.result()
    except KeyboardInterrupt:
        starting.add_done_callback(_abandon)
        raise
    if tool == "ncu" and kernel["report_id"] is not None:
        steps.open_range(kernel["report_id"])
    probe.skip()
    return kernel


def stop(
    tool: str,
    report_id: str | None = None,
    runs: Runs | None = None,
    failure: BaseException | None = None,
) -> None:
    """Stop collecting, wait for the report, and show its summary. `failure` is the cell's own."""
    if report_id is None:
        refuse_other(tool, running_tool(), "stop")
    wait_failure: BaseException | None = None
    try:
        steps.end_run()
    except (CellsightError, KeyboardInterrupt) as error:  # The capture must end all the same.
        wait_failure = error
    bounds = runs and [*runs.bounds, time.time_ns()]
    steps.close_range()
    body = {"report_id": report_id, "wait": False, "status": status_of(failure or wait_failure)}
    report = call("POST", kernel_route("stop"), {**body, "run_bounds": bounds})["report"]
    try:
        _show(call("POST", kernel_route("stop"), {"report_id": report["id"]}))
    except KeyboardInterrupt:
        print(f"Not waiting for {report['name']}, which is still being written.")
    if wait_failure is not None:
        raise wait_failure


def status_of(failure: BaseException | None) -> str:
    if failure is None:
        return "ok"
    return "interrupted" if isinstance(failure, KeyboardInterrupt) else "error"


def _abandon(starting: Future[Any]) -> None:
    with suppress(CellsightError):
        if report_id := starting.result()["report_id"]:
            body = {"report_id": report_id, "wait": False, "status": "interrupted"}
            call("POST", kernel_route("stop"), body)


def _show(reply: dict[str, Any]) -> None:
    from IPython.display import display  # Processes that have no IPython import this package too.

    report = reply["report"]
    if reply["tool_output"]:
        print(reply["tool_output"].rstrip())
    try:
        display(call("GET", f"reports/{report['id']}/brief"), raw=True)
    except CellsightError as error:
        print(f"Wrote {report['file']}, but cannot summarise it. {error}")


def refuse_other(tool: str, actual: str | None, verb: str) -> None:
    if actual not in (None, tool):
        raise CellsightError(
            f"This kernel's tool is {actual}, not {tool}.", f"Use `%{actual} {verb}`."
        )


def command_of(launch: dict[str, Any]) -> str:
    return shlex.join([launch["tool"], *launch["args"]])
