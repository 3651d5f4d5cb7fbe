"""The stand-in engine is faithful enough for the real docker client."""

import json
import shutil
import subprocess

import pytest
import requests

from support.engine import API_VERSION, GUI_COMMAND, NEWEST_TAG, NSYS_IMAGE, Engine
from support.small_http import free_ports

IMAGE = f"{NSYS_IMAGE}:{NEWEST_TAG}"


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


@pytest.fixture
def docker(engine, tmp_path):
    client = shutil.which("docker")
    if not client:
        pytest.skip("The docker client is not installed.")

    def run(*args, succeeds=True):
        # Nothing is inherited, so that no context of the user's can name a real engine.
        env = {**engine.env, "HOME": str(tmp_path), "DOCKER_CONFIG": str(tmp_path)}
        done = subprocess.run([client, *args], env=env, capture_output=True, text=True, timeout=60)
        assert (done.returncode == 0) == succeeds, done.stderr
        return (done.stdout if succeeds else done.stderr).strip()

    if not run("--version").startswith("Docker"):
        pytest.skip("The docker command is another program's alias.")
    return run


def test_the_docker_client_pulls_lists_and_inspects_images(docker, engine):
    assert docker("version", "--format", "{{.Server.APIVersion}}") == API_VERSION
    assert "No such image" in docker("image", "inspect", IMAGE, succeeds=False)
    assert "manifest unknown" in docker("pull", f"{NSYS_IMAGE}:1", succeeds=False)
    engine.registry[f"{NSYS_IMAGE}:2"] = "no space left on device"
    assert "no space left" in docker("pull", f"{NSYS_IMAGE}:2", succeeds=False)

    assert docker("pull", IMAGE).count("Pull complete") == 2
    engine.add_image("other:1")
    assert docker("images", NSYS_IMAGE, "--format", "{{.Repository}}:{{.Tag}}") == IMAGE
    [about] = json.loads(docker("image", "inspect", IMAGE))
    assert about["Config"]["Env"] == [f"DEVTOOL_CMD={GUI_COMMAND}"]


def test_the_docker_client_takes_a_container_through_its_life(docker, engine, tmp_path):
    [port] = free_ports(1)
    report = tmp_path / "a.nsys-rep"
    report.write_bytes(b"report")
    report.chmod(0o644)
    env = ["WEB_USERNAME=u", "WEB_PASSWORD=p", "DEVTOOL_CMD=gui /tmp/a.nsys-rep"]
    flags = ["--name=one", "--label=a=b", f"--publish=127.0.0.1:{port}:8080"]
    docker("create", *flags, *(f"--env={entry}" for entry in env), IMAGE)
    assert docker("ps", "--quiet") == ""
    docker("cp", str(report), "one:/tmp")
    docker("start", "one")

    listed = docker("ps", "--filter=label=a=b", "--format", "{{.Names}} {{.Ports}}")
    assert listed == f"one 127.0.0.1:{port}->8080/tcp"
    assert docker("ps", "--quiet", "--filter=label=a=c") == ""
    assert docker("container", "inspect", "--format", "{{.State.Running}}", "one") == "true"
    page = requests.get(f"http://127.0.0.1:{port}/", auth=("u", "p"), timeout=60)
    assert "/tmp/a.nsys-rep" in page.text
    engine.containers["one"].output = "hello\n"
    assert docker("logs", "one") == "hello"

    assert "container is running" in docker("rm", "one", succeeds=False)
    docker("rm", "--force", "one")
    assert engine.containers == {}
