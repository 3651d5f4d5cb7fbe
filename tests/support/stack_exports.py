"""Exports with call stacks, written as a program's stretches of time."""

import random

from support.exports import Export

MS = 10**6
SITE = "/env/lib/python3.11/site-packages"
INTERPRETER = ("_PyEval_EvalFrameDefault", "/env/bin/python3.11")
BROKEN = ("[Broken backtraces]", "[Broken backtraces]")
JUPYTER = [
    (f"{SITE}/IPython/core/interactiveshell.py", 3, "run_code"),
    (f"{SITE}/ipykernel/kernelbase.py", 2, "execute_request"),
    ("<frozen runpy>", 1, "_run_code"),
]
SAMPLES_PER_BACKTRACE = 4


class StackExport(Export):
    """Times are in milliseconds, and each has a sample. Stacks have the innermost frame first."""

    def python(self, start, end, frames, runs=True, tid=None):
        for time in range(start, end):
            self.sample(time * MS, frames, tid=tid)
        if runs:
            self.on_cpu(start * MS, end * MS - 1, tid=tid)

    def native(self, start, end, frames, tid=None):
        """`frames` are (symbol, module). As with nsys, most samples have only the innermost."""
        for time in range(start, end):
            kept = frames if time % SAMPLES_PER_BACKTRACE == 0 else frames[:1]
            self.cpu_sample(time * MS + MS // 2, kept, tid=tid)


def random_stacks(count, depth, seed=0):
    """Distinct stacks of a script, which branch as those of a model do."""
    rng = random.Random(seed)
    stacks = [[("/work/train.py", 1, "<module>")]]
    while len(stacks) < count:
        above = rng.choice(stacks[-50:])[-rng.randrange(depth // 2, depth) :]
        number = rng.randrange(400)
        frame = (f"/work/part{number % 20}.py", rng.randrange(1, 300), f"function{number}")
        stacks.append([frame, *above])
    return stacks
