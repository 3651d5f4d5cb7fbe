"""%nsys, %ncu and %cellsight.

A cell magic cannot await, and puts its own frames into tracebacks. So an input transformer turns
the magic's line into a call that starts the capture, IPython runs the rest as the ordinary cell
that it is, and the capture stops when IPython says that the cell has ended.
"""

from __future__ import annotations

import re
import threading
from functools import partial
from typing import TYPE_CHECKING, Any

from . import capture
from .client import CellsightError, forget_inherited, is_served
from .hooks import CellWatch, count_gpu_work
from .runs import BEGIN, Repeater, Runs, may_repeat

if TYPE_CHECKING:
    from .own import OwnKernel

TOOLS = {
    "nsys": ("Nsight Systems", "--trace=cuda,nvtx", "--stats=true"),
    "ncu": ("Nsight Compute", "--set full -k regex:gemm -c 10", "-k regex:gemm --page raw"),
}

HELP = """Profile cells with {title} (Cellsight).

%{magic} enable [flags]   Run the kernel under the tool.
%{magic} disable          Run it plainly.
%{magic} start [flags]    Start a capture, which may span cells.
%{magic} stop             End the capture and show its summary.
%%{magic} [flags]         Profile this cell and show its summary.

The flags are the tool's own, such as `{enable_flags}` when enabling
and `{capture_flags}` on a capture. `-o NAME` names a capture's report,
and `--repeat N` runs the cell N times in one capture, to learn how much its time varies.
Without flags, enable uses those of the settings.

Under a Jupyter server that has Cellsight, enable and disable apply from the next restart.
Anywhere else they replace the kernel at once, and need `--force` if that would lose variables.
"""


def load_ipython_extension(shell: Any) -> None:
    """Register the magics, but none whose name another package has taken."""
    if not hasattr(shell, "cellsight"):
        forget_inherited()
        shell.cellsight = Magics(shell)
    shell.cellsight.register()


class Magics:
    """The magics of one shell."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell_magics: dict[str, Any] = {}
        self._running = threading.local()  # Each subshell has a cell of its own.
        shell.input_transformers_cleanup.append(self._transform)
        shell.events.register("pre_run_cell", self._note_cell)
        self._repeater = Repeater()
        count_gpu_work(shell)
        self._own = None if is_served() else _own_kernel(shell)

    def register(self) -> None:
        manager = self._shell.magics_manager
        for name in (*TOOLS, "cellsight"):
            for kind, method in (("line", self._line_magic), ("cell", self._cell_magic)):
                if name in manager.magics[kind] or name in getattr(manager, "lazy_magics", ()):
                    continue
                manager.register_function(_documented(method, name), kind, name)
                if kind == "cell":
                    self._cell_magics[name] = manager.magics[kind][name]
                    # What IPython looks for when the cell magic is not on a cell's first line.
                    if self._own is not None:
                        late = _documented(self._late_cell_magic, name)
                        manager.register_function(late, "line", f"%{name}")

    def tool(self) -> str | None:
        """The tool that this kernel runs under."""
        return capture.running_tool()

    def begin(self, name: str, line: str) -> None:
        """Profile the rest of the running cell. The first line of a transformed cell calls this."""
        self._use_repeater(wanted=False)
        self._profile_rest(*_split_tool(name, self._shell.var_expand(line, depth=1)))

    def _late_cell_magic(self, name: str, line: str) -> None:
        if "--repeat" in line:
            raise CellsightError(
                "Only a whole cell can be repeated.", f"Begin a new cell with %%{name}."
            )
        self._profile_rest(*_split_tool(name, line))

    def _stands_aside(self, tool: str) -> bool:
        return self._own is not None and self._own.stands_aside(tool)

    def _start_for_cell(self, tool: str, args: str, **about: str) -> dict[str, Any]:
        if self._stands_aside(tool):
            return {"report_id": None}
        return capture.start(tool, args, {**self._about(), **about, "is_cell_magic": True})

    def _profile_rest(self, tool: str, args: str) -> None:
        kernel = self._start_for_cell(tool, args)
        self._running.runs = runs = Runs(kernel.get("repeat", 1))
        if kernel["report_id"] is not None:
            CellWatch(self._shell, partial(capture.stop, tool, kernel["report_id"], runs))

    def again(self) -> bool:
        """Whether the running cell has more than one run left. Its loop calls this."""
        runs: Runs = self._running.runs
        return runs.again()

    def _note_cell(self, info: Any) -> None:
        self._running.cell = {"source": info.raw_cell, "cell_id": getattr(info, "cell_id", None)}

    def _about(self) -> dict[str, Any]:
        header = getattr(self._shell, "parent_header", {}).get("header", {})
        about = {**getattr(self._running, "cell", {}), "shell": header.get("subshell_id")}
        return {key: value for key, value in about.items() if value}

    def _transform(self, lines: list[str]) -> list[str]:
        match = re.fullmatch(r"%%(\w+)(\s.*)?", lines[0].rstrip()) if lines else None
        if match is None or not self._owns(match[1]):
            return lines
        self._use_repeater(wanted=may_repeat(match[2] or ""))
        body = "".join(lines[1:])
        code = self._shell.input_transformer_manager.transform_cell(body) if body.strip() else ""
        # IPython drops leading blank lines, which would shift the line numbers.
        blank = ["\n"] * body.count("\n", 0, len(body) - len(body.lstrip()))
        first = f"{BEGIN}({match[1]!r}, {(match[2] or '').strip()!r})\n"
        return [first, *blank, *code.splitlines(keepends=True)]

    def _use_repeater(self, *, wanted: bool) -> None:
        """Only where it is needed: with any transformer, IPython walks every cell's tree."""
        others = [each for each in self._shell.ast_transformers if each is not self._repeater]
        self._shell.ast_transformers[:] = [*others, self._repeater] if wanted else others

    def _owns(self, name: str) -> bool:
        ours = self._cell_magics.get(name)
        return ours is not None and self._shell.magics_manager.magics["cell"].get(name) is ours

    def _line_magic(self, name: str, line: str) -> None:
        tool, rest = _split_tool(name, line)
        verb, args = _split_word(rest)
        args, force = _take_force(args) if verb in ("enable", "disable") else (args, False)
        bare = not args or args.startswith("#")
        if verb == "enable" and self._own is not None:
            self._own.enable(tool, "" if bare else args, force=force)
        elif verb == "enable":
            capture.enable(tool, "" if bare else args)
        elif verb == "disable" and bare and self._own is not None:
            self._own.disable(tool, force=force)
        elif verb == "disable" and bare:
            capture.disable(tool)
        elif verb == "start":
            if not self._stands_aside(tool):
                capture.start(tool, args, self._about())
                print(f"Collecting until `%{tool} stop`.")
        elif verb == "stop" and bare:
            if not self._stands_aside(tool):
                capture.stop(tool)
        else:
            raise CellsightError(
                f"%{tool} takes `enable [flags]`, `disable`, `start [flags]` or `stop`.",
                f"To profile one cell, begin it with %%{tool}. `%{name}?` says more.",
            )

    def _cell_magic(self, name: str, line: str, cell: str) -> None:
        """Reached only through run_cell_magic, as in a notebook that was exported to a script."""
        tool, args = _split_tool(name, line)
        kernel = self._start_for_cell(tool, args, source=cell)
        runs, failure = Runs(kernel.get("repeat", 1)), None
        try:
            more = True
            while more:
                more = runs.again()
                self._shell.ex(self._shell.transform_cell(cell))
        except BaseException as error:
            failure = error
            raise
        finally:
            if kernel["report_id"] is not None:
                capture.stop(tool, kernel["report_id"], runs, failure)


def _own_kernel(shell: Any) -> OwnKernel:
    """Imported late: every kernel of a Jupyter server would otherwise start more slowly."""
    from .own import OwnKernel

    return OwnKernel(shell)


def _documented(method: Any, name: str) -> Any:
    def magic(*args: str) -> None:
        method(name, *args)

    title, enable_flags, capture_flags = TOOLS.get(name) or ("nsys or ncu", *TOOLS["nsys"][1:])
    magic.__doc__ = HELP.format(
        title=title,
        magic=name if name in TOOLS else f"{name} nsys|ncu",
        enable_flags=enable_flags,
        capture_flags=capture_flags,
    )
    return magic


def _split_word(text: str) -> tuple[str, str]:
    first, rest, *_ = [*text.strip().split(maxsplit=1), "", ""]
    return first, rest


def _take_force(args: str) -> tuple[str, bool]:
    """The flags without our own `--force`, and whether it was there, other than in a comment."""
    flags, *comment = re.split(r"((?<!\S)#)", args, maxsplit=1)
    flags, count = re.subn(r"(?<!\S)--force(?!\S)", "", flags)
    return "".join([flags, *comment]).strip(), count > 0


def _split_tool(name: str, line: str) -> tuple[str, str]:
    """The tool that a magic's line is for, and the rest of the line."""
    tool, rest = (name, line) if name in TOOLS else _split_word(line)
    if tool not in TOOLS:
        raise CellsightError(
            "Name the tool first.", "For example: `%cellsight nsys enable`, or `%%cellsight ncu`."
        )
    return tool, rest
