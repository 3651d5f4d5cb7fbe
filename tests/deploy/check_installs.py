"""Each way to install, in a clean environment. `./dev installs` runs this, after filling dist/.

The file's name keeps it out of `./dev test`: it compiles everything twice more.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from deployment import CHECKOUT, profile_a_cell
from support.own import Client

pytestmark = pytest.mark.timeout(1800)

GLIBC_FILE = re.compile(r"/(ld-|lib(c|dl|m|nss_\w+|pthread|resolv|rt|util)[-.]|gconv/)")


def run(*argv, **options):
    done = subprocess.run(argv, cwd="/", capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


class Environment:
    """A new virtual environment with JupyterLab, outside the checkout."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        run("uv", "venv", "--seed", folder)
        run("uv", "pip", "install", "--python", folder, "jupyterlab", "nvtx")

    def install(self, source, path):
        """Has pip install Cellsight, seeing only those folders of programs."""
        before = self.files()
        run(self.bin / "pip", "install", source, env={**os.environ, "PATH": path})
        self._added = self.files() - before

    def files(self):
        return {file for file in self.folder.rglob("*") if file.is_file() and file.suffix != ".pyc"}

    def start(self, start_server):
        tools = [str(Path(shutil.which(name)).parent) for name in ("nsys", "ncu")]
        path = os.pathsep.join(["/usr/bin", "/bin", *tools])
        return start_server(python=[self.bin / "python"], env={"PATH": path})

    def check_use(self, start_server):
        for kind in (["server", "extension"], ["labextension"]):
            listing = run(self.bin / "jupyter", *kind, "list")
            assert re.search(r"cellsight.*OK", listing), listing
        server = self.start(start_server)
        assert '"name": "cellsight"' in server.jupyter("GET", "lab").text
        profile_a_cell(server)
        return server

    def check_removal(self, start_server):
        run(self.bin / "pip", "uninstall", "--yes", "cellsight")
        assert not self._added & self.files()
        server = self.start(start_server)
        assert server.start_kernel().run("6 * 7").text == "42"
        assert server.jupyter("GET", "lab").ok
        assert server.jupyter("GET", "cellsight/v1/status").status_code == 404
        assert "cellsight" not in server.log().replace("cellsight/v1/status", "").lower()


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "environment")


def without_programs(names, folder):
    """A PATH with all of the system's programs but those."""
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name not in names:
            (folder / program.name).symlink_to(program)
    return str(folder)


def test_the_wheel_needs_only_glibc(environment, start_server):
    (wheel,) = CHECKOUT.glob("dist/cellsight-*.whl")
    environment.install(wheel, path=str(environment.bin))
    assert list(environment.folder.glob("**/cellsight-*/licenses/bundled/libglib/LGPL*"))
    server = environment.check_use(start_server)

    daemon = psutil.Process(server.get("status")["pid"])
    loaded = {each.path for each in daemon.memory_maps() if ".so" in each.path}
    outside = {path for path in loaded if not path.startswith(str(environment.folder))}
    assert len(outside) < len(loaded)
    assert [path for path in outside if not GLIBC_FILE.search(path)] == []

    server.stop()
    environment.check_removal(start_server)


@pytest.mark.parametrize("options", [[], ["--no-deps"]], ids=["as-usual", "no-dependencies"])
def test_three_lines_give_a_profile_where_there_is_only_ipykernel(user, tmp_path, options):
    (wheel,) = CHECKOUT.glob("dist/cellsight-*.whl")
    folder = tmp_path / "environment"
    run("uv", "venv", folder)
    run("uv", "pip", "install", "--python", folder, "ipykernel")
    run("uv", "pip", "install", "--python", folder, *options, wheel)
    user.env["PATH"] = os.pathsep.join(["/usr/bin", "/bin", str(Path(shutil.which("nsys")).parent)])
    python = str(folder / "bin" / "python")
    client = Client(user, [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    client.run("%load_ext cellsight")
    client.run("%nsys enable")
    summary = client.run("%%nsys\nimport time\ntime.sleep(0.3)")
    (report,) = user.work.glob("*.nsys-rep")
    assert "Cell time" in summary
    assert f"cellsight view {report}" in summary
    assert client.run("'jupyter_server' in __import__('sys').modules") == "False"
    client.close()
    user.assert_nothing_left()


def test_the_sdist_needs_no_node(environment, start_server, tmp_path):
    (sdist,) = CHECKOUT.glob("dist/cellsight-*.tar.gz")
    environment.install(sdist, without_programs({"node", "nodejs", "npm"}, tmp_path / "programs"))
    environment.check_use(start_server).stop()
    environment.check_removal(start_server)


def test_a_git_url(environment, start_server):
    path = os.pathsep.join([str(Path(shutil.which("npm")).parent), "/usr/bin", "/bin"])
    environment.install(f"git+{CHECKOUT.as_uri()}", path)
    environment.check_use(start_server).stop()
    environment.check_removal(start_server)
