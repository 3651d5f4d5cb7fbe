"""`cellsight kernel install`: a kernelspec that starts under a tool, with the magics loaded."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager

from ..kernel.client import CellsightError
from ..kernel.magics import TOOLS
from ..kernel.order import Order

EXIT_TROUBLE = 2


def _parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="cellsight kernel",
        usage="%(prog)s install [OPTION...] [-- FLAGS...]",
        description="Add a Jupyter kernel that starts under a tool, with the magics loaded. FLAGS "
        "are those of `%nsys enable`; without any, the kernel follows the settings.",
        allow_abbrev=False,
    )
    parser.add_argument("verb", choices=["install"], help=argparse.SUPPRESS)
    parser.add_argument("--tool", choices=list(TOOLS), default="nsys", help="nsys by default")
    parser.add_argument("--name", help="the kernelspec's name; cellsight-TOOL by default")
    parser.add_argument("--display-name", help="what a list of kernels shows")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for this user, which is the default")
    place.add_argument("--prefix", help="under this folder")
    place.add_argument(
        "--sys-prefix",
        dest="prefix",
        action="store_const",
        const=sys.prefix,
        help="in this Python environment",
    )
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options, flags = parser.parse_known_args(arguments[:split])
    return options, [*flags, *arguments[split + 1 :]]


def _install(options: argparse.Namespace, flags: list[str]) -> str:
    if find_spec("ipykernel") is None:
        raise CellsightError(f"{sys.executable} has no ipykernel.", "Run `pip install ipykernel`.")
    order = Order(options.tool, flags or None, Path.cwd())
    order.write([sys.executable], None)
    order.check()
    choice = [f"--tool={options.tool}", *([f"--flags={json.dumps(flags)}"] if flags else [])]
    spec = {
        "argv": [sys.executable, "-m", "cellsight.own", *choice, "-f", "{connection_file}"],
        "display_name": options.display_name or f"Python 3 ({TOOLS[options.tool][0]})",
        "language": "python",
        "metadata": {"debugger": True, "cellsight": {"tool": options.tool, "args": flags or None}},
    }
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "spec")  # Its mode is copied, and a temporary folder's is private.
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=1))
        name = options.name or f"cellsight-{options.tool}"
        return KernelSpecManager().install_kernel_spec(
            str(folder), name, user=options.prefix is None, prefix=options.prefix
        )


def main(arguments: list[str]) -> int:
    try:
        folder = _install(*_parse(arguments))
    except (CellsightError, OSError, ValueError) as error:
        print(f"cellsight: {error}", file=sys.stderr)
        return EXIT_TROUBLE
    print(f"Installed the kernel {Path(folder).name} in {folder}.")
    return 0
