"""The doctor, as a route and as a command."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path


def by_id(result):
    return {check["id"]: check for check in result["checks"]}


def test_the_route_follows_the_settings(server, nsys, request):
    checks = by_id(server.get("doctor"))
    for name in ("nsys", "importer", "ncu", "temp_folder", "output_folder"):
        assert (checks[name]["status"], checks[name]["fix"]) == ("ok", None), checks[name]
    assert str(nsys) in checks["nsys"]["detail"]
    if not Path("/proc/driver/nvidia").exists():
        assert checks["driver"]["status"] == checks["counters"]["status"] == "warn"
        assert "nvidia-smi" in checks["driver"]["fix"]

    reset = {"nsys": None, "ncu": None, "outputDirectory": None}
    request.addfinalizer(lambda: server.patch("settings", reset))
    nowhere = {"installationPath": "/nonexistent"}
    server.patch("settings", {"nsys": nowhere, "ncu": nowhere, "outputDirectory": "doctor/out"})
    (server.root / "doctor").touch()
    checks = by_id(server.get("doctor"))
    statuses = [checks[name]["status"] for name in ("nsys", "ncu", "output_folder")]
    assert statuses == ["fail", "warn", "fail"]
    assert "nsys.installationPath" in checks["nsys"]["fix"]


def test_the_command_finds_nsys_inside_nsight_compute(cellsight, ncu, tmp_path):
    env = {**os.environ, "PATH": "/usr/bin:/bin"}
    command = [cellsight, "doctor", "--json", "--ncu", ncu, "--output", tmp_path / "not/yet"]
    checks = by_id(json.loads(subprocess.run(command, env=env, capture_output=True).stdout))
    assert [checks[name]["status"] for name in ("nsys", "output_folder")] == ["ok", "ok"]
    assert not (tmp_path / "not").exists()


def test_the_command_fails_with_the_fix(cellsight):
    command = [cellsight, "doctor", "--nsys=/nonexistent", "--ncu=/nonexistent"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.startswith("fail  Nsight Systems: ")
    assert "Fix: Correct the setting nsys.installationPath" in done.stdout
    assert subprocess.run([cellsight, "doctor", "who"], capture_output=True).returncode == 2


def test_a_library_that_the_importer_lacks_is_named(cellsight, nsys, tmp_path):
    """The real importer, copied away from the libraries that come with it."""
    (importer,) = nsys.resolve().parents[1].glob("*linux-*/QdstrmImporter")
    shutil.copy(importer, tmp_path)
    wrapper = tmp_path / "nsys"
    wrapper.write_text(f'#!/bin/sh\nexec "{nsys}" "$@"\n')
    wrapper.chmod(0o755)
    done = subprocess.run([cellsight, "doctor", "--json", "--nsys", wrapper], capture_output=True)
    check = by_id(json.loads(done.stdout))["importer"]
    traced = subprocess.check_output(["ldd", tmp_path / importer.name], text=True)
    missing = re.findall(r"(\S+) => not found", traced)
    assert (check["status"], len(missing) > 1) == ("warn", True)
    assert [name for name in missing if name not in check["detail"]] == []
    assert "libdw1" in check["fix"]
