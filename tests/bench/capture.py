"""What Cellsight adds to a capture, to a kernel's start, and to an idle machine.

Usage: ./dev bench capture
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid

from support.bench import running_server, show, timed

CAPTURES = 9
LONG_CAPTURES = 5
STARTS = 25
IDLE_S = 20
REPORTS_CLOSED_S = 60
SAMPLING = ["--python-sampling=true"]
SERVE_CELLS = (
    "import ipykernel, sys\nprint('ready')\nfor line in sys.stdin: exec(eval(line)); print('ran')"
)
LONG_CELL = """
import time
end = time.monotonic() + 10
while time.monotonic() < end:
    sum(i * i for i in range(1000))
"""


@contextlib.contextmanager
def bare_nsys(trace):
    """A Python process under nsys alone, with the flags that we use. Gives a function that runs a
    capture around some code there, and returns the seconds that `start` and `stop` each took."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "TMPDIR": folder}

        def nsys(*words):
            command = ["nsys", *words, "--session=bench"]
            return timed(
                lambda: subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
            )[0]

        def capture(code):
            start = nsys("start", "--sample=process-tree", f"--output={folder}/{uuid.uuid4()}")
            launcher.stdin.write(f"{code!r}\n")
            launcher.stdin.flush()
            next(line for line in launcher.stdout if "ran" in line)
            return start, nsys("stop")

        launch = ["nsys", "launch", "--session-new=bench", f"--trace={trace}", *SAMPLING]
        launch += [sys.executable, "-uc", SERVE_CELLS]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(launch, env=env, **pipes) as launcher:
            next(line for line in launcher.stdout if "ready" in line)
            try:
                yield capture
            finally:
                nsys("shutdown")
                launcher.stdout.read()  # Until the last of nsys's processes is done with TMPDIR.


def profile(server, kernel, code):
    """The seconds until the kernel is free, and the report's id."""
    route = f"cellsight/v1/kernels/{kernel.id}/profile"
    took, reply = timed(lambda: server.jupyter("POST", route, json={"code": code, "wait": False}))
    return took, reply.json()["report"]["id"]


def measure_profile(server, kernel, trace):
    kernel.enable(args=f"--trace={trace}")
    times = []
    for _ in range(CAPTURES):
        took, report_id = profile(server, kernel, "")
        times.append(took)
        server.get(f"reports/{report_id}/summary")
    with bare_nsys(trace) as capture:
        bare = statistics.median(sum(capture("")) for _ in range(CAPTURES))
    ours = statistics.median(times)
    label = f"-t {trace}: kernel free ({ours:.3f} s) / start + stop ({bare:.3f} s)"
    return show(label, ours / bare, at_most=0.25)


def measure_summary(server, kernel):
    """From the end of a 10 s cell: our summary against nsys's report, in the same capture."""
    ratios = []
    for number in range(LONG_CAPTURES):
        kernel.post("start", source=f"# {number}")
        kernel.run(LONG_CELL)
        written, reply = timed(lambda: kernel.post("stop"))
        read, _ = timed(lambda reply=reply: server.get(f"reports/{reply['report']['id']}/brief"))
        ratios.append(((written + read) / written, written + read, written))
    ratio, ours, bare = statistics.median_low(ratios)
    return show(
        f"10 s cell: summary ({ours:.2f} s) / report written ({bare:.2f} s)", ratio, at_most=1.3
    )


def measure_start(server):
    def start(on):
        kernel = on.start_kernel()
        kernel.run("")
        return kernel

    with running_server("--ServerApp.jpserver_extensions=cellsight=False") as plain:
        assert plain.jupyter("GET", "cellsight/v1/status").status_code == 404
        times = {server: [], plain: []}
        for number in range(STARTS):
            for on in (server, plain)[:: 1 if number % 2 else -1]:
                took, kernel = timed(lambda on=on: start(on))
                times[on].append(took)
                kernel.shutdown()
        ours, bare = (statistics.median(each) for each in times.values())
    label = f"kernel start to first reply ({ours:.3f} s) / plain Jupyter ({bare:.3f} s)"
    return show(label, ours / bare, at_most=1.05)


def measure_idle(server):
    """With a kernel under nsys, captures behind it, and a WebSocket client."""
    daemon = server.daemon()

    def wakeups():
        tasks = (type(daemon)(thread.id) for thread in daemon.threads())
        return sum(sum(task.num_ctx_switches()) for task in tasks)

    with server.events():
        time.sleep(2)
        before = wakeups()
        time.sleep(IDLE_S)
        woken = wakeups() - before
        with_reports = daemon.memory_info().rss
        time.sleep(REPORTS_CLOSED_S)
    return [
        show("idle daemon, resident MB", with_reports / 1e6, at_most=20),
        show("a minute later, its reports closed", daemon.memory_info().rss / 1e6, at_most=20),
        show(f"idle daemon, wake-ups in {IDLE_S} s", woken, at_most=1),
    ]


def main():
    with running_server() as server:
        met = [measure_start(server)]
        kernel = server.start_kernel()
        met += [measure_profile(server, kernel, each) for each in ("nvtx", "cuda,nvtx,osrt")]
        met += [measure_summary(server, kernel), *measure_idle(server)]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
