"""The runs of a cell magic's body: one, or as many as `--repeat` asks for."""

from __future__ import annotations

import ast
import copy
import time

from . import steps

# What the magic's line is turned into, and what a repeated body is run under.
BEGIN = "get_ipython().cellsight.begin"
AGAIN = "get_ipython().cellsight.again()"


class Runs:
    """Counts the runs of one capture, and notes when each begins."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._begun = 0
        self.bounds = [time.time_ns()]

    def again(self) -> bool:
        """Asked before each run: whether another will follow it."""
        if self._begun > 0:
            steps.end_run()
            self.bounds.append(time.time_ns())
        self._begun += 1
        return self._begun < self._count


class Repeater(ast.NodeTransformer):
    """Puts a loop over a copy of the body between a magic's first line and its body. So every run
    is at the top level, where it may await, and the last one still shows its value."""

    def visit_Module(self, module: ast.Module) -> ast.Module:
        if len(module.body) > 1 and _is_begin(first := module.body[0]):
            test = ast.parse(AGAIN, mode="eval").body
            loop = ast.While(test, copy.deepcopy(module.body[1:]), [])
            module.body.insert(1, ast.copy_location(loop, first))
        return module


def may_repeat(flags: str) -> bool:
    """Variables in the flags are expanded later, and may hold `--repeat` too."""
    return any(sign in flags for sign in ("--repeat", "{", "$"))


def _is_begin(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) == BEGIN
