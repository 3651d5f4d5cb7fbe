"""A job of many large ranks: its import and its folded timeline, each beside those of one rank.

Run alone, it takes other figures than 64 ranks and 1 million events as its two arguments. It needs
about 120 MB of disk for each million events.
"""

import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import sys

from support.bench import running_server, show, timed
from support.exports import Export
from support.jobs import NCCL_KERNEL, US
from support.report_costs import CELLSIGHT, WIDTH, time_window

STEPS = 40
STEP_NS = 1500 * US
LAUNCHES = 48


def write_rank(path, events, is_late):
    """Steps of about 100 events. Each ends in a collective that all ranks leave at once."""
    rng = random.Random(is_late)
    with Export(path) as export:
        for step in range(STEPS):
            begin = step * STEP_NS + 50 * US
            end = begin + STEP_NS - random.Random(step).randrange(60 * US, 150 * US)
            now = begin + (300 if is_late else 30) * US
            export.range("load", begin, now - 20 * US)
            export.os_call("read", begin + US, now - 21 * US)
            for launch in range(LAUNCHES):
                start, now = now + 2 * US, now + rng.randrange(10 * US, 25 * US)
                export.kernel(f"kernel{launch}", start, now, launch=(start - 9 * US, start - US))
            export.kernel(NCCL_KERNEL, now + US, end, launch=(now - 4 * US, now), stream=20)
            export.range("step", begin - US, end + US)
        export.last_end = STEPS * STEP_NS
        export.repeat(max(1, round(events / export.event_count())))
        export.insert("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value="RANK=")
    return path


def write_ranks(folder, ranks, events):
    """All but the last rank are copies of one, each with its own number and a wrong clock."""
    folder.mkdir()
    samples = [write_rank(folder.parent / f"{late}.sqlite", events, late) for late in (False, True)]
    rng = random.Random(0)
    files = [folder / f"rank{rank}.sqlite" for rank in range(ranks)]
    for rank, file in enumerate(files):
        shutil.copyfile(samples[rank == ranks - 1], file)
        with contextlib.closing(sqlite3.connect(file)) as db, db:
            db.execute("UPDATE META_DATA_CAPTURE SET value = value || ?", [rank])
            skew = [rng.randrange(500 * US)]
            db.execute(
                "UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + ?", skew
            )
    os.sync()
    return files


def import_time(path, cache):
    """With nothing cached, and a table that takes no time of its own."""
    command = [CELLSIGHT, "report", path, "--table", "mpi_sum"]
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    seconds, _ = timed(lambda: subprocess.check_output(command, env=env))
    shutil.rmtree(cache)
    return seconds


def measure_import(files, cache):
    apart = sum(import_time(file, cache) for file in files)
    together = import_time(files[0].parent, cache)
    label = f"import as one job: {together:.1f} s; one by one {apart:.1f} s"
    return show(label, together / apart, at_most=1.2)


def measure_windows(server, files):
    def open_set(path):
        return "sets/" + server.post("sets", {"paths": [str(path.relative_to(server.root))]})["id"]

    for file in files:
        server.add_report(file)
    job, alone = open_set(files[0].parent), open_set(files[0])
    seconds, summary = timed(lambda: server.get(f"{job}/summary"))
    assert summary["findings"][0]["rank"] == len(files) - 1, summary["findings"]
    print(
        f"  {summary['event_count']:,} events; aligned, matched and summarized in {seconds:.1f} s"
    )
    report = f"reports/{summary['ranks'][0]['report_id']}"
    length = summary["end_ns"]
    results = []
    for label, parts in ("all", 1), ("a tenth", 10), ("a twentieth", 20):
        window = (0, length) if parts == 1 else (length // 2, length // 2 + length // parts)
        folded, own, row = (time_window(server, route, *window) for route in (job, report, alone))
        for position, client in enumerate(("daemon", "through Jupyter")):
            start = f"{label}, {client}: {folded[position] * 1e3:.1f} ms;"
            for name, base, target in ("lanes", own, 10), ("folded row", row, None):
                text = f"{start} one rank's {name} {base[position] * 1e3:.2f} ms"
                results.append(show(text, folded[position] / base[position], at_most=target))
    return results


def main():
    ranks, events = [int(word) for word in sys.argv[1:]] or [64, 1_000_000]
    with running_server() as server:
        files = write_ranks(server.root / "job", ranks, events)
        print(f"{ranks} ranks of {events:,} events; windows of {WIDTH} pixels")
        results = [measure_import(files, server.root / "cache"), *measure_windows(server, files)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
