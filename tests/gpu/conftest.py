"""The files here run in the order of their numbers: the riskiest first."""

import contextlib
import re
import shutil

import pytest

from support.jupyter import Server

# JAX would take three quarters of the GPU's memory as it starts.
MODEST = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
HUNG_S = 90
HUNG = pytest.StashKey[set]()


def _group(item):
    """Tests that share a kernel."""
    return item.path, getattr(item, "callspec", None) and item.callspec.params.get("tool")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.duration > HUNG_S:
        item.config.stash.setdefault(HUNG, set()).add(_group(item))
    return report


def pytest_runtest_setup(item):
    """Time on a GPU is short, and one hang is not to take it all."""
    if _group(item) in item.config.stash.get(HUNG, ()):
        pytest.skip("an earlier test of its kind hung")


@pytest.fixture(scope="module")
def server(tmp_path_factory, request):
    """One for each file, so that a server that hangs costs only that file's tests."""
    folder = tmp_path_factory.mktemp(request.module.__name__, numbered=False)
    own = Server(folder, env=MODEST, lab=False)
    try:
        yield own.start()
    finally:
        own.close()


@pytest.fixture(autouse=True)
def keep_evidence(server, request):
    """Keeps what the tools said and wrote in their temporary folders, which go with the kernel."""
    yield
    folder = server.folder / "sessions" / re.sub(r"\W+", "-", request.node.name)
    for pattern in ("*/*/output.log", "*/*/growing.ncu-rep"):
        for file in server.tmp.glob(pattern):
            folder.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(file, folder / f"{file.parent.name}-{file.name}")
