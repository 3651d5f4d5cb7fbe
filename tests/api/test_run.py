"""`cellsight run -- COMMAND`, with the real nsys."""

import json
import re
import signal
import subprocess
import sys
from datetime import datetime

import psutil
import pytest

from cellsight.inherited import USER_FILE
from support import ncu_stand_in
from support.captures import LOSSES, losing_nsys
from support.programs import Shell, finish
from support.reports import ncu_sample
from support.waiting import wait_for

PYTHON = (sys.executable, "-IS")
# Quick to record and to read.
LIGHT = ("--python-sampling=false",)
TRAIN = """\
import sys, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(1000))
print(sys.stdin.readline().strip().upper())
work(0.25)
"""
ODD_START = """
import os, resource, signal, sys
os.umask(0o027)
os.nice(1)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
os.dup2(os.open("extra", os.O_RDONLY | os.O_CREAT), 9)
os.execv(sys.argv[1], sys.argv[1:])
"""
NOTE = """
import json, os, re, sys
status = open("/proc/self/status").read()
print(json.dumps({
    "status": re.findall(r"(?:Umask|SigBlk|SigIgn|Cpus_allowed_list):.*", status),
    "limits": open("/proc/self/limits").read(),
    "place": [os.nice(0), os.getcwd(), os.environ.get("TMPDIR"), os.readlink("/proc/self/fd/9")],
    "words": sys.argv[1:],
}))
"""
WAITS = """
import os, signal, sys, time
signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"poked\\n"))
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
print(os.getpid(), flush=True)
time.sleep(200)
"""


@pytest.fixture
def shell(cellsight, nsys, tmp_path):
    return Shell(cellsight, tmp_path)


def seconds_of(run):
    started, ended = (datetime.fromisoformat(run[key][:-1]) for key in ("started", "ended"))
    return (ended - started).total_seconds()


def start_waiting(shell, *options):
    process = shell.start("run", "-o", "w", *LIGHT, *options, "--", *PYTHON, "-c", WAITS)
    return process, psutil.Process(int(process.stdout.readline()))


def test_a_program_is_profiled_listed_and_compared_with_its_last_run(shell, start_server):
    script = shell.root / "train.py"
    script.write_text(TRAIN)
    command = ("--", *PYTHON, "train.py")
    out, err = shell.run("run", "-o", "first", *command, typed="hello\n")
    assert out == "HELLO\n"
    assert "train.py, line 4" in " ".join(err.split())
    assert err.endswith("Report: first.nsys-rep\n")
    assert "Since the last" not in err
    manifest = shell.manifest("first.nsys-rep")
    assert manifest["files"] == {str(script): TRAIN}
    assert manifest["rank"] is None
    assert (shell.root / "first.nsys-rep").stat().st_mode & 0o777 == 0o600

    server = start_server(folder=shell.folder, lab=False)
    server.patch("settings", {"outputDirectory": "kept", "nsys": {"args": "--trace=nvtx,osrt"}})
    out, err = shell.run("run", "--json", *command, typed='{"not": json\n')
    result = json.loads(out)
    assert '{"NOT": JSON\n' in err
    assert (result["status"], result["exit_status"], result["error"]) == ("ok", 0, None)
    assert result["report"]["path"].startswith("kept/report_")
    assert result["report"]["args"] == ["--trace=nvtx,osrt"]
    assert "Since the last capture" in result["text"]
    assert result["comparison"]["verdict"] in ("unclear", "faster", "slower")
    new, first = server.get("reports")["reports"]
    assert (new["id"], new["origin"]) == (result["report"]["id"], "run")
    assert new["previous_id"] == first["id"]
    assert server.get(f"reports/{new['id']}/summary") == result["summary"]


def test_a_share_says_when_it_leaves_out_part_of_the_run(shell):
    (shell.root / "nap.py").write_text("import time\ntime.sleep(0.4)\n")
    script = f"sleep 0.5; {' '.join(PYTHON)} nap.py"
    result = json.loads(shell.run("run", "--json", "-o", "nap", "--", "sh", "-c", script)[0])
    assert "% of the time in your code)" in result["summary"]["findings"][0]["message"]
    (run,) = shell.manifest("nap.nsys-rep")["cells"]
    elapsed = re.search(r"Elapsed time: ([\d.]+) (m?s)", result["text"])
    seconds = float(elapsed[1]) / (1000 if elapsed[2] == "ms" else 1)
    assert seconds == pytest.approx(seconds_of(run), rel=0.01)


def test_time_at_a_def_line_is_explained(shell):
    code = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(32)\n"
    (shell.root / "fib.py").write_text(code)
    result = json.loads(shell.run("run", "--json", "--", *PYTHON, "fib.py")[0])
    hot = result["summary"]["findings"][0]
    assert hot["function"] == "fib"
    assert ("A `def` line stands for" in hot["message"]) == (hot["line"] == 1)


def test_it_inherits_what_it_would_have(shell):
    words = ("", "two words", "%q{HOME} $HOME", "--json", "caf\udce9")
    command = (*PYTHON, "-c", NOTE, *words)
    odd = (*PYTHON, "-c", ODD_START)
    plain = subprocess.check_output([*odd, *command], cwd=shell.root, env=shell.env)
    assert "Umask:\t0027" in json.loads(plain)["status"]
    out, _ = shell.run("run", *LIGHT, "--", *command, before=odd)
    assert json.loads(out) == json.loads(plain)


def test_the_gate_fails_a_slower_program_and_never_passes_a_failed_one(shell):
    def record(name, seconds, code=0):
        (shell.root / "input").write_text(f"{seconds} {code}\n")
        script = (
            "read seconds code; echo $seconds; [ $code = 0 ] || exit $code; exec sleep $seconds"
        )
        with (shell.root / "input").open() as file:
            words = ("run", "-o", f"ci/{name}", "--repeat", "3", *LIGHT, "--", "sh", "-c", script)
            return shell.run(*words, stdin=file, status=code)

    def gate(name, status):
        files = ("ci/base.nsys-rep", f"ci/{name}.nsys-rep")
        return shell.run("compare", *files, "--fail-if-slower", "10", status=status)[1]

    out, err = record("base", 0.01)
    assert out == "0.01\n" * 3
    assert "Median of 2 runs" in err
    runs = shell.manifest("ci/base.nsys-rep")["cells"]
    assert [(run["run"], run["exit_status"]) for run in runs] == [(0, 0), (1, 0), (2, 0)]
    gate("base", 0)

    # However long a loaded machine takes to start a program, this is several times as long.
    record("slow", round(4 * max(map(seconds_of, runs)) + 0.5, 2))
    assert "the limit is 10%" in gate("slow", 1)

    _, err = record("broken", 0, code=7)
    assert "The program failed" in err
    assert [run["status"] for run in shell.manifest("ci/broken.nsys-rep")["cells"]] == ["error"]
    assert "the program failed" in gate("broken", 2)


def test_an_interrupt_reaches_the_program_and_still_gives_the_report(shell):
    process, _ = start_waiting(shell, "--repeat", "5")
    process.send_signal(signal.SIGUSR1)
    assert process.stdout.readline() == "poked\n"
    process.send_signal(signal.SIGINT)
    _, err = finish(process, -signal.SIGINT)
    assert "KeyboardInterrupt" in err
    assert "The program was interrupted" in err
    [run] = shell.manifest("w.nsys-rep")["cells"]
    assert (run["status"], run["exit_status"]) == ("interrupted", 130)


def test_a_program_that_ends_politely_when_asked_has_not_finished(shell):
    process, program = start_waiting(shell)
    process.send_signal(signal.SIGTSTP)
    for each in (program, psutil.Process(process.pid)):
        wait_for(lambda each=each: each.status() == psutil.STATUS_STOPPED)
    process.send_signal(signal.SIGCONT)
    process.terminate()
    finish(process, 0)
    both = ("w.nsys-rep", "w.nsys-rep")
    assert "interrupted" in shell.run("compare", *both, "--fail-if-slower", "10", status=2)[1]


def test_killing_it_kills_the_program_and_leaves_only_the_report(shell, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("tmp")
    shell.env["TMPDIR"] = str(scratch)
    process, program = start_waiting(shell)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert not program.is_running()
    assert shell.manifest("w.nsys-rep")["cells"][0]["status"] == "interrupted"
    assert list(scratch.glob("cellsight*")) == []


def test_a_server_delivers_the_report_of_a_run_that_was_killed_whole(shell, start_server):
    server = start_server(folder=shell.folder, lab=False)
    shell.env["TMPDIR"] = str(server.tmp)
    process, _ = start_waiting(shell)
    [worker] = psutil.Process(process.pid).children()
    worker.kill()
    finish(process, -signal.SIGKILL)
    later = start_server(folder=shell.folder, lab=False, env={"TMPDIR": str(server.tmp)})
    wait_for(lambda: later.get("reports")["reports"][0]["state"] == "ready")
    assert shell.manifest("w.nsys-rep")["cells"][0]["status"] == "error"


def test_a_part_of_a_long_program_is_collected(shell):
    waits = "import os, time\nwhile not os.path.exists('done'): time.sleep(0.05)"
    scratch = shell.folder / "t"
    scratch.mkdir()
    part = ("-o", "part", "--delay", "0.2", "--duration", "0.3", *LIGHT)
    process = shell.start("run", *part, "--", *PYTHON, "-c", waits, env={"TMPDIR": str(scratch)})
    wait_for(lambda: list(scratch.glob("*/*/*/report.nsys-rep")))
    (shell.root / "done").touch()
    finish(process)
    [run] = shell.manifest("part.nsys-rep")["cells"]
    assert (run["status"], run["exit_status"]) == ("stopped", 0)
    assert seconds_of(run) >= 0.29


def test_a_variable_that_the_command_sets_is_not_kept(shell):
    out, _ = shell.run("run", "-o", "e", *LIGHT, "--", "env", "TOKEN=hunter2", "printenv", "TOKEN")
    assert out == "hunter2\n"
    manifest = shell.manifest("e.nsys-rep")
    assert manifest["cells"][0]["source"] == "env TOKEN=… printenv TOKEN"
    assert "hunter2" not in json.dumps(manifest)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("", 2, "a command after --"),
        ("-t nvtx touch ran", 2, "a command after --"),
        ("--tool perf -- touch ran", 2, "nsys or ncu"),
        ("--repeat 0 -- touch ran", 2, "from 1 to 100"),
        ("-o -- touch ran", 2, "needs a value"),
        ("-o .hidden -- touch ran", 2, "no dot in front"),
        ("-o plain/x -- touch ran", 2, "is a file, not a folder"),
        ("--rank 2/2 -- touch ran", 2, "counted from 0"),
        ("--delay nan -- touch ran", 2, "number of seconds"),
        ("--duration 1 --repeat 2 -- touch ran", 2, "Choose one"),
        ("--save out.ipynb -- touch ran", 2, "only for a notebook"),
        ("--tarce=nvtx -- touch ran", 2, "--trace"),
        ("--capture-range=nvtx -- touch ran", 2, "--delay and --duration"),
        ("-- no-such-program", 127, "no such command"),
        ("-- ./plain", 126, "name its interpreter"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(shell, words, status, cause):
    (shell.root / "plain").touch()
    result = shell.json("run", *words.split(), status=status)
    assert cause in f"{result['error']['message']} {result['error']['hint']}"
    assert (result["status"], result["report"]) == (None, None)
    assert shell.names("*") == ["plain"]


def use_installation(shell, tool, path):
    """As NVIDIA's extension would have left it."""
    file = shell.folder / "config" / "lab" / "user-settings" / USER_FILE
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({tool: {"installationPath": str(path)}}))


@pytest.mark.parametrize("command", LOSSES)
def test_nsys_is_started_again_if_it_crashes_before_the_program(shell, command):
    use_installation(shell, "nsys", losing_nsys(shell.folder, command, 2))
    out, err = shell.run("run", "-o", "once", *LIGHT, "--", "cat", typed="input\n")
    assert (out, err.count("Trying again")) == ("input\n", 2)
    assert shell.names() == ["once.nsys-rep"]
    assert len(shell.manifest("once.nsys-rep")["cells"]) == 1


def test_a_third_crash_is_told_in_words_for_a_shell(shell):
    use_installation(shell, "nsys", losing_nsys(shell.folder, "start", 3))
    error = shell.json("run", *LIGHT, "--", "touch", "ran", status=2)["error"]
    assert error["reason"] == "tool_died"
    assert "kernel" not in error["message"]
    assert "run the command again" in error["hint"]
    assert shell.names("*") == []


def test_ncu_profiles_the_whole_program(shell, ncu):
    stand_in = ncu_stand_in.install(shell.folder, ncu, ncu_sample(ncu, "addConstDouble"))
    use_installation(shell, "ncu", stand_in)
    launches = f"import runpy; runpy.run_path({ncu_stand_in.__file__!r})['launch']()"
    result = shell.json("run", "--tool=ncu", "-o", "k", "-c", "5", "--", *PYTHON, "-c", launches)
    assert result["summary"]["launches"] == 1
    assert result["report"]["name"] == "k.ncu-rep"
    assert shell.manifest("k.ncu-rep")["args"] == ["--launch-count=5"]

    result = shell.json("run", "--tool=ncu", "--", "true", status=2)
    assert (result["exit_status"], result["error"]["reason"]) == (0, "no_kernels")
    assert shell.json("run", "--tool=ncu", "--", "false", status=1)["status"] == "error"
