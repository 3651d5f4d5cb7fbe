"""An ncu that can launch without a GPU. Every other command goes to the real one.

As a program, `ncu_stand_in.py FOLDER REAL_NCU REPORT ARGS...`, it launches as ncu does: it stays
the program's parent, an interrupt ends both, and a profiling error kills the program. As a module
in the launched kernel it is the GPU: `launch()` tells the program of REPORT's next launch.

What it profiles goes to its report with the NVTX ranges that were open, in pieces of 8 kB that end
anywhere in a block. The real ncu applies the filters, both to that report and to each launch.
"""

import json
import os
import queue
import runpy
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ADDRESS = "STAND_IN_ADDRESS"
PIECE_BYTES = 8192
FILTERS = ("--kernel-", "--launch-", "--filter-mode", "--nvtx-")
_open_ranges = {}

# A cell that gives its kernel `gpu`, which is this file.
PLUG_IN = f"""
import runpy, types
gpu = types.SimpleNamespace(**runpy.run_path({__file__!r}))
gpu.plug_in()
"""

# Two GPUs. Each launch is told to the stand-in, as `launch()` does.
DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
static int used;
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 0; return 0; }
int cuCtxGetCurrent(void **context) { *context = NULL; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return ordinal < 2 ? 0 : 101; }
int cuDevicePrimaryCtxRetain(void **context, int device) { used = device; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuModuleLoadData(void **module, char *ptx) { *module = ptx; return 0; }
int cuModuleGetFunction(void **f, char *ptx, char *name) { return strstr(ptx, name) ? 0 : 500; }
int cuCtxSynchronize(void) { return 0; }
int cuLaunchKernel(void)
{
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, getenv("STAND_IN_ADDRESS"));
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    connect(fd, (struct sockaddr *)&address, sizeof address);
    dprintf(fd, "[\"launch\", {\"device\": %d}]\n", used);
    return read(fd, &address, 1);
}
"""


def install(folder, real_ncu, report):
    """Write an `ncu` into `folder`, for the setting ncu.installationPath."""
    command = shlex.join(map(str, [sys.executable, "-IS", __file__, folder, real_ncu, report]))
    program = folder / "ncu"
    program.write_text(f'#!/bin/sh\n{command} "$@"\n')
    program.chmod(0o755)
    return program


def install_driver(folder):
    """Write a CUDA driver into `folder`, for LD_LIBRARY_PATH."""
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER, text=True, check=True)


def set_fault(folder, words):
    """Have the ncu in `folder` fail on each launch that it profiles, with these words."""
    (folder / "fault").write_text(words)


def profiled(folder):
    """The flags under which the ncu in `folder` has tried to profile each launch."""
    file = folder / "profiled"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def plug_in():
    """In the kernel: watch the real nvtx package for start/end ranges."""
    import nvtx

    real_start, real_end = nvtx.start_range, nvtx.end_range

    def start_range(message, domain=None):
        handle = [real_start(message=message, domain=domain)]
        _open_ranges[id(handle)] = (domain, message)
        return handle

    def end_range(handle):
        del _open_ranges[id(handle)]
        real_end(handle[0])

    nvtx.start_range, nvtx.end_range = start_range, end_range


def launch(delay_s=0, device=0, torn=False):
    """In the kernel: launch a GPU kernel, whose result begins to reach the report after `delay_s`.
    With `torn`, its last piece stays in ncu's buffer until the next launch."""
    _ask("launch", ranges=list(_open_ranges.values()), delay_s=delay_s, device=device, torn=torn)


def say(text):
    """In the kernel: have ncu print a message."""
    _ask("say", text=text)


def stop_profiler():
    """In the kernel: cudaProfilerStop()."""
    _ask("stop_profiler")


def _ask(verb, **arguments):
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(os.environ[ADDRESS])
        channel.sendall(json.dumps([verb, arguments]).encode() + b"\n")
        channel.recv(1)


class Profiler:
    """ncu's side of one program."""

    def __init__(self, folder, ncu, report, flags, scratch):
        blocks = runpy.run_path(str(Path(__file__).with_name("ncu_blocks.py")))
        self.source = blocks["Report"](Path(report).read_bytes())
        self.folder, self.ncu, self.flags, self.scratch = Path(folder), ncu, flags, scratch
        self.values = dict(flag.partition("=")[::2] for flag in flags)
        self.seen = []
        self.count = 0
        self.stopped = False
        self.unwritten = self.source.head
        self.writes = queue.Queue()

    def run(self, program):
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"{self.scratch}/s")
        listener.listen()
        env = {**os.environ, ADDRESS: f"{self.scratch}/s"}
        self.child = subprocess.Popen(program, env=env, close_fds=False)
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()
        status = abs(self.child.wait())
        self.writes.join()
        if status:
            self.say(f"==ERROR== The application returned an error code ({status}).")
        if self.count:
            self.say(f"==PROF== Report: {self.values['--export']}")
        else:
            self.say("==WARNING== No kernels were profiled.")
        return status

    def say(self, text):
        print(text, flush=True)

    def stop_profiler(self):
        self.stopped = "--disable-profiler-start-stop" not in self.values

    def launch(self, ranges=(), delay_s=0, device=0, torn=False):
        devices = self.values.get("--devices", str(device)).split(",")
        if self.stopped or str(device) not in devices or not self._is_in_range(ranges):
            return
        name = self.source.name(len(self.seen))
        self.seen.append(ranges)
        matches = self._matches()
        self.unwritten += self.source.launch(len(self.seen) - 1, ranges if matches else None)
        if not matches:
            return
        with (self.folder / "profiled").open("a") as file:
            print(json.dumps(self.flags), file=file)
        if (self.folder / "fault").exists():
            self.say(f'==PROF== Profiling "{name}" - {self.count}: 0%')
            self.say((self.folder / "fault").read_text())
            self.say(f'==ERROR== Failed to profile "{name}" in process {self.child.pid}')
            self.say("==PROF== Trying to shutdown target application")
            self.child.kill()
            return
        self.say(f'==PROF== Profiling "{name}" - {self.count}: 0%....50%....100% - 8 passes')
        self.count += 1
        end = len(self.unwritten) - (len(self.unwritten) % PIECE_BYTES or PIECE_BYTES) * torn
        self.writes.put((delay_s, self.unwritten[:end]))
        self.unwritten = self.unwritten[end:]

    def _is_in_range(self, ranges):
        wanted = self.values.get("--nvtx-include")
        return not wanted or (
            "--nvtx" in self.values and wanted in map("{0[0]}@{0[1]}".format, ranges)
        )

    def _matches(self):
        """Whether the real ncu, shown the launches so far, takes one more than before."""
        filters = [flag for flag in self.flags if flag.startswith(FILTERS)]
        if all(flag.startswith("--nvtx-include") for flag in filters):
            return True
        launches = (self.source.launch(*each) for each in enumerate(self.seen))
        so_far = Path(self.scratch, "so-far.ncu-rep")
        so_far.write_bytes(self.source.head + b"".join(launches))
        command = [self.ncu, "--import", so_far, *filters, "-f", "-o", f"{self.scratch}/taken"]
        said = subprocess.run(command, capture_output=True, text=True).stdout
        return said.count("Exported launch") > self.count

    def _serve(self, listener):
        while True:
            with listener.accept()[0] as channel, channel.makefile() as lines:
                verb, arguments = json.loads(lines.readline())
                getattr(self, verb)(**arguments)

    def _write(self):
        while True:
            delay_s, data = self.writes.get()
            time.sleep(delay_s)
            with Path(self.values["--export"].replace("%%", "%")).open("ab", 0) as file:
                for start in range(0, len(data), PIECE_BYTES):
                    file.write(data[start : start + PIECE_BYTES])
                    time.sleep(0.001)
            self.writes.task_done()


def main(folder, ncu, report, *args):
    flags = [*args[: next((i for i, arg in enumerate(args) if arg[0] != "-"), len(args))]]
    program = args[len(flags) :]
    if not program or not os.access(program[0], os.X_OK) or "--import" in flags:
        os.execv(ncu, [ncu, *args])
    verdict = subprocess.run([ncu, *flags, "/nonexistent"], capture_output=True, text=True)
    if "/nonexistent" not in verdict.stdout + verdict.stderr:
        sys.exit(verdict.stdout + verdict.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(Profiler(folder, ncu, report, flags, scratch).run(program))


if __name__ == "__main__":
    main(*sys.argv[1:])
