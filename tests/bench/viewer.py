"""Pans and zooms over 10 million events in Chromium, against the same tour of 100 thousand."""

import statistics
import sys

import psutil

from support.bench import running_server, show
from support.exports import generate
from support.lab import Lab, launch_chromium
from support.viewer import Viewer

SMALL, LARGE = 100_000, 10_000_000
ROUNDS = 3
TARGET = 1.5

# One wheel event a frame: pans at four depths down to a 4,096th of the report, then back out.
TOUR = """async canvas => {
    const {left, top, width} = canvas.getBoundingClientRect();
    const frames = [];
    let last = await new Promise(requestAnimationFrame);
    const turn = async (count, deltaX, deltaY) => {
        for (let i = 0; i < count; i++) {
            const at = {clientX: left + width / 2, clientY: top + 100};
            canvas.dispatchEvent(new WheelEvent('wheel', {deltaX, deltaY, ...at}));
            const now = await new Promise(requestAnimationFrame);
            frames.push(now - last);
            last = now;
        }
    };
    for (let depth = 0; depth < 4; depth++) {
        await turn(30, 0, -24);
        await turn(60, depth % 2 ? -20 : 20, 0);
    }
    await turn(120, 0, 24);
    return frames;
}"""


def renderer_bytes(browser):
    session = browser.new_browser_cdp_session()
    processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
    session.detach()
    pids = [process["id"] for process in processes if process["type"] == "renderer"]
    return max(psutil.Process(pid).memory_info().rss for pid in pids)


def measure(browser, server, report):
    """One tour in a new page."""
    lab = Lab(browser, server, viewport={"width": 1920, "height": 1080}).open()
    viewer = Viewer(lab)
    viewer.open(report["path"])
    session = lab.page.context.new_cdp_session(lab.page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def metric(name):
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == name)

    busy_s = metric("TaskDuration")
    frames_ms = viewer.canvas.evaluate(TOUR)
    busy_s = metric("TaskDuration") - busy_s
    viewer.settle()
    session.send("HeapProfiler.collectGarbage")
    figures = {
        "mean frame time, ms": statistics.mean(frames_ms),
        "95th percentile frame time, ms": statistics.quantiles(frames_ms, n=20)[-1],
        "main thread's CPU a frame, ms": 1000 * busy_s / len(frames_ms),
        "JavaScript heap, MB": metric("JSHeapUsedSize") / 1e6,
        "page's process, MB": renderer_bytes(browser) / 1e6,
    }
    lab.close()
    return figures


def tour_both(server):
    """{events: [figures of each round]}. The sizes take turns, so that both meet the same load."""
    reports = {}
    for events in SMALL, LARGE:
        file = server.root / f"{events}.sqlite"
        generate(file, events)
        reports[events] = server.add_report(file)
    runs = {SMALL: [], LARGE: []}
    with launch_chromium() as browser:
        for _ in range(ROUNDS):
            for events, report in reports.items():
                runs[events].append(measure(browser, server, report))
    return runs


def main():
    with running_server() as server:
        runs = tour_both(server)
    print(f"{LARGE:,} events over {SMALL:,}, each the median of {ROUNDS} tours")
    met = []
    for name in runs[SMALL][0]:
        small, large = (statistics.median(run[name] for run in runs[size]) for size in runs)
        met.append(show(f"{name}: {large:.1f} over {small:.1f}", large / small, at_most=TARGET))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
