"""`cellsight mcp`: the Model Context Protocol over standard input and output, for coding agents."""

from __future__ import annotations

import argparse
import shlex
import sys
from importlib.metadata import PackageNotFoundError, version

EXIT_TROUBLE = 2
SDK_MAJOR = "2"
SDK_PYTHON = (3, 10)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "cellsight mcp",
        description="Lets a coding agent read and compare your reports. The agent starts this.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--allow-run",
        action="store_true",
        help="also let it profile commands and cells, and so run any code as you",
    )
    parser.add_argument("--nsys", metavar="PATH", help="where Nsight Systems is installed")
    parser.add_argument("--ncu", metavar="PATH", help="where Nsight Compute is installed")
    options = parser.parse_args(arguments)
    if lack := _lack():
        print(f"cellsight: {lack}", file=sys.stderr)
        return EXIT_TROUBLE

    from .server import serve

    serve(allow_run=options.allow_run, nsys=options.nsys, ncu=options.ncu)
    return 0


def _lack() -> str | None:
    if sys.version_info[:2] < SDK_PYTHON:
        return "The MCP SDK needs Python 3.10 or later.\nInstall cellsight[mcp] into such a Python."
    try:
        found = version("mcp")
    except PackageNotFoundError:
        found = "none"
    if found.partition(".")[0] == SDK_MAJOR:
        return None
    command = shlex.join([sys.executable, "-m", "pip", "install", f"mcp=={SDK_MAJOR}.*"])
    return (
        f"`cellsight mcp` needs version {SDK_MAJOR} of the MCP SDK, and this Python has {found}.\n"
        f"It is the optional extra cellsight[mcp]. To add it, run: {command}"
    )
