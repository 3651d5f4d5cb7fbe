"""Prints the inherited settings for `cellsight run`, which has no server to read them."""

from __future__ import annotations

import json

from .inherited import read_inherited


def main(arguments: list[str]) -> int:
    print(json.dumps(read_inherited(None)))
    return 0
