"""The files here run in the order of their numbers: the riskiest first."""

import contextlib
import re
import shutil

import pytest

from support.jupyter import Server

# JAX would take three quarters of the GPU's memory as it starts.
MODEST = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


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
