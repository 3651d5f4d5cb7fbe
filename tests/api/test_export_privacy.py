"""What must stay out of an export is planted in every way in, and looked for in every form."""

import contextlib
import html
import re
import subprocess
import sys
import uuid

import pytest

from support.exports import PID, Export, global_id
from support.jupyter import Server
from support.manifests import manifest_of
from support.reports import MS, ncu_sample
from support.traces import ReadTrace

SECRET = f"tok_{uuid.uuid4().hex}"
OUTPUT = "patient 4711 has a result"
CELL = """\
import ctypes, os, sys, time, nvtx
secret = os.environ["PLANTED"]
line = "patient " + str(4700 + 11) + " has a " + "result"
print(line, flush=True); os.write(1, line.encode()); os.write(2, line.encode())
ctypes.CDLL(None).prctl(15, secret.encode())
with nvtx.annotate("fetch https://host/?key=" + secret):
    time.sleep(0.05)
with nvtx.annotate(secret[:20]):
    time.sleep(0.05)
with nvtx.annotate("eval: proprietary_total = sum(i * 3 for i in range(COUNT))"):
    proprietary_total = sum(i * 3 for i in range(COUNT))
"""


def pieces(text):
    return {text[start : start + 8] for start in range(len(text) - 7)}


def found_in(exports, texts):
    """Which of the texts are in which export, as they are or escaped."""
    read = {name: html.unescape(data.decode(errors="replace")) for name, data in exports.items()}
    return {(name, text) for name, whole in read.items() for text in texts if text in whole}


def export_all(terminal, folder, file, *flags, other=None):
    names = [folder / name for name in ("page.html", "trace.pftrace", "comparison.html")]
    terminal.run("export", file, "--html", names[0], "--perfetto", names[1], *flags)
    terminal.run("export", "--compare", other or file, file, "--html", names[2], *flags)
    return {name.name: name.read_bytes() for name in names}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    private = Server(tmp_path_factory.mktemp("exports"), env={"PLANTED": SECRET})
    with contextlib.closing(private):
        yield private.start()


@pytest.fixture(scope="module")
def captures(server):
    """Two real captures of the cell, with different amounts of work."""
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx,osrt --python-sampling=true --sample=none")
    replies = [kernel.post("profile", code=CELL.replace("COUNT", n)) for n in ("10**6", "10**7")]
    assert OUTPUT in str(replies[1]["outputs"])
    return [reply["report"] for reply in replies]


def fetch_all(server, captures, **query):
    base, new = (capture["id"] for capture in captures)
    routes = [f"reports/{new}/export/html", f"reports/{new}/export/perfetto", "compare/export/html"]
    replies = [server.request("GET", r, params={"base": base, "new": new, **query}) for r in routes]
    assert all(reply.headers["Content-Disposition"].startswith("attachment") for reply in replies)
    return {route: reply.content for route, reply in zip(routes, replies)}


def test_a_capture_s_environment_and_output_are_in_no_export(server, captures, terminal, tmp_path):
    file = captures[1]["file"]
    whole = tmp_path / "whole.sqlite"
    subprocess.run(["nsys", "export", "-t", "sqlite", "-o", whole, file], check=True)
    assert SECRET.encode() in whole.read_bytes()
    served = fetch_all(server, captures)
    written = export_all(terminal, tmp_path, file, other=captures[0]["file"])
    assert found_in(served | written, {*pieces(SECRET), OUTPUT, str(server.root)}) == set()

    page, trace, _ = served.values()
    assert trace == written["trace.pftrace"]
    names = ReadTrace(trace).totals("nvtx").keys()
    assert {"fetch https://host/?key=[hidden]", "[hidden]"} <= names
    for section in "Findings", "Timeline", "Source", "Flame graph", "Tables":
        assert f">{section}</h2>".encode() in page
    assert len(found_in(served, ["proprietary_total = sum(i * 3"])) == 3


def test_no_source_leaves_the_code_out_and_the_findings_as_they_are(server, captures):
    served = fetch_all(server, captures, no_source="true")
    code = ["proprietary", "i * 3", "import ctypes", "time.sleep(0.05)", "os.environ", "prctl(15"]
    assert found_in(served, {*code, *pieces(SECRET)}) == set()
    page, trace, _ = served.values()
    findings = server.get(f"reports/{captures[1]['id']}/summary")["findings"]
    [hot] = [finding for finding in findings if finding["id"] == "hot_line"]
    assert "proprietary" in hot["message"]
    assert found_in({"page": page}, [hot["title"]])
    assert re.search(rb" in Cell[^<.]*, line 11\.", page)
    assert "eval: [code]" in ReadTrace(trace).totals("nvtx")


def test_nor_are_they_of_a_report_that_holds_the_output(terminal, nsys, tmp_path):
    (tmp_path / "job.py").write_text(CELL.replace("COUNT", "1000"))
    command = [nsys, "profile", "-t", "nvtx", "--sample=none", "--export=sqlite", "-o", "job"]
    command += [sys.executable, "job.py", "--password=open-sesame"]
    subprocess.run(command, cwd=tmp_path, env={**terminal.env, "PLANTED": SECRET}, check=True)
    whole = tmp_path / "job.sqlite"
    assert len(found_in({"report": whole.read_bytes()}, [SECRET, OUTPUT, "open-sesame"])) == 3
    written = export_all(terminal, tmp_path, whole)
    assert found_in(written, {*pieces(SECRET), OUTPUT, "sesame"}) == set()
    assert len(found_in(written, ["?key=[hidden]"])) == 3


def test_nor_is_the_command_line_that_a_manifest_holds(terminal, tmp_path):
    (tmp_path / "job.py").write_text(CELL.replace("COUNT", "10**6"))
    command = [sys.executable, "job.py", "--password=open-sesame"]
    run = [terminal.cellsight, "run", "-o", "job", "--sample=none", "--", *command]
    subprocess.run(run, cwd=tmp_path, env={**terminal.env, "PLANTED": SECRET}, check=True)
    file = tmp_path / "job.nsys-rep"
    assert "open-sesame" in manifest_of(file).read_text()
    private = {*pieces(SECRET), OUTPUT, "sesame", "--pass", sys.executable[:20], str(tmp_path)}
    written = export_all(terminal, tmp_path, file)
    assert found_in(written, private) == set()
    assert found_in(written, ["import ctypes"]) != set()
    written = export_all(terminal, tmp_path, file, "--no-source")
    assert found_in(written, {*private, "import ctypes", "proprietary", "sleep(0.05)"}) == set()


def test_nor_is_what_the_tool_and_the_system_say(terminal, tmp_path):
    """No environment is recorded here, so nothing tells these texts from others."""
    with Export(file := tmp_path / "run.sqlite") as export:
        export.string("LEAK in the string table")
        export.insert("DIAGNOSTIC_EVENT", severity=2, text="CUDA failed in `train --key LEAK`")
        export.insert("META_DATA_CAPTURE", name="PROCESS_0:ARGUMENT_0", value="--key=LEAK")
        export.insert("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="LEAK")
        export.insert("PROCESSES", globalPid=global_id(7, 0), pid=7, name="python --key LEAK")
        export.name_thread("python\nLEAK", pid=7)
        export.name_thread("pt_autograd_0", tid=PID + 1)
        export.range("%env TOKEN=LEAK", 0, MS, pid=7)
        export.range('os.environ["TOKEN"] = "LEAK"', 0, MS, tid=PID + 1)
        export.call("cudaLaunchKernel", 0, MS)
        for time in range(10):
            export.sample(time * MS, [("/home/LEAK/train.py", 3, "step")])
    assert "LEAK" in str(terminal.json("report", file)["findings"])
    written = export_all(terminal, tmp_path, file)
    assert found_in(written, ["LEAK"]) == set()
    assert len(found_in(written, ["pt_autograd_0", "train.py"])) == 6


@pytest.mark.parametrize(
    ("table", "name", "form"),
    [
        ("TARGET_INFO_SYSTEM_ENV", "DeviceEnvironment", "A=1;KEY={};B=;C=short"),
        ("META_DATA_CAPTURE", "PROCESS_0:ENVIRONMENT_VARIABLE", 'KEY="{}"'),
    ],
)
def test_a_recorded_value_is_hidden_wherever_it_is_quoted(terminal, tmp_path, table, name, form):
    values = ["8 bytes!", "pässwörd; and more", "s3://bucket/<private>/run?a=1&b=2/" + SECRET]
    with Export(file := tmp_path / "run.sqlite") as export:
        for start, value in enumerate(values):
            export.insert(table, name=name, value=form.format(value))
            export.range(f"short, then {value}.", start * MS, (start + 1) * MS)
            export.kernel(f"jit_{value}", start * MS, (start + 1) * MS)
    written = export_all(terminal, tmp_path, file)
    assert found_in(written, {piece for value in values for piece in pieces(value)}) == set()
    trace = ReadTrace(written["trace.pftrace"])
    assert trace.totals("nvtx") == {"short, then [hidden].": (3, 3 * MS)}
    cached = {path: path.read_bytes() for path in terminal.cache.rglob("*") if path.is_file()}
    assert found_in(cached, ["KEY="]) == set()


def test_also_where_ranges_are_named_together_with_n_for_their_numbers(terminal, tmp_path):
    value = "alpha-12-bravo34charlie"
    with Export(file := tmp_path / "run.sqlite") as export:
        export.insert("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value=f"KEY={value}")
        for n in range(12):
            export.range(f"step {n} of {value}", 10 * n * MS, (10 * n + 9) * MS)
            export.range(f"chunk{n} of {value}", 10 * n * MS, (10 * n + 8) * MS)
            export.kernel("gemm", (10 * n + 8) * MS, (10 * n + 9) * MS, launch=(10 * n * MS,) * 2)
    assert "alpha-N" in str(terminal.json("report", file)["findings"])
    written = export_all(terminal, tmp_path, file)
    assert found_in(written, ["alpha", "bravo", "charlie"]) == set()
    assert found_in(written, ["step N of [hidden]"])


def test_an_ncu_page_has_the_kernel_s_code_unless_told_and_no_session(terminal, ncu, tmp_path):
    file = ncu_sample(ncu, "sobelFloat")
    session = subprocess.check_output([ncu, "--import", file, "--page=session"], text=True)
    private = re.findall(r"(?m)^\s*(?:Host Name|Profiler Command Line)\s+(\S{6,})", session)
    launch = terminal.json("report", file, "--launch=0")
    [top, *_] = launch["source"]["files"]
    hottest = max(top["lines"], key=lambda line: line["samples"] or 0)
    code = hottest["text"].strip()
    page = {"page": terminal.run("export", file, "--html", "-")[0].encode()}
    assert found_in(page, [code, launch["bound"]]) == {("page", code), ("page", launch["bound"])}
    assert private
    assert found_in(page, [*private, top["file"]]) == set()

    page = {"page": terminal.run("export", file, "--html", "-", "--no-source")[0].encode()}
    lines = [line["text"].strip() for line in top["lines"] if len(line["text"] or "") > 20]
    assert found_in(page, filter(None, lines)) == set()
    assert found_in(page, [f">{hottest['line']}</td>"])
