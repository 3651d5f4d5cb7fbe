#!/usr/bin/env python3
"""Tests Cellsight on this machine's GPU, with no network: `python3 run.py OUTPUT [PYTEST ARGS]`.

Run it with the Python that has PyTorch and the other frameworks. It installs nothing outside a
temporary folder. OUTPUT gets log.txt and recorded.tar.gz, which is cut into numbered parts if it
is large. Reports hold environment variables, so treat it as private.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import os
import shlex
import shutil
import signal
import site
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

# `./dev gpu-check` puts this file beside wheels/, lib/ and project/.
HERE = Path(__file__).resolve().parent
# With the time to stop and to pack, this stays within ten minutes.
TESTING_S = 510
STOPPING_S = 40
ONE_TEST_S = 100
PART_BYTES = 15_000_000
# The machine's own plugins stay out.
PLUGINS = ("xdist.plugin", "pytest_timeout")


class Check:
    def __init__(self, work: Path, log: TextIO) -> None:
        self.work = work
        self.log = log
        self.began = time.monotonic()
        self.python = work / "venv/bin/python"
        self.env = {
            **os.environ,
            "PATH": f"{self.python.parent}:{os.environ.get('PATH', os.defpath)}",
            "PYTHONUNBUFFERED": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "COLUMNS": "200",
        }

    def say(self, text: str) -> None:
        print(text, file=self.log, flush=True)
        print(text, flush=True)

    def run(self, *argv: str | Path, until_s: float = TESTING_S) -> int:
        """Logs a command's output. At `until_s` it is interrupted, so that it can still sum up."""
        self.say(f"\n[{time.monotonic() - self.began:.0f} s] {shlex.join(map(str, argv))}")
        try:
            process = subprocess.Popen(
                argv,
                env=self.env,
                cwd=self.work,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            self.say(str(error))
            return 1
        reader = threading.Thread(target=self._copy_lines, args=(process.stdout,), daemon=True)
        reader.start()
        try:
            process.wait(self.began + until_s - time.monotonic())
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            self.say("Stopping: the time is up, or the check was interrupted.")
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOPPING_S)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        reader.join(5)
        return process.wait()

    def _copy_lines(self, stream: TextIO) -> None:
        for line in stream:
            self.say(line.rstrip())

    def install(self) -> bool:
        """A new environment, which sees this Python's packages after its own."""
        venv.create(self.work / "venv", symlinks=True)
        (pip,) = HERE.glob("wheels/pip-*.whl")
        wheels = self.work / "wheels.txt"
        wheels.write_text("\n".join(wheel.as_uri() for wheel in HERE.glob("wheels/*.whl")))
        offline = ("--isolated", "--no-index", "--no-deps", "--no-cache-dir", "--ignore-installed")
        if self.run(
            self.python, pip / "pip", "install", "-q", "--no-compile", *offline, "-r", wheels
        ):
            self.say(
                "The wheels do not fit this Python. `./dev gpu-check VERSION` builds for another."
            )
            return False
        # --system-site-packages would miss them where this Python is itself a virtual environment.
        (packages,) = self.work.glob("venv/lib/python*/site-packages")
        lines = (f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages())
        (packages / "machine.pth").write_text("".join(lines))
        # CuPy and Numba look for CUDA's libraries in the environment itself, not on sys.path.
        for folder in (Path(each, "nvidia") for each in site.getsitepackages()):
            if folder.is_dir() and not (packages / folder.name).exists():
                (packages / folder.name).symlink_to(folder)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        shutil.copytree(HERE / "project", self.work / "project")
        return True

    def lend_libraries(self) -> None:
        """Only those that the machine lacks, since every program here will see them."""
        lacking = {file.name for file in HERE.glob("lib/*.so*") if not can_load(file.name)}
        if "libdw.so.1" in lacking:
            lacking.add("libelf.so.1")  # It works only with its own version.
        folder = self.work / "lib"
        folder.mkdir()
        for name in lacking:
            shutil.copy(HERE / "lib" / name, folder)
        paths = (str(folder), self.env.get("LD_LIBRARY_PATH"))
        self.env["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        self.say(f"\nLibraries lent to nsys's importer: {', '.join(sorted(lacking)) or 'none'}")

    def test(self, until_s: float, pytest_args: Sequence[str]) -> int:
        self.say(f"{(HERE / 'VERSION').read_text().strip()}, on Python {sys.version}")
        self.run("uname", "-srm")
        self.run("nvidia-smi")
        if not self.install():
            return 1
        cellsight = self.python.with_name("cellsight")
        self.run(cellsight, "doctor")
        self.lend_libraries()
        return self.run(
            *(self.python, "-m", "pytest", "project/tests/gpu", "-v", "--tb=short"),
            *(f"-p{plugin}" for plugin in PLUGINS),
            *(
                "-rfE",
                "-o",
                "console_output_style=classic",
                "--durations=10",
                f"--timeout={ONE_TEST_S}",
            ),
            *("--basetemp=recorded", *pytest_args),
            until_s=until_s,
        )

    def pack(self, output: Path) -> None:
        archive = self.work / "recorded.tar.gz"
        (self.work / "recorded").mkdir(exist_ok=True)
        with tarfile.open(archive, "w:gz", compresslevel=3) as tar:
            tar.add(self.work / "recorded", "recorded", filter=unless_cached)
        parts = -(-archive.stat().st_size // PART_BYTES)
        with archive.open("rb") as whole:
            for number in range(parts):
                part = output / (archive.name + (f".{number:02}" if parts > 1 else ""))
                part.touch(0o600)
                part.write_bytes(whole.read(PART_BYTES))
        self.say(
            f"\n[{time.monotonic() - self.began:.0f} s] The log and recordings are in {output}"
        )


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def unless_cached(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if entry.issym() or entry.name.endswith("/cache") else entry


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("output", type=Path, help="a folder for the log and the recordings")
    parser.add_argument("--seconds", type=float, default=TESTING_S, help="when to stop testing")
    options, pytest_args = parser.parse_known_args()
    if not (HERE / "wheels").is_dir():
        parser.error("run the copy in the folder that `./dev gpu-check` builds")
    output = options.output.resolve()
    try:
        output.mkdir(parents=True, exist_ok=True)
        log = (output / "log.txt").open("x", encoding="utf-8")
    except OSError as error:
        parser.error(f"{error}. Name a new folder that you may write to.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with log, tempfile.TemporaryDirectory(prefix="gpu-check-") as work:
        check = Check(Path(work), log)
        try:
            return check.test(options.seconds, pytest_args)
        finally:
            # The recordings go with the temporary folder, so nothing may cut this short.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            check.pack(output)


if __name__ == "__main__":
    sys.exit(main())
