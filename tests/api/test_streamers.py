"""NVIDIA's GUI through the REST API, against the stand-in engine."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.engine import GUI_COMMAND, NCU_IMAGE, NEWEST_TAG, NSYS_IMAGE, Engine
from support.exports import Export
from support.gui import (
    add_opaque_report,
    assert_shown_behind_a_password,
    open_gui,
    server_with_engine,
    use_engine,
)
from support.small_http import free_ports
from support.waiting import wait_for

NEWEST = f"{NSYS_IMAGE}:{NEWEST_TAG}"


@pytest.fixture(scope="module")
def engine():
    with Engine() as engine:
        yield engine


@pytest.fixture(scope="module")
def server(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("gui")
    flags = "--ServerApp.base_url=/base/", "--debug"
    with server_with_engine(engine, folder, *flags, env={"CELLSIGHT_DEBUG": "1"}) as server:
        yield server


@pytest.fixture(scope="module")
def report(server):
    return add_opaque_report(server)[0]


@pytest.fixture(autouse=True)
def fresh(server, engine):
    engine.reset()
    use_engine(server, engine)
    yield
    engine.refusals.clear()
    for streamer in server.get("streamers")["streamers"]:
        server.delete(f"streamers/{streamer['id']}")
    assert engine.containers == {}


def wait_until(server, streamer, **wanted):
    def probe():
        now = server.get(f"streamers/{streamer['id']}")
        return now if wanted.items() <= now.items() else None

    return wait_for(probe, what=wanted)


def test_a_report_is_shown_behind_a_password_until_it_is_closed(server, engine):
    report, content = add_opaque_report(server, "a b; $(x) é.ncu-rep")
    streamer = open_gui(server, report)
    assert (streamer["state"], streamer["name"]) == ("ready", report["name"])
    assert streamer["image"] == f"{NCU_IMAGE}:{NEWEST_TAG}"
    assert engine.lookups == ["/v2/repos/nvidia/devtools/nsight-streamer-ncu"]
    assert streamer["url"] == f"http://127.0.0.1:{streamer['http_port']}/"
    assert "127.0.0.1 was guessed" in streamer["warnings"][0]
    assert server.get("streamers") == {"streamers": [streamer]}

    assert_shown_behind_a_password(streamer, content)

    container, media = engine.container_of(streamer), streamer["media_port"]
    assert container.env["DEVTOOL_CMD"] == f"{GUI_COMMAND} /tmp/report.ncu-rep"
    assert container.env["TURN_PORT"] == container.env["CLIENT_TURN_PORT"] == str(media)
    assert container.ports == {
        8080: ("127.0.0.1", streamer["http_port"]),
        media: ("127.0.0.1", media),
    }
    assert not {"Binds", "Privileged", "NetworkMode"} & container.config["HostConfig"].keys()

    other = open_gui(server, report)
    assert len(other["password"]) >= 20
    assert other["password"] != streamer["password"]
    assert engine.container_of(other).env["TURN_PASSWORD"] != container.env["TURN_PASSWORD"]
    assert len(engine.pulls) == 1

    server.delete(f"streamers/{streamer['id']}")
    assert list(engine.containers.values()) == [engine.container_of(other)]
    assert server.get(f"streamers/{streamer['id']}", 404)["reason"] == "streamer_not_found"


def test_progress_is_announced_and_no_password_leaks(server, engine, report):
    use_engine(server, engine, turnHost="turn.example", turnPassword="planted-turn-secret")
    with server.events() as events:
        with engine.pull_held():
            streamer = open_gui(server, report, 202, wait=False)
            assert wait_until(server, streamer, state="pulling", fraction=0.25)["image"] == NEWEST
        wait_until(server, streamer, state="ready")
        server.delete(f"streamers/{streamer['id']}")
        events.until(lambda event: event == {"type": "streamer_removed", "id": streamer["id"]})

    news = [event["streamer"] for event in events.seen if event["type"] == "streamer"]
    states = list(dict.fromkeys(each["state"] for each in news))
    assert states == ["preparing", "pulling", "copying", "starting", "ready"]
    fractions = [each["fraction"] for each in news if each["state"] == "pulling"]
    assert fractions == [0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1]
    seen = json.dumps([events.seen, server.get("settings")]) + server.log()
    assert streamer["password"] not in seen
    assert "planted-turn-secret" not in seen


def test_settings_reach_the_container(server, engine, report):
    http, media = free_ports(2)
    turn = {"turnHost": "turn.example", "turnPort": 5349}
    pools = {"httpPorts": str(http), "mediaPorts": f"{media}:{media}"}
    use_engine(
        server,
        engine,
        host="lab.example",
        proxyDomain="gui",
        maxResolution="800x600",
        **turn,
        **pools,
    )
    streamer = open_gui(server, report, host="ignored.example")
    assert (streamer["url"], streamer["warnings"]) == (f"/base/gui/{http}/", [])
    container = engine.container_of(streamer)
    assert container.ports == {8080: ("127.0.0.1", http), media: ("", media)}
    expected = {
        "HOST_IP": "lab.example",
        "MAX_RESOLUTION": "800x600",
        **dict.fromkeys(["SELKIES_TURN_HOST", "CLIENT_TURN_HOST"], "turn.example"),
        **dict.fromkeys(["TURN_PORT", "CLIENT_TURN_PORT"], "5349"),
        **dict.fromkeys(["TURN_USERNAME", "CLIENT_TURN_USERNAME"], "nvidia"),
        **dict.fromkeys(["TURN_PASSWORD", "CLIENT_TURN_PASSWORD"], "nvidia"),
    }
    assert expected.items() <= container.env.items()


@pytest.mark.parametrize(
    ("ui", "newest", "local", "used", "pulled"),
    [
        ({}, NEWEST_TAG, ["2025.1.1"], NEWEST_TAG, True),
        ({}, NEWEST_TAG, [NEWEST_TAG], NEWEST_TAG, False),
        ({}, None, ["2025.9.1", "latest", "2025.10.1"], "2025.10.1", False),
        ({}, "../not a tag", ["latest"], "latest", False),
        ({}, None, [], "2026.1.1", True),
        ({"tagLookupUrl": ""}, NEWEST_TAG, [], "2026.1.1", True),
        ({"nsysTag": "2026.1.1"}, NEWEST_TAG, [NEWEST_TAG], "2026.1.1", True),
        ({"nsysImage": "mirror.example:5000/gui"}, NEWEST_TAG, ["7"], "7", False),
    ],
)
def test_which_image_is_used(server, engine, report, ui, newest, local, used, pulled):
    name = ui.get("nsysImage", NSYS_IMAGE)
    use_engine(server, engine, **ui)
    engine.newest_tag = newest
    for reference in [*(f"{name}:{tag}" for tag in local), f"{NCU_IMAGE}:2099.1"]:
        engine.add_image(reference)
    assert open_gui(server, report)["image"] == f"{name}:{used}"
    assert engine.pulls == [f"{name}:{used}"] * pulled
    assert len(engine.lookups) == (not ui)


def test_a_failed_pull_says_why_or_falls_back_on_a_local_image(server, engine, report):
    engine.registry[NEWEST] = "no space left on device"
    error = open_gui(server, report, 502)
    assert error["reason"] == "pull_failed"
    assert "no space left on device" in error["message"]
    del engine.registry[NEWEST]
    assert "manifest unknown" in open_gui(server, report, 502)["message"]
    assert server.get("streamers") == {"streamers": []}

    engine.add_image(f"{NSYS_IMAGE}:2025.1.1")
    streamer = open_gui(server, report)
    assert streamer["image"] == f"{NSYS_IMAGE}:2025.1.1"
    assert "manifest unknown" in streamer["warnings"][-1]

    engine.images[NEWEST] = ["PATH=/bin"]
    assert open_gui(server, report, 422)["reason"] == "image_unsuitable"


def test_the_pool_limits_open_reports_and_closing_frees_a_port(server, engine, report):
    *ports, foreign = free_ports(3)
    use_engine(server, engine, httpPorts=", ".join(map(str, [*ports, foreign])))
    body = {"report_id": report["id"]}
    with socket.create_server(("127.0.0.1", foreign)), ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: server.request("POST", "streamers", json=body), range(4)))
        opened = [reply.json() for reply in replies if reply.ok]
        assert sorted(each["http_port"] for each in opened) == ports
        refused = [reply.json() for reply in replies if reply.status_code == 409]
        assert [each["reason"] for each in refused] == ["ports_exhausted"] * 2
        assert "ui.httpPorts" in refused[0]["message"]

        server.delete(f"streamers/{opened[0]['id']}")
        assert open_gui(server, report)["http_port"] == opened[0]["http_port"]


def test_ports_that_only_the_engine_knows_to_be_taken_are_skipped(server, engine, report):
    a, b, c, d = free_ports(4)
    use_engine(server, engine, httpPorts=f"{a} {b}", mediaPorts=f"{c} {d}")
    engine.taken_ports = {a, c, d}
    assert "ui.mediaPorts" in open_gui(server, report, 409)["message"]
    engine.taken_ports = {a, c}
    streamer = open_gui(server, report)
    assert (streamer["http_port"], streamer["media_port"]) == (b, d)
    assert len(engine.containers) == 1


@pytest.mark.parametrize(
    ("request_line", "status", "answer", "reason"),
    [
        ("GET /version", 403, 403, "engine_forbidden"),
        ("POST /containers/create", 500, 502, "engine_failed"),
        ("PUT .*/archive", 500, 502, "engine_failed"),
        ("POST .*/start", 500, 502, "engine_failed"),
    ],
)
def test_a_refusal_is_quoted_and_leaves_nothing(
    server, engine, report, request_line, status, answer, reason
):
    engine.refusals[request_line] = (status, "the engine's own words")
    error = open_gui(server, report, answer)
    assert error["reason"] == reason
    assert "the engine's own words" in error["message"]
    assert engine.containers == {}


def test_a_long_refusal_is_cut_between_characters(server, engine, report):
    engine.refusals["POST .*/start"] = (500, "€" * 2000)
    assert open_gui(server, report, 502)["message"].endswith("answered 500: " + "€" * 1000)


def test_a_container_that_dies_is_quoted_without_its_password(server, engine, report):
    engine.on_start = lambda it: it.end(3, f"login {it.env['WEB_PASSWORD']}\nno display\n")
    error = open_gui(server, report, 502)
    assert error["reason"] == "streamer_ended"
    assert error["message"].endswith("status 3. Its last output:\nlogin ***\nno display")


def test_a_container_that_ends_later_is_noticed(server, engine, report):
    quitting, removed = open_gui(server, report), open_gui(server, report)
    engine.container_of(quitting).end()
    engine.containers.pop(engine.container_of(removed).name).end()
    for streamer, words in ((quitting, "status 0"), (removed, "removed")):
        failed = wait_until(server, streamer, state="failed", url=None, http_port=None)
        assert words in failed["error"]["message"]
    assert engine.containers == {}


def test_a_failed_removal_is_reported_and_made_up_for(server, engine, report):
    streamer = open_gui(server, report)
    engine.refusals["DELETE .*"] = (500, "device busy")
    assert "device busy" in server.delete(f"streamers/{streamer['id']}", 502)["message"]
    engine.refusals.clear()
    other = open_gui(server, report)
    assert list(engine.containers.values()) == [engine.container_of(other)]


def test_closing_ends_a_pull_and_the_request_that_waits_for_it(server, engine, report):
    with engine.pull_held(), ThreadPoolExecutor() as pool:
        waiting = pool.submit(open_gui, server, report, 409)
        wait_for(lambda: engine.pulls)
        [streamer] = server.get("streamers")["streamers"]
        server.delete(f"streamers/{streamer['id']}")
        assert waiting.result()["reason"] == "cancelled"
    assert "POST /containers/create" not in engine.requests


def test_a_streamer_closes_when_its_lease_runs_out(server, engine, report):
    renewed, forgotten = open_gui(server, report, lease_s=600), open_gui(server, report, lease_s=1)
    wait_for(lambda: len(server.get("streamers")["streamers"]) == 1)
    assert f"cellsight-{forgotten['id']}" not in engine.containers
    assert server.patch(f"streamers/{renewed['id']}", {"lease_s": 1}) == renewed
    wait_for(lambda: not server.get("streamers")["streamers"])


def test_a_running_streamer_needs_no_engine_and_their_number_is_limited(server, engine, report):
    use_engine(server, engine, defaultStreamerAddress="streamer.example:8080")
    streamer, *_ = (open_gui(server, report) for _ in range(32))
    assert (streamer["url"], streamer["password"]) == ("http://streamer.example:8080", None)
    assert report["file"] in streamer["warnings"][0]
    assert open_gui(server, report, 409)["reason"] == "too_many_streamers"
    assert engine.requests == engine.lookups == []


def test_bad_requests_are_refused_before_the_engine_is_asked(server, engine, report, tmp_path):
    assert server.post("streamers", {}, 400)["reason"] == "missing_field"
    assert open_gui(server, {"id": "none"}, 404)["reason"] == "report_not_found"
    assert open_gui(server, report, 400, host="a b")["reason"] == "invalid_host"
    for lease in (0, 86401, "60", 1.5):
        assert "lease_s" in open_gui(server, report, 400, lease_s=lease)["message"]
    assert server.patch("streamers/none", {}, 400)["reason"] == "missing_field"
    assert server.patch("streamers/none", {"lease_s": 5}, 404)["reason"] == "streamer_not_found"

    with Export(tmp_path / "export.sqlite") as export:
        export.range("step", 0, 900)
    exported = server.add_report(tmp_path / "export.sqlite")
    assert open_gui(server, exported, 422)["reason"] == "gui_cannot_open"

    swapped, _ = add_opaque_report(server, "swapped.nsys-rep")
    (server.root / "swapped.nsys-rep").unlink()
    assert "swapped.nsys-rep" in open_gui(server, swapped, 404)["message"]
    (server.root / "swapped.nsys-rep").symlink_to(tmp_path / "export.sqlite")
    assert "swapped.nsys-rep" in open_gui(server, swapped, 403)["message"]

    use_engine(server, engine, httpPorts="9003-9001")
    assert open_gui(server, report, 422)["reason"] == "invalid_port_pool"
    use_engine(server, engine, enabled=False)
    assert open_gui(server, report, 409)["reason"] == "gui_disabled"
    assert engine.requests == engine.lookups == []
