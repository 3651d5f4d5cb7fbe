"""Status, settings and the list of reports; and what bad requests get."""

import subprocess

import pytest

from support.exports import Export

UNKNOWN = "00000000-0000-0000-0000-000000000000"


def write_export(path):
    path.parent.mkdir(exist_ok=True)
    with Export(path) as export:
        export.range("range", 0, 1000)
    return path


def state_of(server):
    return server.get("settings"), [each["id"] for each in server.get("reports")["reports"]]


def test_status_names_the_real_tools(server, cellsight):
    status = server.get("status")
    version = subprocess.run([cellsight, "--version"], capture_output=True, text=True).stdout
    assert (version, status["warnings"]) == (f"cellsight {status['version']}\n", [])
    for tool in status["tools"].values():
        said = subprocess.run([tool["path"], "--version"], capture_output=True, text=True).stdout
        assert tool["version"] in said


def test_the_daemon_has_no_tcp_port_and_no_token(server):
    daemon = server.daemon()
    assert [each for each in daemon.net_connections("tcp") if each.status == "LISTEN"] == []
    assert "JUPYTER_TOKEN" not in daemon.environ()


def test_settings_merge_reset_and_keep_passwords_back(server):
    defaults = server.get("settings")
    with server.events() as events:
        assert events.snapshot["settings"] == defaults
        server.patch("settings", {"nsys": {"args": "-t nvtx"}, "ui": {"turnPassword": "hunter2"}})
        changed = server.patch("settings", {"nsys": {"installationPath": "/opt/x"}})
        assert changed["nsys"] == {"args": "-t nvtx", "installationPath": "/opt/x"}
        events.until(lambda event: event.get("settings") == changed)
    assert "hunter2" not in str(events.seen)
    assert server.patch("settings", {"nsys": {"args": None}})["nsys"]["args"] == ""
    assert server.patch("settings", {"nsys": None, "ui": None}) == defaults
    assert (server.data / "cellsight" / "cellsight.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "reason"),
    [
        ("PATCH", "settings", '{"nsys": ', 400, "invalid_json"),
        ("PATCH", "settings", "[]", 400, "invalid_json"),
        ("PATCH", "settings", b'{"outputDirectory": "\xff"}', 400, "invalid_json"),
        ("PATCH", "settings", '{"outputDirectory": "ok", "nsys": 1}', 400, "invalid_setting"),
        ("PATCH", "settings", '{"ui": {"enabled": "yes"}}', 400, "invalid_setting"),
        ("PATCH", "settings", '{"enableOnStart": "gdb"}', 400, "invalid_setting"),
        ("PATCH", "settings", '{"nsys": {"flags": ""}}', 400, "unknown_setting"),
        ("POST", "reports", "", 400, "missing_field"),
        ("POST", "reports", '{"path": 1}', 400, "invalid_field"),
        ("POST", "reports", '{"path": "a", "wait": "no"}', 400, "invalid_field"),
        ("POST", "reports", '{"path": "absent.nsys-rep"}', 404, "file_not_found"),
        ("POST", "reports", '{"path": "../data/cellsight/cellsight.db"}', 403, "path_outside_root"),
        ("GET", "reports?limit=0", "", 400, "invalid_field"),
        ("GET", "reports?cursor=x", "", 400, "invalid_field"),
        ("GET", f"reports/{UNKNOWN}", "", 404, "report_not_found"),
        ("DELETE", f"reports/{UNKNOWN}", "", 404, "report_not_found"),
        ("GET", f"kernels/{UNKNOWN}", "", 404, "kernel_not_found"),
        ("POST", f"kernels/{UNKNOWN}/enable", '{"tool": "nsys"}', 404, "kernel_not_found"),
        ("POST", f"kernels/{UNKNOWN}/enable", '{"tool": "gdb"}', 400, "invalid_field"),
        ("POST", f"kernels/{UNKNOWN}/stop", "", 404, "kernel_not_found"),
        ("POST", f"kernels/{UNKNOWN}/profile", "{}", 400, "missing_field"),
        ("GET", "nothing", "", 404, "route_not_found"),
        ("PUT", "status", "", 405, "method_not_allowed"),
        ("GET", "events", "", 400, "websocket_required"),
    ],
)
def test_a_bad_request_gets_its_4xx_and_changes_nothing(
    server, method, route, body, status, reason
):
    before = state_of(server)
    response = server.request(method, route, data=body)
    assert (response.status_code, response.json()["reason"]) == (status, reason)
    assert state_of(server) == before


def test_reports_are_added_once_paged_searched_and_deleted(server):
    files = [write_export(server.root / "listed" / f"Paged {n} ü.sqlite") for n in range(3)]
    with server.events() as events:
        ids = [server.add_report(file)["id"] for file in files]
        again = server.post("reports", {"path": "/listed/../listed/Paged 0 ü.sqlite"})
        assert (again["id"], again["index_state"]) == (ids[0], "ready")

        page = server.get("reports", q="paged", limit=2)
        rest = server.get("reports", q="paged", limit=2, cursor=page["next"])
        assert [each["id"] for each in page["reports"] + rest["reports"]] == ids[::-1]
        assert rest["next"] is None
        assert server.get("reports", q="paged%'")["reports"] == []

        server.delete(f"reports/{ids[0]}")
        server.delete(f"reports/{ids[1]}", file="true")
        events.until(lambda event: event == {"type": "report_removed", "id": ids[1]})
    assert [file.exists() for file in files] == [True, False, True]
    assert server.get(f"reports/{ids[0]}", expect=404)

    files[2].rename(files[2].with_name("moved.sqlite"))
    lost = server.get(f"reports/{ids[2]}")
    assert (lost["state"], lost["error"]["reason"]) == ("failed", "file_not_found")
    server.delete(f"reports/{ids[2]}", file="true")


def test_a_file_that_is_no_report_is_not_listed(server):
    (server.root / "notes.nsys-rep").write_text("only some notes")
    before = state_of(server)
    server.post("reports", {"path": "notes.nsys-rep"}, expect=422)
    assert state_of(server) == before
