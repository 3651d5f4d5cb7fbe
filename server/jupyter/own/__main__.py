"""`python -m cellsight.own`: the command of the kernelspec that `cellsight kernel install` adds.
VS Code takes only a command of that form for a Python kernel."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from ..kernel.client import forget_inherited, has_daemon
from ..kernel.command import LOAD_MAGICS
from ..kernel.order import Order


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m cellsight.own", allow_abbrev=False)
    parser.add_argument("--tool", choices=("nsys", "ncu"), required=True)
    parser.add_argument("--flags", type=json.loads, help="a list in JSON")
    parser.add_argument("-f", "--f", dest="file", required=True, help="the connection file")
    options, more = parser.parse_known_args()
    plain = [sys.executable, "-m", "ipykernel_launcher", LOAD_MAGICS, "-f", options.file, *more]
    forget_inherited()
    if has_daemon():  # Our own server, or `cellsight run`, has put this process under the tool.
        os.execv(plain[0], plain)
    order = Order(options.tool, options.flags, Path.cwd())
    order.write(plain, str(Path(options.file).absolute()), hooks=True)
    order.become_supervisor()


if __name__ == "__main__":
    main()
