"""What each rate of Python sampling costs and gives. The default was chosen from this.

Usage: ./dev bench sampling
"""

import statistics
import sys

from support.bench import running_server, show, timed

RATES_HZ = (1000, 500, 250, 100)
RUNS = 3
# Two lines do the same work, three parts to one. The quickest rounds show what sampling costs,
# whatever else slows the machine now and then.
SETUP = """
import time
def work(seconds):
    rounds = []
    while sum(rounds) < seconds:
        began = time.perf_counter()
        for i in range(600_000): i * i
        for i in range(200_000): i * i
        rounds.append(time.perf_counter() - began)
    return min(rounds)
"""


def capture(server, kernel, seconds):
    """The cell's slowdown, the seconds from its end to its summary, and the error in points of the
    larger line's share."""
    plain = float(kernel.run("work(1)").text)
    kernel.post("start")
    sampled = float(kernel.run(f"work({seconds})").text)

    def summarise():
        report_id = kernel.post("stop")["report"]["id"]
        server.get(f"reports/{report_id}/brief")
        return report_id

    wait, report_id = timed(summarise)
    rows = server.get(f"reports/{report_id}/tables/python_lines")["rows"]
    larger, smaller = (
        sum(row["samples"] for row in rows if count in (row["source"] or ""))
        for count in ("600_000", "200_000")
    )
    return sampled / plain, wait, abs(100 * larger / max(larger + smaller, 1) - 75)


def main():
    with running_server() as server:
        kernel = server.start_kernel()
        for rate in RATES_HZ:
            kernel.enable(args=f"--python-sampling-frequency={rate}")
            kernel.run(SETUP)
            for seconds in (0.2, 5):
                runs = zip(*(capture(server, kernel, seconds) for _ in range(RUNS)))
                slowdown, wait, error = (statistics.median(each) for each in runs)
                label = f"{rate} Hz, {seconds} s cell: summary after {wait:.2f} s"
                show(f"{label}, share off by {error:.1f}; slowdown", slowdown)
    return True


if __name__ == "__main__":
    sys.exit(not main())
