"""A cell's time is its own, with the GPU work that it queued and without anybody else's cell."""

import json
import subprocess
import uuid
from datetime import datetime
from pathlib import Path

import pytest

from support.captures import nvtx_counts, ranges_code, wrap_nsys
from support.waiting import wait_for

# One device, whose queue is a time to sleep. While a wait lasts, the file `waiting` exists.
DRIVER = r"""
#include <fcntl.h>
#include <unistd.h>
static volatile int queued_ms, failure;
void queue(int ms, int code) { queued_ms = ms; failure = code; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDevicePrimaryCtxGetState(int d, unsigned *flags, int *active) { *active = 1; return 0; }
int cuDevicePrimaryCtxRetain(long *context, int d) { *context = 1; return 0; }
int cuDevicePrimaryCtxRelease_v2(int d) { return 0; }
int cuCtxGetCurrent(long *context) { *context = 0; return 0; }
int cuCtxPushCurrent_v2(long context) { return 0; }
int cuCtxPopCurrent_v2(long *context) { return 0; }
int cuGetErrorName(int code, const char **name) { *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; return 0; }
int cuCtxSynchronize(void) {
    if (queued_ms > 0) close(creat("waiting", 0600));
    for (; queued_ms > 0; queued_ms -= 100) usleep(100000);
    unlink("waiting");
    int code = failure;
    failure = 0;
    return code;
}
"""
QUICK = "-t nvtx,osrt --python-sampling=false"


@pytest.fixture(scope="module")
def traced(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    build = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc", "-"]
    subprocess.run([*build, "-o", folder / "libcuda.so.1"], input=DRIVER, text=True, check=True)
    kernel = server.start_kernel()
    kernel.enable(args=QUICK)
    kernel.folder = folder
    kernel.prepare(
        f"import ctypes, os, time\nos.chdir({str(folder)!r})", "gpu = ctypes.CDLL('./libcuda.so.1')"
    )
    yield kernel
    kernel.shutdown()


def seconds(cell):
    started, ended = (datetime.fromisoformat(cell[key][:-1]) for key in ("started", "ended"))
    return (ended - started).total_seconds()


def last_report(kernel):
    reports = kernel.server.get("reports")["reports"]
    newest = next(each for each in reports if each["kernel_id"] == kernel.id)
    return kernel.post("stop", report_id=newest["id"])["report"]


def by_rest(kernel, code):
    reply = kernel.post("profile", code=code)
    return reply["status"], str(reply["outputs"])


def by_button(kernel, code):
    kernel.post("start", source=code)
    result = kernel.run(code)
    return result.status, result.text


def by_magic(kernel, code):
    result = kernel.run(f"%%nsys\n{code}")
    return result.status, result.text


WAYS = pytest.mark.parametrize("capture", [by_rest, by_button, by_magic])


@pytest.mark.parametrize("capture", [by_rest, by_button])
def test_queued_gpu_work_counts_and_our_wait_is_nobodys_call(server, traced, capture):
    assert capture(traced, "gpu.queue(1500, 0)")[0] == "ok"
    report = last_report(traced)
    (cell,) = report["cells"]
    assert seconds(cell) >= 1.5
    assert (cell["status"], report["synced"]) == ("ok", True)
    tables = f"reports/{report['id']}/tables"
    assert server.get(f"{tables}/cells")["rows"][0]["total_ns"] > 1.4e9
    calls = [row["name"] for row in server.get(f"{tables}/osrt_sum")["rows"]]
    assert calls
    assert "usleep" not in calls
    assert "cellsight-wait" not in [row["name"] for row in server.get(f"{tables}/threads")["rows"]]


def test_outside_a_capture_nothing_waits(traced):
    traced.run("gpu.queue(0, 700)")
    assert traced.run("gpu.cuCtxSynchronize()").text == "700"


@WAYS
def test_a_cuda_error_in_queued_work_fails_the_cell(traced, capture):
    status, output = capture(traced, "gpu.queue(0, 700)")
    assert status == "error"
    assert "CUDA error 700 (CUDA_ERROR_ILLEGAL_ADDRESS)" in output
    report = last_report(traced)
    assert [cell["status"] for cell in report["cells"]] == ["error"]
    assert "CUDA error 700" in report["tool_output"]


@pytest.mark.parametrize("first_line", ["", "%%nsys\n"])
def test_the_wait_can_be_interrupted(traced, first_line):
    if not first_line:
        traced.post("start")
    result = traced.send(f"{first_line}gpu.queue(60_000, 0)")
    wait_for((traced.folder / "waiting").exists)
    traced.interrupt()
    assert "KeyboardInterrupt" in result().text
    report = last_report(traced)
    assert (traced.folder / "waiting").exists()
    assert ([cell["status"] for cell in report["cells"]], report["synced"]) == (
        ["interrupted"],
        False,
    )
    traced.run("gpu.queue(0, 0)")
    wait_for(lambda: not (traced.folder / "waiting").exists())


def ask(channel, channel_name, kind, content, **header):
    header = {"msg_id": str(uuid.uuid4()), "msg_type": kind, "version": "5.4", **header}
    message = {"header": {**header, "session": "side", "username": "test"}, "content": content}
    channel.send(
        json.dumps({**message, "channel": channel_name, "parent_header": {}, "metadata": {}})
    )

    def reply():
        while True:
            answer = json.loads(channel.recv())
            if (answer["channel"], answer["parent_header"].get("msg_id")) == (
                channel_name,
                header["msg_id"],
            ):
                return answer["content"]

    return reply


@pytest.mark.parametrize("first_line", ["", "%%nsys\n"])
def test_a_subshells_cells_neither_end_nor_shorten_a_capture(server, traced, tmp_path, first_line):
    if traced.run("import ipykernel; ipykernel.version_info[0] >= 7").text != "True":
        pytest.skip("this ipykernel has no subshells")
    channel = server.connect(f"api/kernels/{traced.id}/channels?session_id={uuid.uuid4()}")
    subshell = ask(channel, "control", "create_subshell_request", {})()["subshell_id"]

    def beside(code):
        content = {"code": code, "silent": False}
        return ask(channel, "shell", "execute_request", content, subshell_id=subshell)

    def awaiting(name):
        return f"while not os.path.exists({str(tmp_path / name)!r}): time.sleep(0.01)\n"

    def marking(name):
        return f"open({str(tmp_path / name)!r}, 'w').close()\n"

    earlier = beside(marking("beside") + awaiting("begun"))
    wait_for((tmp_path / "beside").exists)
    if not first_line:
        traced.post("start")
    code = (
        first_line + marking("begun") + awaiting("go") + "time.sleep(1)\n" + ranges_code("late", 2)
    )
    result = traced.send(code)
    assert earlier()["status"] == "ok"
    assert beside("1 / 0")()["status"] == "error"
    assert traced.get()["state"] == "collecting"
    (tmp_path / "go").touch()
    assert result().status == "ok"
    channel.close()
    report = last_report(traced)
    assert [(cell["source"], cell["status"]) for cell in report["cells"]] == [(code, "ok")]
    assert seconds(report["cells"][0]) >= 1
    assert nvtx_counts(report["file"])["late"] == 2


@pytest.mark.parametrize("capture", [by_rest, by_button])
def test_a_magic_cell_that_is_profiled_makes_one_capture(server, traced, capture):
    before = len(server.get("reports")["reports"])
    name = f"once_{capture.__name__}"
    status, output = capture(traced, f"%%nsys -o {name}\nprint('it', 'ran')")
    assert (status, "it ran" in output) == ("ok", True)
    report = last_report(traced)
    assert (report["name"], report["tool_output"]) == (f"{name}.nsys-rep", "")
    assert len(server.get("reports")["reports"]) == before + 1


def test_flags_that_only_the_kernel_can_read_are_said_to_be_unused(traced):
    assert by_rest(traced, "%%nsys -o run_{1 + 1}\npass")[0] == "ok"
    assert "its flags (-o run_2) were not used" in last_report(traced)["tool_output"]


def test_a_list_that_fails_does_not_free_the_kernel(kernel, use_nsys, tmp_path):
    slow_stop = 'case "$1" in sessions) exit 1 ;; stop) sleep 2 ;; esac'
    use_nsys(wrap_nsys(tmp_path, "s*", slow_stop))
    kernel.enable(args=QUICK)
    report = kernel.post("profile", code=ranges_code("inside", 1), wait=False, expect=202)["report"]
    kernel.run(ranges_code("after", 1))
    assert nvtx_counts(kernel.post("stop", report_id=report["id"])["report"]["file"]) == {
        "inside": 1
    }


def peak_mb(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith("VmHWM")).split()[1]) / 1024


def test_huge_messages_stay_out_of_an_idle_daemon_and_cost_no_other_output(server, traced):
    traced.run(
        "def publish(kind, topic):\n"
        "    k = get_ipython().kernel\n"
        "    k.session.send(k.iopub_socket, kind, {'text': 'x' * (64 << 20)}, ident=topic)"
    )
    daemon = server.daemon()
    Path(f"/proc/{daemon.pid}/clear_refs").write_text("5")
    before = peak_mb(daemon)
    traced.run(
        "publish('stream', b'stream.stdout')\n"
        "publish('error', get_ipython().kernel._topic('error'))"
    )
    traced.post("start")
    assert peak_mb(daemon) < before + 32
    traced.post("stop")

    code = "print('before', flush=True); display('x' * (64 << 20)); print('after')"
    texts = [each["text"] for each in traced.post("profile", code=code)["outputs"]]
    assert texts[0] == "before\nafter\n"
    assert "left out" in texts[1]
