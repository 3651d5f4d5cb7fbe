"""The reports of a job's ranks. tests/cases/check_jobs.py does the same under real launchers."""

import json
import socket
import subprocess

from support.programs import Shell, finish

OPEN_MPI = {"OMPI_COMM_WORLD_SIZE": "2", "PMIX_NAMESPACE": "first-launch"}
FINDS_MPI = "LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libmpi.so /bin/sh | grep -c 'libmpi.so =>'"
WAITS = ("--python-sampling=false", "--", "sh", "-c", f"{FINDS_MPI}; read line")


def test_launches_that_share_a_name_and_a_folder_stay_apart(cellsight, nsys, tmp_path):
    shell = Shell(cellsight, tmp_path)
    # Open MPI as a compute node has it, with no libmpi.so.
    subprocess.run(
        ["cc", "-shared", "-xc", "/dev/null", "-o", tmp_path / "libmpi.so.40"], check=True
    )
    shell.env["LD_LIBRARY_PATH"] = str(tmp_path)

    def start(rank, launch):
        variables = {**OPEN_MPI, "OMPI_COMM_WORLD_RANK": str(rank), "PMIX_NAMESPACE": launch}
        process = shell.start("run", "-o", "job", *WAITS, env=variables)
        assert process.stdout.readline() == "1\n"
        return process

    # The second launch begins while the first has no report yet, and with the other rank.
    early = [start(0, "first-launch"), start(1, "second-launch")]
    hints = [finish(process, typed="\n")[1] for process in early]
    assert "cellsight report job.rank*.nsys-rep" in hints[0]
    assert "Rank 1 of 2 wrote job_2.rank1.nsys-rep" in hints[1]
    # Each late rank finds its own launch by the reports alone.
    for process in [start(0, "second-launch"), start(1, "first-launch")]:
        finish(process, typed="\n")

    names = [f"{stem}.rank{rank}.nsys-rep" for stem in ("job", "job_2") for rank in (0, 1)]
    assert shell.names() == names
    assert shell.names(".*") == []
    manifests = [shell.manifest(name) for name in names]
    assert [each["rank"] for each in manifests] == [0, 1, 0, 1]
    jobs = [each["job"] for each in manifests]
    assert jobs[0] == jobs[1] != jobs[2] == jobs[3]
    for manifest in manifests:
        assert (manifest["world_size"], manifest["launcher"]) == (2, "openmpi")
        assert manifest["host"] == socket.gethostname()
        assert {"--trace=cuda,nvtx,osrt,mpi", "--mpi-impl=openmpi"} < set(manifest["args"])
        assert "-launch" not in json.dumps(manifest)
