"""Faults to bring on a kernel under the real nsys, and what must hold after each."""

import contextlib
import socket
from urllib.parse import urlsplit

import psutil
import requests

from support.captures import ranges_code, tool_processes
from support.waiting import wait_for

STATES = ("ready", "collecting", "finishing")
# Without samples a report is quick to write.
ARGS = "-t nvtx --python-sampling=false --sample=none"


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(process):
    process.kill()
    wait_for(lambda: is_gone(process))


@contextlib.contextmanager
def suspended(*processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


def kill_daemon(server):
    old = server.daemon()
    kill(old)

    def replaced():
        with contextlib.suppress(requests.RequestException):
            return server.request("GET", "status").json().get("pid", old.pid) != old.pid

    wait_for(replaced)


def counts_in(server, report_id):
    rows = server.get(f"reports/{report_id}/tables/nvtx_sum")["rows"]
    return {row["name"].removeprefix(":"): row["count"] for row in rows}


class Subject:
    """One kernel under nsys. Each method in FAULTS harms it, checks the state that is shown, and
    leaves it under nsys again."""

    def __init__(self, server):
        self.server = server
        self.captures = 0
        self._new_kernel()

    def _new_kernel(self):
        self.kernel = self.server.start_kernel()
        self.kernel.enable(args=ARGS)
        self._note_process()

    def _note_process(self):
        pid = int(self.kernel.run("import os; kept = 'state'; print(os.getpid())").text)
        self.process = psutil.Process(pid)

    def part_of_nsys(self, word):
        processes = [each for each in tool_processes(self.kernel) if word in each.cmdline()]
        return max(processes, key=psutil.Process.create_time)

    def assert_variables_kept(self):
        assert self.kernel.run("kept").text == "'state'"

    def _await_new_process(self):
        wait_for(lambda: is_gone(self.process))
        wait_for(lambda: self.kernel.get()["state"] == "ready")
        self._note_process()

    def interrupt(self):
        self.kernel.interrupt()
        self.assert_variables_kept()

    def restart(self):
        self.kernel.restart()
        self._await_new_process()

    def shutdown(self):
        self.kernel.shutdown()
        self.server.get(f"kernels/{self.kernel.id}", expect=404)
        wait_for(lambda: not tool_processes(self.kernel))
        self._new_kernel()

    def kill_kernel(self):
        restarts = self.server.log().count("restarting kernel")
        kill(self.process)
        wait_for(lambda: self.server.log().count("restarting kernel") > restarts)
        wait_for(lambda: set(tool_processes(self.kernel)) - self._before)
        self._await_new_process()

    def _lose_nsys(self, word):
        kill(self.part_of_nsys(word))
        state = wait_for(lambda: (now := self.kernel.get())["state"] == "off" and now)
        assert (state["error"]["reason"], state["next"]["tool"]) == ("tool_died", "nsys")
        self.assert_variables_kept()
        self.restart()

    def kill_agent(self):
        self._lose_nsys("--start-agent")

    def kill_launcher(self):
        self._lose_nsys("launch")

    def stall_nsys(self):
        with suspended(self.part_of_nsys("--start-agent"), self.part_of_nsys("launch")):
            assert self.kernel.get()["tool"] == "nsys"
            self.interrupt()

    def kill_daemon(self):
        before = self.kernel.get()
        kill_daemon(self.server)
        after = self.kernel.get()
        assert (after["tool"], after["args"]) == (before["tool"], before["args"])
        assert before["state"] == "finishing" or after == before
        self.assert_variables_kept()

    def kill_jupyter(self):
        self.server.process.kill()
        self.server.process.wait()
        self.server.restart()
        self._new_kernel()

    def kill_jupyter_and_daemon(self):
        daemon = self.server.daemon()
        daemon.suspend()
        self.server.process.kill()
        self.server.process.wait()
        kill(daemon)
        self.server.start()
        wait_for(lambda: not tool_processes(self.kernel))
        self._new_kernel()

    def drop_client(self):
        """Sends a `stop` or a `profile`, and hangs up before the reply."""
        collecting = self.kernel.get()["state"] == "collecting"
        verb, body = ("stop", "{}") if collecting else ("profile", '{"code": "dropped = True"}')
        url = urlsplit(self.server.url)
        with socket.create_connection((url.hostname, url.port)) as client:
            client.sendall(
                f"POST /cellsight/v1/kernels/{self.kernel.id}/{verb} HTTP/1.1\r\n"
                f"Host: {url.netloc}\r\nAuthorization: token {self.server.token}\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if not collecting:
                wait_for(lambda: self.kernel.run("dropped; del dropped").status == "ok")
            wait_for(lambda: self.kernel.get()["state"] != "collecting")

    def capture(self, state="finishing"):
        """Takes a capture as far as `state`. Returns its report's id and the ranges in it."""
        self.captures += 1
        report_id = self.kernel.post("start")["report_id"]
        assert self.kernel.run(ranges_code("work", self.captures)).status == "ok"
        if state == "finishing":
            self.kernel.post("stop", wait=False, expect=202)
        return report_id, {"work": self.captures}

    def check_capture(self):
        report_id, expected = self.capture()
        assert counts_in(self.server, report_id) == expected

    def suffer(self, fault, state):
        report_id, expected = (None, None) if state == "ready" else self.capture(state)
        kernel = self.kernel
        self._before = set(tool_processes(kernel))
        getattr(self, fault)()
        if report_id is not None:
            self._check_report(kernel, report_id, expected, fault)
        self.check_settled()

    def check_settled(self):
        wait_for(lambda: self.kernel.get()["state"] == "ready")
        wait_for(lambda: len(self._all_launches()) == 1, what="old launches to end")
        assert all(each["state"] != "working" for each in self.server.get("reports")["reports"])

    def _check_report(self, kernel, report_id, expected, fault):
        """The agent's death may cost the report, and a SIGKILL the events still in the kernel."""
        reply = self.server.request(
            "POST", f"kernels/{kernel.id}/stop", json={"report_id": report_id}
        )
        listed = {each["id"]: each for each in self.server.get("reports")["reports"]}
        assert listed[report_id]["state"] == ("ready" if reply.ok else "failed")
        assert reply.ok or fault == "kill_agent", reply.text
        if fault not in ("kill_agent", "kill_kernel"):
            assert counts_in(self.server, report_id) == expected

    def _all_launches(self):
        launches = set()
        for process in self.server.processes():
            with contextlib.suppress(psutil.Error):
                launches.add(process.environ().get("CELLSIGHT_LAUNCH"))
        return launches - {None}


KERNEL_FAULTS = ("interrupt", "restart", "shutdown", "kill_kernel", "drop_client")
HELPER_FAULTS = ("kill_agent", "kill_launcher", "stall_nsys", "kill_daemon")
SERVER_FAULTS = ("kill_jupyter", "kill_jupyter_and_daemon")
FAULTS = KERNEL_FAULTS + HELPER_FAULTS + SERVER_FAULTS
