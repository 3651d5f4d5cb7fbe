"""The `functions` table against py-spy, which samples the same kernel during the same run.

Usage: ./dev bench py_spy. py-spy must be allowed to attach to a process (ptrace).
"""

import collections
import math
import signal
import subprocess
import sys

from support.bench import running_server, show

RATE_HZ = 100
TOP = 3
STANDARD_ERRORS = 3
# Each is some cells to prepare, and the one to profile.
CASES = {
    "own-module": (
        """%%writefile mylib.py
def dedupe(tokens):
    seen = []
    for token in tokens:
        if token not in seen:
            seen.append(token)
    return seen
def build_vocab(n):
    return {t: i for i, t in enumerate(dedupe(f"tok{i % 9000}" for i in range(n)))}
""",
        "import mylib\nvocab = mylib.build_vocab(20_000)",
    ),
    "library-code": (
        "import numpy as np\na, b = np.random.rand(900, 900), np.random.rand(900)",
        "w = np.tanh(np.linalg.pinv(a.T @ a + np.eye(900)) @ (a.T @ b))",
    ),
    "idle-threads": (
        """import queue, threading
jobs = queue.Queue()
def listen():
    jobs.get()
for _ in range(3):
    threading.Thread(target=listen, daemon=True).start()
""",
        "total = 0\nfor i in range(5_000_000): total += i * i",
    ),
    "gil": (
        """from concurrent.futures import ThreadPoolExecutor
def score(seed):
    s = 0
    for i in range(2_500_000): s += (i * seed) % 7
    return s
with ThreadPoolExecutor(4) as pool:
    scores = list(pool.map(score, range(4)))
""",
    ),
    "time-magic": ("%%time\nx = 0\nfor i in range(5_000_000): x += i * i",),
    "first-call": (
        """def export(rows):
    import doctest, imaplib, mailbox, smtplib, statistics, unittest.mock, xmlrpc.server
    return len(rows)
for _ in range(20):
    export([1, 2, 3])
""",
    ),
}


def spied_functions(folded):
    """Samples by innermost function, of the stacks that pass through a cell."""
    counts = collections.Counter()
    for line in folded.splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = stack.split(";")
        if any("/ipykernel_" in frame and "launcher" not in frame for frame in frames):
            # Unlike nsys, py-spy puts a function's class in front of it.
            counts[frames[-1].split(" (")[0].split(".")[-1]] += int(count)
    return counts


def sample_twice(server, cells):
    kernel = server.start_kernel()
    kernel.enable()
    for cell in cells[:-1]:
        kernel.run(cell)
    pid = kernel.run("import os; os.getpid()").text
    folded = server.root / "folded.txt"
    flags = "--format=raw", "--full-filenames", "--nonblocking", f"--rate={RATE_HZ}"
    kernel.post("start")
    command = ["py-spy", "record", *flags, f"--pid={pid}", f"--output={folded}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as spy:
        assert "Sampling" in spy.stdout.readline()
        result = kernel.run(cells[-1])
        spy.send_signal(signal.SIGINT)
        spy.communicate()
    assert result.status == "ok", result.text
    report = kernel.post("stop")["report"]
    kernel.shutdown()
    ours = collections.Counter()
    for row in server.get(f"reports/{report['id']}/tables/functions")["rows"]:
        if row["kind"] != "native":
            ours[row["function"]] += row["self_ns"]
    return ours, spied_functions(folded.read_text())


def compare(name, ours, theirs):
    """Whether the shares of both tools' top functions are within py-spy's sampling error."""
    samples, all_ns = sum(theirs.values()), sum(ours.values())
    worst = 0
    for function in dict(ours.most_common(TOP) + theirs.most_common(TOP)):
        share, spied = ours[function] / all_ns, theirs[function] / samples
        # Agresti and Coull's estimate, which holds near 0 and 1 too.
        middle = (theirs[function] + 2) / (samples + 4)
        worst = max(worst, abs(share - spied) / math.sqrt(middle * (1 - middle) / (samples + 4)))
        print(f"    {function:<40}{share:7.1%}, py-spy {spied:.1%}")
    label = f"{name}, {samples} samples: the largest difference in standard errors"
    return show(label, worst, at_most=STANDARD_ERRORS)


def main():
    with running_server() as server:
        met = [compare(name, *sample_twice(server, cells)) for name, cells in CASES.items()]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
