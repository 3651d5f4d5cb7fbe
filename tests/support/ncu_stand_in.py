"""An ncu that can launch without a GPU. Every other command goes to the real one.

As a program, `ncu_stand_in.py REAL_NCU REPORT ARGS...`, it launches as ncu does: it stays the
program's parent, and an interrupt ends both. As a module in the launched kernel it is the GPU:
`launch()` adds REPORT's next launch to the growing report, if the NVTX filter lets it through.

It cannot write NVTX ranges into a report. It notes them beside it, and turns an import's NVTX
filter into the launch numbers that match.
"""

import json
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

SETUP = "STAND_IN_SETUP"
_open_ranges = {}

# A cell that gives its kernel `gpu`, which is this file.
PLUG_IN = f"""
import runpy, types
gpu = types.SimpleNamespace(**runpy.run_path({__file__!r}))
gpu.plug_in()
"""


def install(folder, real_ncu, report):
    """Write an `ncu` into `folder`, for the setting ncu.installationPath."""
    command = shlex.join(map(str, [sys.executable, "-IS", __file__, real_ncu, report]))
    program = folder / "ncu"
    program.write_text(f'#!/bin/sh\n{command} "$@"\n')
    program.chmod(0o755)
    return program


def plug_in():
    """In the kernel: watch the real nvtx package for start/end ranges."""
    import nvtx

    real_start, real_end = nvtx.start_range, nvtx.end_range

    def start_range(message, domain):
        handle = [real_start(message=message, domain=domain)]
        _open_ranges[id(handle)] = f"{domain}@{message}"
        return handle

    def end_range(handle):
        del _open_ranges[id(handle)]
        real_end(handle[0])

    nvtx.start_range, nvtx.end_range = start_range, end_range


def launch(delay_s=0):
    """In the kernel: launch a GPU kernel, whose result reaches the report after `delay_s`."""
    setup = json.loads(os.environ[SETUP])
    if "--nvtx" not in setup or setup["--nvtx-include"] not in _open_ranges.values():
        return
    growing = Path(setup["--export"])
    launches = [*_launches(growing), list(_open_ranges.values())]
    _notes(growing).write_text(json.dumps(launches))
    cut = ["--import", setup["report"], f"--launch-count={len(launches)}"]
    command = [setup["ncu"], *cut, "-f", "-o", growing]
    say(f'==PROF== Profiling "kernel" - {len(launches) - 1}: 0%....50%....100% - 8 passes')
    write = threading.Timer(delay_s, subprocess.run, [command], {"capture_output": True})
    write.start()
    if not delay_s:
        write.join()


def say(text):
    """In the kernel: have ncu print a message."""
    with Path(f"/proc/{os.getppid()}/fd/1").open("a") as log:
        print(text, file=log)


def _notes(growing):
    return growing.with_suffix(".ranges")


def _launches(growing):
    return json.loads(_notes(growing).read_text()) if _notes(growing).exists() else []


def _translate_import(args):
    flags = dict(arg.partition("=")[::2] for arg in args)
    wanted = flags.get("--nvtx-include")
    launches = _launches(Path(flags["--import"])) if flags.get("--import") else []
    numbers = [number for number, ranges in enumerate(launches) if wanted in ranges]
    if not numbers:
        return args
    kept = [arg for arg in args if not arg.startswith("--nvtx-include")]
    return [*kept, f"--launch-skip={numbers[0]}", f"--launch-count={len(numbers)}"]


def main(ncu, report, *args):
    flags = [*args[: next((i for i, arg in enumerate(args) if arg[0] != "-"), len(args))]]
    program = args[len(flags) :]
    if not program or not os.access(program[0], os.X_OK) or "--import" in flags:
        os.execv(ncu, [ncu, *_translate_import(args)])
    verdict = subprocess.run([ncu, *flags, "/nonexistent"], capture_output=True, text=True)
    if "/nonexistent" not in verdict.stdout + verdict.stderr:
        sys.exit(verdict.stdout + verdict.stderr)
    setup = {"ncu": ncu, "report": report, **dict(flag.partition("=")[::2] for flag in flags)}
    sys.exit(subprocess.call(program, env={**os.environ, SETUP: json.dumps(setup)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
