"""The magics on the real nsys, from a client that is not JupyterLab."""

import os
import subprocess
import sys
import venv
from importlib import metadata

import nbformat
import pytest
from packaging.requirements import Requirement

from cellsight.kernel_env import kernel_environment
from support.captures import nvtx_counts, ranges_code
from support.faults import ARGS
from support.jupyter import Kernel
from support.waiting import wait_for

IPYKERNEL = ["-m", "ipykernel_launcher", "-f", "{connection_file}"]


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args=ARGS)
    yield kernel
    kernel.shutdown()


def newest_report(server):
    return server.get(f"reports/{server.get('reports', limit=1)['reports'][0]['id']}")


def outputs_of(result, kind):
    return [output for output in result.outputs if output["output_type"] == kind]


def refusal(result):
    """The message of a cell that failed once, without a traceback."""
    [error] = outputs_of(result, "error")
    assert (result.status, len(error["traceback"])) == ("error", 1), result.text
    return error["evalue"]


def test_a_whole_session_obeys_the_settings(server, kernel, request):
    server.patch("settings", {"outputDirectory": "made/by magics", "nsys": {"args": "-t nvtx"}})
    request.addfinalizer(lambda: server.patch("settings", {"outputDirectory": None, "nsys": None}))
    assert "`%nsys enable`" in refusal(kernel.run("%%nsys\nran = True"))
    assert "Restart the kernel" in kernel.run("%nsys enable  # a comment").text
    assert kernel.run("'ran' in dir()").text == "False"
    assert kernel.get()["next"] == {"tool": "nsys", "args": ["-t", "nvtx"]}
    kernel.restart()
    assert "already runs under nsys -t nvtx" in kernel.run("%nsys enable\nsize = 3").text

    cell = "%%nsys -o size{size} --stats=true\n" + ranges_code("one", 3)
    result = kernel.run(cell, cellId="c7")
    report = newest_report(server)
    assert report["path"] == "made/by magics/size3.nsys-rep"
    assert (report["origin"], report["cell_id"], report["synced"]) == ("magic", "c7", True)
    assert [each["source"] for each in report["cells"]] == [cell]
    assert nvtx_counts(report["file"]) == {"one": 3}
    assert "NVTX Range Summary" in result.text
    [summary] = outputs_of(result, "display_data")
    assert all("size3" in summary["data"][kind] for kind in ("text/html", "text/plain"))

    kernel.run("%nsys start")
    kernel.run(ranges_code("between", 5))
    result = kernel.run("%nsys stop")
    report = newest_report(server)
    assert report["path"].startswith("made/by magics/report_")
    assert nvtx_counts(report["file"]) == {"between": 5}
    assert report["name"] in result.text

    assert "Restart the kernel" in kernel.run("%nsys disable").text
    kernel.restart()
    assert kernel.get()["tool"] is None


def test_the_body_is_an_ordinary_cell(server, traced):
    body = "import asyncio\n%pwd\nanswer = await asyncio.sleep(0, 42)\nanswer"
    result = traced.run(f"%%nsys -o awaited\n{body}")
    assert result.status == "ok", result.text
    assert [each["data"]["text/plain"] for each in outputs_of(result, "execute_result")] == ["42"]
    assert traced.run("answer, _").text == "(42, 42)"
    assert newest_report(server)["name"] == "awaited.nsys-rep"

    nested = "%%cellsight nsys -o nested\n%%capture inner\n" + ranges_code("inner", 2)
    assert "nested.nsys-rep" in traced.run(nested).text
    assert nvtx_counts(newest_report(server)["file"]) == {"inner": 2}


def test_a_failing_body_fails_once_on_its_line_and_gives_its_report(server, traced):
    result = traced.run("%%nsys -o failed\n\n\nx = 1\n1 / 0")
    [error] = outputs_of(result, "error")
    assert (result.status, error["ename"]) == ("error", "ZeroDivisionError")
    assert "failed.nsys-rep" in result.text
    lines = (
        "import sys, traceback\n[f.lineno for f in traceback.extract_tb(sys.last_traceback)][1:]"
    )
    assert traced.run(lines).text == "[5]"


def test_an_interrupted_body_gives_its_report(server, traced, tmp_path):
    marker = tmp_path / "running"
    body = f"import time\nopen('{marker}', 'w').close()\nwhile True: time.sleep(0.05)"
    pending = traced.send(f"get_ipython().run_cell_magic('nsys', '-o interrupted', {body!r})")
    wait_for(marker.exists)
    traced.interrupt()
    assert [error["ename"] for error in outputs_of(pending(), "error")] == ["KeyboardInterrupt"]
    report = newest_report(server)
    assert (report["name"], report["state"]) == ("interrupted.nsys-rep", "ready")


def test_an_interrupt_during_the_start_leaves_no_capture_running(server, traced):
    # An interrupt at the moment when the magic begins to wait for the daemon.
    traced.run(
        "from unittest import mock\nfrom concurrent.futures import ThreadPoolExecutor as Pool\n"
        "fault = mock.patch.object(Pool, 'shutdown', side_effect=KeyboardInterrupt)\nfault.start()"
    )
    with server.events() as events:
        assert "KeyboardInterrupt" in traced.run("%%nsys -o abandoned\npass").text
        traced.run("fault.stop()")
        events.until(lambda event: event.get("kernel", {}).get("state") == "finishing")
    wait_for(lambda: traced.get()["state"] == "ready")
    assert newest_report(server)["name"] == "abandoned.nsys-rep"


def test_magics_and_rest_stop_each_others_captures(server, traced):
    traced.run("%nsys start -o by-magic\n" + ranges_code("first", 2))
    report = traced.post("stop")["report"]
    assert (report["name"], nvtx_counts(report["file"])) == ("by-magic.nsys-rep", {"first": 2})

    traced.post("start", name="by-rest")
    assert "already being profiled" in refusal(traced.run("%%nsys\n1"))
    assert "by-rest.nsys-rep" in traced.run(ranges_code("second", 4) + "\n%nsys stop").text
    assert nvtx_counts(newest_report(server)["file"]) == {"second": 4}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%nsys --trace=osrt\nran = 1", "when enabling"),
        ("%%nsys --stat=maybe\nran = 1", "true or false"),
        ("%%nsys -o ../up\nran = 1", "no slash"),
        ("%%nsys --duration 3\nran = 1", "not with a timer"),
        ("%nsys enable --tarce=osrt", "Did you mean --trace?"),
        ("%nsys enable -o name", "when profiling cells"),
        ("%nsys stop", "not being profiled"),
        ("%nsys profile", "`enable [flags]`"),
        ("%%ncu\nran = 1", "`%ncu enable`"),
        ("%ncu disable", "`%nsys disable`"),
        ("%%cellsight\nran = 1", "Name the tool"),
    ],
)
def test_a_refusal_fails_the_cell_briefly(traced, cell, message):
    assert message in refusal(traced.run(cell))
    assert traced.run("'ran' in dir()").text == "False"
    assert (traced.get()["state"], traced.get()["next"]) == ("ready", None)


def link_with_dependencies(name, site_packages):
    """Installs a package as it is installed here, which needs no network."""
    distribution = metadata.distribution(name)
    for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
        if not (site_packages / top).exists():
            (site_packages / top).symlink_to(distribution.locate_file(top))
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            link_with_dependencies(requirement.name, site_packages)


def test_another_environment_keeps_its_own_magics_and_startup_file(server, tmp_path, request):
    venv.create(tmp_path / "venv", symlinks=True)
    link_with_dependencies("ipykernel", next(tmp_path.glob("venv/lib/*/site-packages")))
    startup = tmp_path / "startup.py"
    startup.write_text("mine = __file__")
    (tmp_path / "rival.py").write_text(
        "def load_ipython_extension(shell):\n"
        "    shell.register_magic_function(lambda line, cell: 'theirs', 'cell', 'nsys')"
    )
    server.add_kernelspec(
        "bare",
        [str(tmp_path / "venv/bin/python"), *IPYKERNEL, "--ext=rival"],
        env={"PYTHONSTARTUP": str(startup), "PYTHONPATH": str(tmp_path)},
    )
    kernel = server.start_kernel("bare")
    request.addfinalizer(kernel.shutdown)
    assert "No module named" in kernel.run("import cellsight").text
    assert kernel.run("%nsys enable -t osrt -s none").status == "ok"
    kernel.restart()

    assert kernel.run("%who_ls").text == "[]"
    check = f"import os\nmine == os.environ['PYTHONSTARTUP'] == '{startup}'"
    assert kernel.run(check).text == "True"
    assert kernel.run("%%nsys\n1").text == "'theirs'"
    assert "bare.nsys-rep" in kernel.run("%%cellsight nsys -o bare\npass").text
    kernel.run("get_ipython().register_magic_function(lambda *_: 'later', 'cell', 'ncu')")
    assert kernel.run("%%ncu\n1").text == "'later'"


def test_load_ext_serves_a_notebook_whose_kernel_skips_the_startup_file(server, request):
    argv = [sys.executable, *IPYKERNEL, "--IPKernelApp.exec_PYTHONSTARTUP=False"]
    server.add_kernelspec("no-startup", argv)
    session = {"path": "loaded.ipynb", "type": "notebook", "kernel": {"name": "no-startup"}}
    reply = server.jupyter("POST", "api/sessions", json=session).json()
    kernel = Kernel(server, reply["kernel"]["id"])
    request.addfinalizer(kernel.shutdown)
    kernel.enable(args=ARGS)
    assert "not found" in kernel.run("%%nsys\n1").text
    kernel.run("%load_ext cellsight")
    assert kernel.run("%%nsys\n" + ranges_code("loaded", 2)).status == "ok"
    report = newest_report(server)
    assert (report["notebook"], nvtx_counts(report["file"])) == ("loaded.ipynb", {"loaded": 2})


def test_a_notebook_still_runs_outside_a_server(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")])
    nbformat.write(notebook, tmp_path / "batch.ipynb")
    command = [sys.executable, "-m", "jupyter", "execute", "--inplace", "batch.ipynb"]
    env = {**os.environ, "IPYTHONDIR": str(tmp_path), "JUPYTER_DATA_DIR": str(tmp_path)}
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    [output] = nbformat.read(tmp_path / "batch.ipynb", 4).cells[0].outputs
    assert output.data["text/plain"] == "42"


def test_outside_a_server_they_explain_themselves(tmp_path):
    command = [sys.executable, "-m", "IPython", "--ext=cellsight", "-c", "%nsys?\n%nsys start"]
    env = {**os.environ, "IPYTHONDIR": str(tmp_path), "CELLSIGHT_SOCKET": ""}
    output = subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout
    assert "%nsys enable [flags]" in output
    assert "not started by a Jupyter server that has Cellsight" in output


def test_a_plain_python_still_runs_the_users_startup_file(tmp_path):
    startup = tmp_path / "startup.py"
    startup.write_text("mine = 6 * 7")
    env = {"PYTHONSTARTUP": str(startup)}
    for _ in range(2):  # As when Jupyter is started from inside a kernel.
        env.update(kernel_environment(env))
    command = [sys.executable, "-qi"]
    done = subprocess.run(command, input="mine\n", env=env, capture_output=True, text=True)
    assert done.stdout == "42\n"
