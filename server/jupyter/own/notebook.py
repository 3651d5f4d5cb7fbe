"""`cellsight run NOTEBOOK.ipynb`: nbclient runs its cells in a supervised kernel, in one capture.
The C program has checked the command line."""

from __future__ import annotations

import argparse
import asyncio
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, NoSuchKernel
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from ..executable import find_executable
from ..kernel.client import CellsightError, request
from ..kernel.order import Order
from ..kernel_env import kernel_environment, without_kernel_variables

EXIT_FAILED = 1
EXIT_TROUBLE = 2
EXIT_BY_SIGNAL = 128
START_S = 180  # The supervisor gives up sooner, and says why.
TOOL_STARTS_MAX = 3
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class SupervisedKernelManager(AsyncKernelManager):
    """Starts a supervisor in place of the kernelspec's command."""

    order: Order
    placing: dict[str, Any]

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        assert self.kernel_spec is not None
        self.order.write(
            super().format_kernel_cmd(extra_arguments),
            str(Path(self.connection_file).resolve()),
            required=True,
            language=self.kernel_spec.language,
            **self.placing,
        )
        self.order.check()
        return self.order.command()


class NotebookRun:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._file = Path(options.notebook).absolute()
        self._notebook = _read(Path(options.notebook))
        self._order = Order(options.tool, options.flags or None, self._file.parent)
        self._manager = _find_kernel(options.kernel, self._notebook)
        self._manager.order = self._order
        folder, self._name = os.path.split(options.output or "")
        self._manager.placing = {
            "report_folder": str(Path(folder).resolve()) if folder else None,
            "work": str(self._file.resolve()),
        }
        self._client = NotebookClient(
            self._notebook,
            self._manager,
            allow_errors=options.allow_errors,
            startup_timeout=START_S,
        )
        self.has_begun = False
        self._signal = 0
        self._signalling: list[asyncio.Future[None]] = []

    async def run(self) -> int:
        """The exit status."""
        try:
            await self._start_kernel()
            report = await self._start_capture()
            self.has_begun = True
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt, number)
            status = await self._run_cells()
            if await self._manager.is_alive():
                try:
                    await self._summarise(report)
                finally:
                    self._save()
            else:
                self._save()
                await asyncio.to_thread(_summarise_file, report["file"])
            return EXIT_BY_SIGNAL + self._signal if self._signal else status
        finally:
            if self._client.kc is not None:
                self._client.kc.stop_channels()
            if self._manager.has_kernel:
                await self._manager.shutdown_kernel()

    async def _ask(self, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
        grants = {"Cellsight-Grants": "KXRW"}
        return await asyncio.to_thread(request, self._order.socket(), grants, method, route, body)

    async def _start_kernel(self) -> None:
        env = without_kernel_variables(os.environ)
        env.update(kernel_environment(env), CELLSIGHT_WHOLE_RUN="1")
        await self._client.async_start_new_kernel(cwd=str(self._file.parent), env=env)
        self._order.hand_over()
        try:
            await self._client.async_start_new_kernel_client()
        except RuntimeError as error:
            raise CellsightError(f"The notebook's kernel did not start: {error}.") from None

    async def _start_capture(self) -> dict[str, Any]:
        body = {"args": [f"--repeat={self._options.repeat}"], "name": self._name or None}
        kernel = await self._ask("POST", f"kernels/{self._order.kernel_id}/start", body)
        report: dict[str, Any] = await self._ask("GET", f"reports/{kernel['report_id']}")
        return report

    def _interrupt(self, number: int) -> None:
        """The first signal interrupts the cell, and a later one kills the kernel."""
        harsh = self._signal != 0
        self._signal = number
        if self._manager.has_kernel:
            manager = self._manager
            sending = manager.signal_kernel(signal.SIGKILL) if harsh else manager.interrupt_kernel()
            self._signalling.append(asyncio.ensure_future(sending))

    async def _run_cells(self) -> int:
        client = self._client
        for cell in self._notebook.cells:
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
        try:
            for _ in range(self._options.repeat):
                client.reset_execution_trackers()
                for index, cell in enumerate(self._notebook.cells):
                    if not self._signal:
                        await client.async_execute_cell(cell, index, client.code_cells_executed + 1)
        except CellExecutionError as error:
            _say("Interrupted." if self._signal else COLOUR.sub("", str(error)))
            return EXIT_FAILED
        except DeadKernelError:
            _say("The notebook's kernel died.")
            return EXIT_FAILED
        finally:
            client.set_widgets_metadata()
        return 0

    def _save(self) -> None:
        if self._options.save:
            nbformat.write(self._notebook, self._options.save)  # type: ignore[no-untyped-call]

    async def _summarise(self, report: dict[str, Any]) -> None:
        stop = f"kernels/{self._order.kernel_id}/stop"
        stopped = await self._ask("POST", stop, {"report_id": report["id"]})
        try:
            brief = await self._ask("GET", f"reports/{report['id']}/brief?longer=true")
            print(brief["text/plain"])
        except CellsightError as error:
            _say(f"The report is written, but was not read. {error}")
        if stopped["tool_output"]:
            print(stopped["tool_output"].rstrip())
        print(f"Report: {stopped['report']['file']}")


def _say(text: str) -> None:
    print(f"cellsight: {text}", file=sys.stderr)


def _summarise_file(file: str) -> None:
    """The daemon has ended with the kernel, having written what report it could."""
    if Path(file).is_file():
        subprocess.run([find_executable(), "report", file], check=False)
        print(f"Report: {file}")


def _read(file: Path) -> Any:
    try:
        text = file.read_text("utf-8-sig")
        notebook = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
        has_code = any(cell.cell_type == "code" and cell.source.strip() for cell in notebook.cells)
    except OSError as error:
        raise CellsightError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        cause = str(error).partition("\n")[0]
        raise CellsightError(f"{file} is not a notebook: {cause}") from None
    if not has_code:
        raise CellsightError(f"{file} has no code to run.")
    return notebook


def _find_kernel(name: str | None, notebook: Any) -> SupervisedKernelManager:
    name = name or notebook.metadata.get("kernelspec", {}).get("name") or NATIVE_KERNEL_NAME
    manager = SupervisedKernelManager(kernel_name=name)
    try:
        spec = manager.kernel_spec
    except NoSuchKernel:
        known = ", ".join(sorted(manager.kernel_spec_manager.find_kernel_specs()))
        raise CellsightError(
            f"No kernel called {name} is installed.",
            f"Choose one with --kernel: {known}." if known else "Run `pip install ipykernel`.",
        ) from None
    assert spec is not None
    provisioner = spec.metadata.get("kernel_provisioner", {}).get("provisioner_name")
    if provisioner not in (None, "local-provisioner", "cellsight"):
        raise CellsightError(
            f"The kernel {name} is started by a provisioner of its own, {provisioner}.",
            "Choose a local one with --kernel, or use `%nsys enable` inside the notebook.",
        )
    return manager


def _check_savable(file: Path) -> None:
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise CellsightError(
            f"The executed notebook cannot be saved as {file}.",
            "Give --save a file in a folder that exists, and that you may write to.",
        )


async def _run(options: argparse.Namespace, starts: int = 1) -> int:
    run = NotebookRun(options)
    try:
        return await run.run()
    except CellsightError as error:
        if error.reason != "tool_died" or run.has_begun or starts == TOOL_STARTS_MAX:
            raise
    _say("nsys crashed before the first cell. Trying again.")
    return await _run(options, starts + 1)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="cellsight run")
    for name in ("--tool", "--output", "--save", "--kernel"):
        parser.add_argument(name)
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--allow-errors", action="store_true")
    split = arguments.index("--")
    options = parser.parse_args(arguments[:split])
    options.notebook, *options.flags = arguments[split + 1 :]

    with suppress(KeyboardInterrupt):
        try:
            if options.save:
                _check_savable(Path(options.save))
            return asyncio.run(_run(options))
        except (CellsightError, OSError) as error:
            _say(str(error))
            return EXIT_TROUBLE
    return EXIT_BY_SIGNAL + signal.SIGINT
