"""What the deployment tests share."""

import os
import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.captures import ranges_code
from support.waiting import wait_for

CHECKOUT = Path(__file__).parents[2]
CELL = ranges_code("step", 3)


def manual_example(section, language):
    """The code block in that language from a section of the deployment page."""
    page = (CHECKOUT / "docs/deployment.md").read_text()
    text = page.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def step_count(server, report):
    rows = server.get(f"reports/{report['id']}/tables/nvtx_sum")["rows"]
    return sum(row["count"] for row in rows if row["name"].endswith("step"))


def profile_a_cell(server, kernel=None):
    """Goes through the main job, events included, and returns the report."""
    kernel = kernel or server.start_kernel()
    assert kernel.enable()["tool"] == "nsys"
    with server.events() as events:
        reply = kernel.post("profile", code=CELL)
        assert reply["status"] == "ok", reply
        report = reply["report"]
        events.until(lambda event: event.get("report", {}).get("id") == report["id"])
    assert step_count(server, report) == 3
    return report


def ids(server, resource):
    return [each["id"] for each in server.get(resource)[resource]]


def as_ordinary_user(uid, *folders):
    """The words to put before a command so that it is not root's. They get the folders.

    The user keeps root's right to read, because Python or the checkout may be in root's home.
    """
    if os.geteuid() != 0:
        return []
    prefix = (
        f"setpriv --reuid={uid} --regid={uid} --clear-groups --securebits=+no_setuid_fixup"
        " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
    ).split()
    trial = subprocess.run([*prefix, "true"], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"cannot become another user here: {trial.stderr}")
    subprocess.run(["chown", "-R", f"{uid}:{uid}", *folders], check=True)
    return prefix


@contextmanager
def listening(argv, port, **options):
    """Runs a server for as long as the block, which begins once its port is open."""
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, **options)

    def is_open():
        assert process.poll() is None, f"{argv[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_open, 120, argv[0])
        yield
    finally:
        process.terminate()
        process.wait(120)
