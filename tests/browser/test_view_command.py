"""`cellsight view`: its page, and what its server keeps to itself."""

import shutil
import socket
import subprocess
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from playwright.sync_api import expect

from support.reports import HOSTILE, ncu_sample, write_steps
from support.view import Page, ViewServer

# What a user's own servers may be set to. None of it may reach this one.
CARELESS_CONFIG = {
    "ServerApp": {"ip": "0.0.0.0", "jpserver_extensions": {"jupyter_server_terminals": True}},
    "IdentityProvider": {"token": ""},
}
RANGES = "import nvtx\nfor _ in range(5):\n    with nvtx.annotate('load'): sum(range(100000))"
NAME = "a <!--<script> ü.nsys-rep"
KERNEL_REPORT = "addConstDouble.ncu-rep"


@pytest.fixture(scope="module")
def view(cellsight, nsys, ncu, tmp_path_factory):
    """Serves a real report of each tool. Beside them lies one that was not named."""
    folder = tmp_path_factory.mktemp("view")
    server = ViewServer(cellsight, folder, NAME, KERNEL_REPORT, config=CARELESS_CONFIG)
    with closing(server):
        record = [nsys, "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "-o", "made"]
        command = [*record, *server.python, "-c", RANGES]
        subprocess.run(command, cwd=server.root, env=server.env, check=True, capture_output=True)
        (server.root / "made.nsys-rep").rename(server.root / NAME)
        shutil.copyfile(ncu_sample(ncu, "addConstDouble"), server.root / KERNEL_REPORT)
        write_steps(server.root / "other.sqlite")
        yield server.start()


@pytest.fixture
def start_view(cellsight, browser, tmp_path):
    """Gives the Viewer of a new `cellsight view`."""
    with ExitStack() as stack:

        def start(*argv):
            server = stack.enter_context(closing(ViewServer(cellsight, tmp_path / "user", *argv)))
            return stack.enter_context(closing(Page(browser, server.start()))).open()

        yield start


def brightness(viewer):
    colour = viewer.root.evaluate("root => getComputedStyle(root).backgroundColor")
    return int(colour.removeprefix("rgb(").split(",")[0])


def test_an_nsys_and_an_ncu_report_open_in_light_and_dark(browser, view):
    with closing(Page(browser, view, color_scheme="dark")) as page:
        viewer = page.open()
        assert page.page.url == view.url, "the token leaves the address bar"
        expect(page.page).to_have_title(f"{NAME} – Cellsight")  # noqa: RUF001
        viewer.tab("Ranges")
        ((name, *_, count),) = viewer.cells("Ranges")
        assert (name, count) == ("load", "5")
        viewer.rows("Ranges").click()
        expect(viewer.details).to_contain_text("NVTX range")
        with page.page.expect_download() as saved:
            viewer.button("Download this table as CSV").click()
        assert "load" in saved.value.path().read_text()

        page.tab("addConstDouble").click()
        viewer.settle()
        expect(viewer.rows("Launches")).to_contain_text(["addConstDouble"])

        assert brightness(viewer) < 64
        page.page.get_by_role("button", name="Use the light theme").click()
        page.page.reload()
        viewer.settle()
        assert brightness(viewer) == 255


def test_it_listens_on_loopback_and_wants_its_token(view):
    sockets = psutil.Process(view.process.pid).net_connections()
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(view.url).port)]
    for path in ("", "page/page.js", "cellsight/v1/reports", "cellsight/v1/events"):
        for headers in ({}, {"Authorization": "token wrong"}):
            response = view.jupyter("GET", path, headers=headers, allow_redirects=False)
            assert response.status_code == 403 or "/login" in response.headers["Location"], path
    assert (
        view.jupyter("GET", "", headers={**view.headers, "Host": "example.org"}).status_code == 403
    )
    assert view.login not in view.log()


def test_it_hands_out_no_kernel_terminal_or_other_file(view):
    for path in ("api/kernels", "api/sessions", "api/terminals", "api/shutdown", "api/contents"):
        for method in ("GET", "POST"):
            assert view.jupyter(method, path).status_code in (403, 404), (method, path)
    for path in (f"files/{NAME}", "page/%2e%2e/package.json", "lab"):
        assert view.jupyter("GET", path).status_code in (403, 404), path

    other = view.root / "other.sqlite"
    for path in ("other.sqlite", other, f"../../../../..{other}", f"{NAME}/../other.sqlite"):
        assert view.request("POST", "reports", json={"path": str(path)}).status_code in (403, 404)
    named = view.post("reports", {"path": NAME})
    view.delete(f"reports/{named['id']}", expect=403, file="true")
    view.patch("settings", {"nsys": {"installationPath": "/bin/sh"}}, expect=403)
    assert (view.root / NAME).exists()
    assert not list(view.data.rglob("*.db")), "the user's own list of reports is not opened"


def test_two_reports_of_one_name_are_compared_and_ctrl_c_leaves_nothing(start_view, tmp_path):
    for folder, kernel_ms in (("before", 8), ("after", 4)):
        (tmp_path / folder).mkdir()
        write_steps(tmp_path / folder / "run.sqlite", kernel_ms)
    viewer = start_view("--compare", tmp_path / "before/run.sqlite", tmp_path / "after/run.sqlite")
    expect(viewer.root.get_by_label("Verdict")).to_have_attribute("data-tone", "faster")
    viewer.root.get_by_title("Open after/run").click()
    expect(viewer.root.get_by_label("Findings")).to_contain_text(HOSTILE)

    server = viewer.lab.server
    viewer.page.goto("about:blank")
    assert server.interrupt() == 0
    assert not [path for path in server.tmp.rglob("*") if path.name != "runtime"]
    with pytest.raises(requests.ConnectionError):
        server.jupyter("GET", "")


def test_mistakes_are_named_in_the_terminal(cellsight, tmp_path):
    report = write_steps(tmp_path / "run.sqlite")
    shutil.copyfile(report, tmp_path / "caf\udce9.sqlite")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for argv, words in (
            (["gone.nsys-rep"], "cannot open gone.nsys-rep: No such file"),
            ([report.with_name("caf\udce9.sqlite")], "is not UTF-8"),
            (["--compare", report], "two reports or two folders"),
            (["run.sqlite.cellsight.json"], "not its manifest"),
            (["--port", port, report], f"port {port}"),
        ):
            done = subprocess.run(
                [cellsight, "view", "--no-browser", *argv],
                cwd=tmp_path,
                capture_output=True,
                text=True,
                timeout=120,
            )
            assert (done.returncode, done.stdout) == (2, "")
            assert words in done.stderr
