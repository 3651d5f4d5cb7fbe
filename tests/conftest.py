import os
import shutil
import signal
import sys
from collections import deque
from pathlib import Path

import pytest

from support import ncu_stand_in
from support.jupyter import Server
from support.own import User
from support.reports import Terminal, ncu_sample
from support.tool_crash import crashes, passes_alone, revive_kernels
from support.waiting import wait_for

CHECKOUT = Path(__file__).parents[1]
KNOWN_CRASHES = deque(maxlen=2)


def pytest_configure():
    """A run in the background or under nohup ignores these, and so would all that it starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """Tests of faults mostly wait for timeouts. Run last, they would leave the cores idle."""
    items.sort(key=lambda item: "fault" not in item.path.name)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by the tests of one worker: put back any setting that you change."""
    shared = Server(tmp_path_factory.mktemp("server"))
    try:
        yield shared.start()
    finally:
        shared.close()


@pytest.fixture
def start_server(tmp_path):
    """Starts a private server. Pass `folder=other.folder` for a second one of the same user."""
    started = []

    def start(*argv, folder=None, **options):
        started.append(Server(folder or tmp_path / f"server{len(started)}", *argv, **options))
        return started[-1].start()

    yield start
    for each in reversed(started):
        each.close()


@pytest.fixture
def kernel(server):
    fresh = server.start_kernel()
    yield fresh
    # Jupyter itself answers 500 while it restarts a kernel that the test has killed.
    wait_for(lambda: server.jupyter("DELETE", f"api/kernels/{fresh.id}").status_code in (204, 404))


@pytest.fixture
def user(tmp_path_factory):
    """Someone who has no server, with folders of their own."""
    fresh = User(tmp_path_factory.mktemp("user"))
    yield fresh
    fresh.close()


@pytest.fixture(scope="session")
def shared_reports():
    folder = Path(os.environ.get("CELLSIGHT_REPORTS", CHECKOUT.parent / "shared" / "reports"))
    if not folder.is_dir():
        pytest.skip(f"no public reports in {folder}: set CELLSIGHT_REPORTS")
    return folder.resolve()


def _program(name):
    found = shutil.which(name)
    assert found, f"{name} is not on PATH: run the tests with ./dev"
    return Path(found)


@pytest.fixture(scope="session")
def nsys():
    return _program("nsys")


@pytest.fixture(scope="session")
def ncu():
    return _program("ncu")


@pytest.fixture(scope="session")
def cellsight():
    return Path(os.environ.get("CELLSIGHT_EXECUTABLE") or Path(sys.executable).parent / "cellsight")


@pytest.fixture(scope="module")
def terminal(cellsight, tmp_path_factory):
    return Terminal(cellsight, tmp_path_factory.mktemp("cache"))


@pytest.fixture
def sample(ncu):
    """One of the reports that come with ncu."""
    return ncu_sample(ncu, "addConstDouble")


@pytest.fixture
def use_nsys(server):
    """Gives the shared server another installation of nsys."""
    yield lambda path: server.patch("settings", {"nsys": {"installationPath": str(path)}})
    server.patch("settings", {"nsys": None})


@pytest.fixture
def use_stand_in(server, ncu, tmp_path):
    """Gives the shared server an ncu whose "GPU" replays the launches of a report."""

    def use(report):
        program = ncu_stand_in.install(tmp_path, ncu, report)
        server.patch("settings", {"ncu": {"installationPath": str(program)}})

    yield use
    server.patch("settings", {"ncu": None})


def _server_of(item):
    owners = (getattr(each, "server", each) for each in getattr(item, "funcargs", {}).values())
    return next((each for each in owners if isinstance(each, Server)), None)


def pytest_runtest_logstart():
    """A crash at the very end of one test fails the next, so each test looks back over two."""
    KNOWN_CRASHES.append(crashes())


def _crash_behind(item, failure):
    """The log's line about a crash of nsys that may have caused a failure, or None. A fixture that
    has failed raises the same exception for each later test, so that keeps the line."""
    if "subject" in item.fixturenames:
        return None
    if not hasattr(failure, "crash_of_nsys"):
        if server := _server_of(item):
            revive_kernels(server)
        failure.crash_of_nsys = min(crashes() - KNOWN_CRASHES[0], default=None)
    return failure.crash_of_nsys


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Shows the end of Jupyter's log beside a failure, and runs the test again if nsys crashed."""
    report = yield
    if not report.failed:
        return report
    if server := _server_of(item):
        report.sections.append(("Jupyter's log", server.log()[-4000:]))
    crash = call.excinfo and call.when != "teardown" and _crash_behind(item, call.excinfo.value)
    if crash and passes_alone(item, report):
        reason = f"RERUN: {item.name} passed in a fresh process, after nsys crashed: {crash}"
        report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1], reason)
    return report
