"""Both tools around a program, and around a kernel that no Jupyter server started."""

import sys

import pytest
from on_gpu import SET_UP, launched, ncu_command, need_gpu, need_package

from support.own import Client, User


@pytest.fixture(params=["nsys", "ncu"])
def tool(request):
    need_gpu()
    return request.param


@pytest.fixture
def flags(server, tool):
    return ncu_command(server)[1:] if tool == "ncu" else []


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.close()


def launched_in(server, user, tool):
    (file,) = user.work.glob(f"*.{tool}-rep")
    return launched(server, server.add_report(file))


def test_a_program(server, cellsight, user, tool, flags):
    program = (sys.executable, "-c", SET_UP + "gpu.launch('first'); gpu.synchronize(); exit(3)")
    user.run(cellsight, "run", f"--tool={tool}", "-o", "program", *flags, "--", *program, expect=3)
    assert launched_in(server, user, tool) == ["before", "first"]
    user.assert_nothing_left()


def test_a_kernel_on_its_own(server, user, tool, flags):
    if tool == "ncu":
        need_package("nvtx")
    client = Client(user)
    try:
        client.run(f"%load_ext cellsight\n%{tool} enable {' '.join(flags)}")
        client.run(SET_UP)
        assert "first" in client.run(f"%%{tool} -o own\ngpu.launch('first')")
    finally:
        client.close()
    assert launched_in(server, user, tool) == ["first"]
    user.assert_nothing_left()
