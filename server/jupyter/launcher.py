"""`cellsight-python MODULE ARGUMENTS...`, which the C program starts for its Python subcommands."""

import sys
from importlib import import_module


def main() -> int:
    if len(sys.argv) == 1 or sys.argv[1].startswith("-"):
        sys.exit("Only `cellsight` runs this. See `cellsight --help`.")
    status: int = import_module(f"cellsight.{sys.argv[1]}").main(sys.argv[2:])
    return status
