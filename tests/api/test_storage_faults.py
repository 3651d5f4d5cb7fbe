"""Each fault of a disk, a database or a file, in each state of a capture."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.faults import STATES, counts_in, kill_daemon, suspended
from support.storage_faults import STORAGE_FAULTS, TMP_MIB, storage_subject
from support.waiting import wait_for


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    with storage_subject(tmp_path_factory.mktemp("storage")) as private:
        yield private


@pytest.fixture
def small_tmp(subject):
    if subject.mounts is None:
        pytest.skip("this machine allows no mount namespace")


@pytest.mark.parametrize("fault", STORAGE_FAULTS)
def test_fault_in_every_state(subject, fault):
    if not subject.can_suffer(fault):
        pytest.skip("this machine allows no mount namespace")
    for state in STATES:
        subject.suffer(fault, state)
    subject.check_capture()


def test_a_capture_is_stopped_before_it_fills_the_disk(subject, small_tmp):
    # nsys records over 300 bytes a range: unstopped, this is twice what the disk holds.
    ranges = 2 * TMP_MIB * 2**20 // 300
    code = (
        "import nvtx, time\n"
        f"for n in range({ranges}):\n"
        "    nvtx.push_range('flood'); nvtx.pop_range()\n"
        "    if n % 1000 == 0: time.sleep(0.002)"
    )
    report_id = subject.kernel.post("start")["report_id"]
    kill_daemon(subject.server)  # The next one must keep watch too.
    assert subject.kernel.run(code).status == "ok"
    subject.assert_variables_kept()
    reply = subject.kernel.post("stop")
    assert (reply["report"]["id"], "stopped early" in reply["tool_output"]) == (report_id, True)
    assert 0 < counts_in(subject.server, report_id)["flood"] < ranges
    assert subject.kernel.post("stop", expect=409)["reason"] == "not_collecting"
    subject.check_capture()


def test_a_locked_database_loses_neither_outputs_nor_a_report(subject, tmp_path):
    server, marker = subject.server, tmp_path / "locked"
    code = f"import os, time\nwhile not os.path.exists('{marker}'): time.sleep(0.05)\nprint('said')"
    with ThreadPoolExecutor() as pool:
        refused = pool.submit(subject.kernel.post, "profile", code=code, expect=503)
        report_id = wait_for(lambda: subject.kernel.get()["report_id"])
        with subject.locked_database():
            marker.touch()
            assert "The cell ran" in refused.result()["message"]
    [output] = wait_for(lambda: server.get(f"reports/{report_id}/outputs")["outputs"])
    assert output["text"] == "said\n"

    report_id, expected = subject.capture("collecting")
    with subject.locked_database():
        assert subject.kernel.post("stop", expect=503)["reason"] == "database_locked"
        refusal = server.patch("settings", {"outputDirectory": "x"}, 503)
        assert refusal["reason"] == "database_locked"
        assert server.get("status")["tools"]["nsys"]
        assert server.connect("cellsight/v1/events").recv() == "", "it sent a false snapshot"
        kill_daemon(server)  # The file is in its place by now, but not listed.
    wait_for(lambda: server.get(f"reports/{report_id}")["state"] == "ready")
    assert counts_in(server, report_id) == expected


@pytest.mark.parametrize("fault", ["newer_database", "damaged_database"])
def test_a_daemon_that_starts_on_such_a_database_finishes_the_capture(subject, fault):
    report_id, expected = subject.capture("collecting")
    with getattr(subject, fault)():
        kill_daemon(subject.server)
        subject.kernel.post("stop", report_id=report_id)
        assert counts_in(subject.server, report_id) == expected


def test_no_room_at_all_to_write_a_report_spares_the_kernel(subject, small_tmp):
    """By how far it has come, nsys's agent then hangs, dies or finishes."""
    server = subject.server
    report_id, expected = subject.capture("finishing")
    with contextlib.ExitStack() as harm:
        with suspended(subject.part_of_nsys("--start-agent")):
            harm.enter_context(subject.filled(subject.tmp))
        wait_for(lambda: server.get(f"reports/{report_id}")["state"] != "working")
    subject.assert_variables_kept()
    table = server.request("GET", f"reports/{report_id}/tables/nvtx_sum")
    if table.ok:
        assert counts_in(server, report_id) == expected
    else:
        assert table.json()["reason"] != "report_too_new"
    subject.restart()
    subject.check_capture()
    subject.check_settled()
