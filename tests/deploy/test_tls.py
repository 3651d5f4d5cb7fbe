"""Jupyter's own HTTPS, and nginx in front of it, each set up as the manual says."""

import json
from urllib.parse import urlsplit

import pytest
import websocket

from deployment import listening, manual_example, profile_a_cell
from support.engine import Engine
from support.gui import assert_shown_behind_a_password, open_gui, server_with_engine
from support.small_http import free_ports
from support.tls import make_certificate

NGINX_MAIN = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}
"""
HOST = "gpu.example"


def test_https_with_a_relative_certificate(start_server, tmp_path):
    (tmp_path / "root").mkdir()
    certificate = make_certificate(tmp_path / "root")
    server = start_server(*manual_example("HTTPS", "sh").split()[2:], folder=tmp_path)
    server.verify = certificate
    assert server.url.startswith("https://")
    profile_a_cell(server)


def localized(text, replacements):
    for old, new in replacements.items():
        text = text.replace(str(old), str(new))
    return text


@pytest.fixture(scope="module")
def engine():
    with Engine() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def proxied(tmp_path_factory, engine):
    """A server whose `url` is nginx's."""
    folder = tmp_path_factory.mktemp("nginx")
    with server_with_engine(engine, folder, config=manual_example("nginx", "python")) as server:
        port, *pools = free_ports(5)
        # Marked first, so that no port is replaced inside the number of another.
        ports = {old: f"<{i}>" for i, old in enumerate((9001, 9002, 49152, 49153))}
        ports.update({f"<{i}>": new for i, new in enumerate(pools)})
        addresses = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "127.0.0.1:8888": urlsplit(server.url).netloc,
            "/etc/nginx/tls": folder,
        }
        site = localized(manual_example("nginx", "nginx"), {**ports, **addresses})
        (folder / "site.conf").write_text(site)
        (folder / "nginx.conf").write_text(NGINX_MAIN)
        server.patch("settings", json.loads(localized(manual_example("nginx", "json"), ports)))
        server.verify = make_certificate(folder)
        server.url = f"https://127.0.0.1:{port}/jupyter/"
        with listening(["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"], port):
            yield server


@pytest.fixture(scope="module")
def report(proxied):
    return profile_a_cell(proxied)


def test_a_capture_downloads_through_nginx(proxied, report):
    download = proxied.jupyter("GET", f"files/{report['path']}")
    assert download.content == (proxied.root / report["path"]).read_bytes()


def test_nginx_passes_a_browsers_host_and_origin(proxied):
    login = proxied.jupyter("GET", f"lab?token={proxied.token}", headers={"Host": HOST})
    cookie = "; ".join(f"{name}={value}" for name, value in login.cookies.items())
    browser = {"header": {}, "cookie": cookie, "host": HOST}
    events = proxied.connect("cellsight/v1/events", origin=f"https://{HOST}", **browser)
    assert json.loads(events.recv())["type"] == "snapshot"
    events.close()
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        proxied.connect("cellsight/v1/events", origin="https://elsewhere.example", **browser)


def test_the_gui_is_served_under_the_proxy_domain(proxied, report):
    streamer = open_gui(proxied, report)
    assert streamer["url"] == f"/jupyter/gui/{streamer['http_port']}/"
    url = proxied.url.removesuffix("/jupyter/") + streamer["url"]
    content = (proxied.root / report["path"]).read_bytes()
    assert_shown_behind_a_password(streamer, content, url, proxied.verify)


def test_the_proxy_domain_reaches_no_port_outside_the_pool(proxied, engine):
    lookup_port = urlsplit(engine.settings["tagLookupUrl"]).port
    before = len(engine.lookups)
    assert proxied.jupyter("GET", f"gui/{lookup_port}/").status_code == 404
    assert len(engine.lookups) == before
