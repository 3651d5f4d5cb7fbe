"""What Cellsight adds to a capture, to a kernel's start, and to an idle machine.

Usage: ./dev bench capture
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from support.bench import running_server, show, timed

CAPTURES = 9
STARTS = 25
IDLE_S = 20


def bare_nsys_times():
    """Blocking `nsys start` and `nsys stop` around a Python process, with the flags that we use."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "TMPDIR": folder}

        def nsys(*words):
            command = ["nsys", *words, "--session=bench"]
            subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)

        def capture(number):
            nsys("start", "--sample=process-tree", f"--output={folder}/{number}")
            nsys("stop")

        launch = ["nsys", "launch", "--session-new=bench", "--trace=cuda,nvtx,osrt"]
        launch += ["--python-sampling=true", sys.executable, "-uc"]
        launch += ["import ipykernel, time; print('up'); time.sleep(600)"]
        with subprocess.Popen(launch, env=env, stdout=subprocess.PIPE) as launcher:
            next(line for line in launcher.stdout if b"up" in line)
            try:
                return [timed(lambda n=n: capture(n))[0] for n in range(CAPTURES)]
            finally:
                nsys("shutdown")
                launcher.stdout.read()  # Until the last of nsys's processes is done with TMPDIR.


def measure_profile(server, kernel):
    route = f"cellsight/v1/kernels/{kernel.id}/profile"
    times = []
    for _ in range(CAPTURES):
        took, reply = timed(lambda: server.jupyter("POST", route, json={"code": "", "wait": False}))
        times.append(took)
        server.get(f"reports/{reply.json()['report']['id']}/summary")
    ours, bare = statistics.median(times), statistics.median(bare_nsys_times())
    label = f"profile, wait false ({ours:.3f} s) / nsys start + stop ({bare:.3f} s)"
    return show(label, ours / bare, at_most=0.25)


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
    return [
        show("idle daemon, resident MB", daemon.memory_info().rss / 1e6, at_most=20),
        show(f"idle daemon, wake-ups in {IDLE_S} s", woken, at_most=1),
    ]


def main():
    with running_server() as server:
        met = [measure_start(server)]
        kernel = server.start_kernel()
        kernel.enable()
        met += [measure_profile(server, kernel), *measure_idle(server)]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
