"""Whether this machine's nsys makes reports at all. These need no GPU."""

import pytest
from on_gpu import newest_report, run_ok, summary, umask_of

from support.waiting import wait_for

BUSY = """\
import time
def busy(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: sum(range(10_000))
busy(1)
"""


@pytest.fixture(scope="module")
def profiled(server):
    kernel = server.start_kernel()
    kernel.enable("nsys")
    yield kernel
    kernel.shutdown()


def test_the_doctor_finds_nsys_and_an_importer_that_starts(server):
    checks = [each for each in server.get("doctor")["checks"] if each["id"] in ("nsys", "importer")]
    assert [each["status"] for each in checks] == ["ok", "ok"], checks


def test_a_capture_gives_a_report_with_its_cell_and_its_hot_line(server, profiled):
    report = profiled.post("profile", code=BUSY)["report"]
    assert report["name"].endswith(".nsys-rep")
    found = summary(server, report)
    assert [cell["total_ns"] > 0.9e9 for cell in found["cells"]] == [True]
    (hot,) = (each for each in found["findings"] if each["id"] == "hot_line")
    assert "sum(range(10_000))" in hot["message"]


def test_an_interrupted_magic_leaves_the_kernel_and_a_report(server, profiled, tmp_path):
    marker = tmp_path / "running"
    body = f"import time\nkept = 7\nopen('{marker}', 'w').close()\nwhile True: time.sleep(0.05)"
    pending = profiled.send(f"%%nsys -o interrupted\n{body}")
    wait_for(marker.exists)
    profiled.interrupt()
    assert "KeyboardInterrupt" in pending().text
    report = newest_report(server)
    assert (report["name"], report["state"]) == ("interrupted.nsys-rep", "ready")
    assert run_ok(profiled, "kept") == "7"


def test_the_umask_is_a_plain_kernels(profiled, kernel):
    assert umask_of(profiled) == umask_of(kernel)
