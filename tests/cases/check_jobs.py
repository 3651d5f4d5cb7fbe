"""Real jobs of two processes, each with a planted late rank or with none: see `./dev cases`."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from support.cases import cells_of, profile
from support.programs import Shell, finish
from support.slurm import free_port, slurm_cluster

JOBS = Path(__file__).with_name("jobs")
PLANTED = "sum(i % 7"
ON_LOOPBACK = {
    "GLOO_SOCKET_IFNAME": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
MPIRUN = ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", "2")
DASK_MODULE = "def featurize(count):\n    return sum(i % 7 for i in range(count))\n"
# The script's own function reaches its worker with no file name, and the module's with one.
DASK_CLIENT = """
import sys
from distributed import Client
from features import featurize
def add_squares(count):
    return sum(i * i for i in range(count))
with Client(sys.argv[1], timeout=120) as client:
    client.wait_for_workers(2)
    client.submit(add_squares, 20_000_000, workers=["w0"]).result()
    client.submit(featurize, 20_000_000, workers=["w1"]).result()
    client.shutdown()
"""


@pytest.fixture
def shell(cellsight, nsys, tmp_path):
    made = Shell(cellsight, tmp_path)
    made.env.update(ON_LOOPBACK)
    return made


@pytest.fixture
def python():
    return os.environ["CELLSIGHT_CASES_PYTHON"]


@pytest.fixture
def mpi_python(python):
    """The cases' Python or the system's, whichever has mpi4py."""
    for each in (python, "/usr/bin/python3"):
        if shutil.which("mpirun") and subprocess.call([each, "-c", "import mpi4py"]) == 0:
            return each
    return pytest.skip("needs Open MPI and mpi4py")


@pytest.fixture(scope="module")
def slurm():
    if not shutil.which("srun"):
        pytest.skip("needs Slurm and MUNGE")
    with slurm_cluster() as variables:
        yield variables


def torchrun(python):
    place = ("--master-addr", "127.0.0.1", "--master-port", str(free_port()))
    return (python, "-m", "torch.distributed.run", "--nproc-per-node", "2", *place)


def stragglers(shell, *files):
    findings = shell.json("report", *files)["findings"]
    return [each for each in findings if each["id"] == "straggler"]


def check_late(shell, files, script, rank):
    [finding] = stragglers(shell, *files)
    assert finding["rank"] == rank, finding
    assert Path(finding["file"]).name == script.name, finding
    assert PLANTED in script.read_text().splitlines()[finding["line"] - 1], finding


def check_job(shell, launcher, launch, command):
    """Runs it with rank 1 late, then under the same name with none late."""
    jobs = set()
    for stem, late in (("job", 1), ("job_2", -1)):
        _, err = shell.run("run", "-o", "job", "--", *command, str(late), before=launch())
        assert f"cellsight report {stem}.rank*.nsys-rep" in err
        files = shell.names(f"{stem}.rank*.nsys-rep")
        manifests = [shell.manifest(name) for name in files]
        assert [(each["rank"], each["world_size"]) for each in manifests] == [(0, 2), (1, 2)]
        assert {(each["launcher"], each["host"]) for each in manifests} == {
            (launcher, socket.gethostname())
        }
        assert manifests[0]["job"] == manifests[1]["job"]
        jobs.add(manifests[0]["job"])
    assert len(jobs) == 2
    check_late(shell, shell.names("job.rank*.nsys-rep"), command[-1], 1)
    assert stragglers(shell, *shell.names("job_2.rank*.nsys-rep")) == []


def test_open_mpi(shell, mpi_python):
    check_job(shell, "openmpi", lambda: MPIRUN, (mpi_python, JOBS / "mpi_job.py"))


def test_torchrun_with_gloo(shell, python):
    command = (python, JOBS / "gloo_job.py")
    check_job(shell, "torchrun", lambda: (*torchrun(python), "--no-python"), command)


def test_slurm(shell, slurm, mpi_python):
    shell.env.update(slurm)
    srun = ("srun", "--mpi=pmix", "-n", "2")
    check_job(shell, "slurm", lambda: srun, (mpi_python, JOBS / "mpi_job.py"))


def test_mpi_ranks_inside_one_report(shell, mpi_python):
    shell.run("run", "-o", "one", "--", *MPIRUN, mpi_python, JOBS / "mpi_job.py", "0")
    check_late(shell, ["one.nsys-rep"], JOBS / "mpi_job.py", 0)


def test_gloo_ranks_inside_one_report(shell, python):
    shell.run("run", "-o", "one", "--", *torchrun(python), JOBS / "gloo_job.py", "0")
    check_late(shell, ["one.nsys-rep"], JOBS / "gloo_job.py", 0)


def test_ranks_that_a_cell_starts(server, python):
    server.add_kernelspec("cases", [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    kernel = server.start_kernel("cases")
    kernel.enable()
    script, launch = cells_of("straggler")
    route = profile(kernel, script, launch.replace("ddp.py", f"--master-port {free_port()} ddp.py"))
    findings = server.get(f"{route}/summary")["findings"]
    [finding] = (each for each in findings if each["id"] == "straggler")
    assert (finding["rank"], Path(finding["file"]).name, finding["line"]) == (1, "ddp.py", 7)
    kernel.shutdown()


def test_dask_workers(shell, python):
    dask = (python, "-m", "dask")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    (shell.root / "client.py").write_text(DASK_CLIENT)
    (shell.root / "features.py").write_text(DASK_MODULE)
    command = [*dask, "scheduler", *local, "--port", str(port)]
    with subprocess.Popen(command, cwd=shell.root) as scheduler:
        workers = [
            shell.start(
                *("run", "-o", "workers", "--rank", f"{rank}/2", "--"),
                *(*dask, "worker", address, *local, "--no-nanny", "--name", f"w{rank}"),
            )
            for rank in (0, 1)
        ]
        try:
            subprocess.run([python, shell.root / "client.py", address], check=True, timeout=240)
            for worker in workers:
                finish(worker)
        finally:
            for process in (scheduler, *workers):
                process.kill()
    files = shell.names()
    assert files == ["workers.rank0.nsys-rep", "workers.rank1.nsys-rep"]
    assert [row["rank"] for row in shell.json("report", *files)["tables"]["ranks"]] == [0, 1]
    lines = [shell.run("report", name, "--table", "python_lines")[0] for name in files]
    assert [PLANTED in each for each in lines] == [False, True]
    assert ["add_squares" in each for each in lines] == [True, False]
