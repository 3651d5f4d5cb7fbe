"""What the benchmarks share."""

import contextlib
import statistics
import tempfile
import time

from support.jupyter import Server


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_time(action, runs):
    return statistics.median(timed(action)[0] for _ in range(runs))


def show(label, figure, at_least=None, at_most=None):
    """Prints a figure, and returns whether it meets its target."""
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    bounds = {"at least": at_least, "at most": at_most}
    target = "".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
    print(f"  {label:<72}{figure:9.2f}  {target:<13}{'' if met else 'MISSED'}", flush=True)
    return met


@contextlib.contextmanager
def running_server(*argv):
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Server(folder, *argv)) as server,
    ):
        yield server.start()
