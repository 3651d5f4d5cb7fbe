"""Containers across stops and crashes, and Jupyter and the engine over TLS."""

import ssl
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from support.engine import Container, Engine
from support.gui import add_opaque_report, open_gui, use_engine
from support.tls import make_certificate
from support.waiting import wait_for


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


def names(*streamers):
    return {f"cellsight-{streamer['id']}" for streamer in streamers}


def crash(server):
    """Kills Jupyter and its daemon, neither of which gets to react to the other's end."""
    doomed = server.processes()
    for process in doomed:
        process.suspend()
    for process in doomed:
        process.kill()
    server.process.wait()
    wait_for(lambda: not server.processes())


def test_only_our_abandoned_containers_are_removed(engine, start_server):
    first = start_server(env=engine.env)
    use_engine(first, engine)
    report, _ = add_opaque_report(first)
    assert engine.requests == []
    crashed = open_gui(first, report)
    labels = engine.container_of(crashed).labels
    for name, their_labels in {"user": {**labels, "cellsight.home": "x"}, "database": {}}.items():
        engine.containers[name] = Container(name, {"Image": "x", "Labels": their_labels}, [])
    foreign = {"user", "database"}

    second = start_server(env=engine.env, folder=first.folder)
    living = open_gui(second, report)
    assert engine.containers.keys() == foreign | names(crashed, living)
    assert first.get("streamers") == {"streamers": [crashed]}

    crash(first)
    assert names(crashed) <= engine.containers.keys()
    first.start()
    wait_for(lambda: engine.containers.keys() == foreign | names(living))

    orphaned = open_gui(first, report)
    psutil.Process(first.get("status")["pid"]).kill()
    wait_for(lambda: not names(orphaned) & engine.containers.keys())

    # Stopping waits neither for a pull nor for the request that waits for it.
    engine.images.clear()
    engine.pulls.clear()
    with engine.pull_held(), ThreadPoolExecutor() as pool:
        pool.submit(second.request, "POST", "streamers", json={"report_id": report["id"]})
        wait_for(lambda: engine.pulls)
        second.stop()
    assert engine.containers.keys() == foreign

    engine.socket.unlink()
    error = open_gui(first, report, 503)
    assert error["reason"] == "engine_unavailable"
    assert str(engine.socket) in error["message"]


def test_https_for_the_page_and_for_a_tcp_engine(start_server, tmp_path):
    cert, key = make_certificate(tmp_path), tmp_path / "key.pem"
    (tmp_path / "ca.pem").symlink_to(cert)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED

    with Engine(tcp=True, tls=tls) as engine:
        env = {**engine.env, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(tmp_path)}
        server = start_server(f"--certfile={cert}", f"--keyfile={key}", env=env)
        server.verify = str(cert)
        use_engine(server, engine, host="127.0.0.1")
        streamer = open_gui(server, add_opaque_report(server)[0])
        assert (streamer["url"][:8], streamer["warnings"]) == ("https://", [])
        login = (streamer["username"], streamer["password"])
        assert requests.get(streamer["url"], auth=login, verify=cert, timeout=60).ok
        server.stop()
        assert engine.containers == {}
