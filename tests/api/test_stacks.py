"""The `functions` table, the call tree and a frame's source."""

import collections
import random

import pytest

from support.exports import PID
from support.stack_exports import BROKEN, INTERPRETER, JUPYTER, MS, SITE, StackExport, random_stacks

SCRIPT = "/work/train.py"
TOP = (SCRIPT, 9, "<module>")
WAIT = ("/env/lib/python3.11/threading.py", 320, "wait")
THREAD = ("/env/lib/python3.11/threading.py", 1002, "_bootstrap")
MATMUL = (f"{SITE}/numpy/linalg.py", 7, "matmul")
GEMM = ("void blas::gemm<float>(float*)", "/env/lib/libblas.so")


def about(milliseconds):
    return pytest.approx(milliseconds * MS, abs=MS // 100)


def route_of(server, export):
    route = f"reports/{server.add_report(export.path)['id']}"
    return lambda path, *args, **query: server.get(f"{route}/{path}", *args, **query)


def paths(tree):
    """{"outer;inner": node}"""
    names = []
    for node in tree["nodes"]:
        above = [] if node["parent"] is None else [names[node["parent"]]]
        names.append(";".join([*above, node["short_name"]]))
    return dict(zip(names, tree["nodes"]))


def totals(tree):
    return {path: node["total_ns"] for path, node in paths(tree).items()}


@pytest.fixture(scope="module")
def get(server):
    """A script that reads for 100 ms, and fits for 300 of which 200 are in BLAS."""
    with StackExport(server.root / "stacks.sqlite") as export:
        export.python(0, 100, [(SCRIPT, 2, "read"), TOP, *JUPYTER], runs=False)
        export.python(100, 200, [(SCRIPT, 5, "fit"), (SCRIPT, 4, "fit"), TOP, *JUPYTER])
        export.python(200, 400, [MATMUL, (SCRIPT, 6, "fit"), TOP, *JUPYTER])
        export.native(100, 200, [INTERPRETER, ("main", INTERPRETER[1]), BROKEN])
        export.native(200, 400, [GEMM, ("", "/env/lib/libumath.so"), INTERPRETER, BROKEN])
        for sleeper in range(1, 4):
            export.python(0, 400, [WAIT, (SCRIPT, 1, "listen"), THREAD], False, PID + sleeper)
        export.python(0, 400, JUPYTER, tid=PID + 9)
        export.native(0, 400, [("poll", "/lib/libc.so.6"), INTERPRETER], tid=PID + 9)
        export.name_thread("NSys PySampling", tid=PID + 10)
        export.native(0, 400, [("PyCode_Addr2Line", INTERPRETER[1]), BROKEN], tid=PID + 10)
    return route_of(server, export)


def test_functions_leave_out_sleepers_and_jupyter(get):
    rows = get("tables/functions")["rows"]
    assert {row["short_name"]: (row["kind"], row["self_ns"], row["total_ns"]) for row in rows} == {
        "matmul": ("library", about(200), about(200)),
        "gemm": ("native", about(200), about(200)),
        "fit": ("user", about(100), about(300)),
        "read": ("user", about(100), about(100)),
        "train.py": ("user", 0, about(400)),
        "(no symbol in libumath.so)": ("native", 0, about(200)),
    }
    assert [row["self_ns"] for row in rows] == sorted((r["self_ns"] for r in rows), reverse=True)
    [row] = get("tables/functions", start_ns=50 * MS + 7, end_ns=110 * MS, limit=1)["rows"]
    assert (row["function"], row["file"], row["self_ns"]) == ("read", SCRIPT, 50 * MS - 7)


def test_the_tree_in_both_directions(get):
    down = get("stacks")
    assert (down["total_ns"], down["threads"], down["matched_ns"]) == (about(400), 1, None)
    assert totals(down) == {
        "train.py": about(400),
        "train.py;fit": about(300),
        "train.py;read": about(100),
        "train.py;fit;matmul": about(200),
    }
    fit = paths(down)["train.py;fit"]
    assert (fit["line"], fit["self_ns"]) == (6, about(100))
    assert totals(get("stacks", bottom_up="true", start_ns=150 * MS)) == {
        "matmul": about(200),
        "matmul;fit": about(200),
        "matmul;fit;train.py": about(200),
        "fit": about(50),
        "fit;train.py": about(50),
    }


def test_native_frames_go_below_python_and_add_no_time(get):
    below = "train.py;fit;matmul;(no symbol in libumath.so)"
    added = {below: about(200), f"{below};gemm": about(200)}
    assert totals(get("stacks", native="true")) == {**totals(get("stacks")), **added}


def test_search_and_focus_reach_what_is_too_narrow_to_show(get):
    narrow = get("stacks", width=1, q="NumPy")
    assert (list(paths(narrow)), narrow["matched_ns"]) == (["train.py"], about(200))
    nodes = paths(get("stacks", q="mat"))
    assert [path for path, node in nodes.items() if node["matches"]] == ["train.py;fit;matmul"]
    focus = f"{nodes['train.py']['frame']},{nodes['train.py;read']['frame']}"
    assert list(paths(get("stacks", width=1, focus=focus))) == ["train.py", "train.py;read"]


def test_bad_questions_are_refused(get, server, sample):
    for focus in "x", "1,,2", "-1", "99999":
        assert get("stacks", 400, focus=focus)["reason"] == "invalid_field"
    assert get("stacks", 400, start_ns=2, end_ns=1)["reason"] == "invalid_window"
    assert get("frames/99999/source", 404)["reason"] == "unknown_frame"
    route = f"reports/{server.add_report(sample)['id']}"
    for path in "stacks", "frames/0/source":
        assert server.get(f"{route}/{path}", 422)["reason"] == "wrong_tool"


@pytest.mark.parametrize("switches", [True, False])
def test_workers_count_while_they_run_and_replace_a_cell_that_waits_for_them(server, switches):
    with StackExport(server.root / f"pool-{switches}.sqlite") as export:
        export.python(0, 200, [WAIT, TOP], runs=False)
        export.os_call("sem_wait", 0, 200 * MS)
        export.python(0, 200, [WAIT, THREAD], runs=False, tid=PID + 3)
        for worker, busy, idle in (1, (0, 100), (100, 200)), (2, (100, 200), (0, 100)):
            export.python(*busy, [(SCRIPT, 3, "score"), THREAD], switches, PID + worker)
            export.python(*idle, [WAIT, THREAD], False, PID + worker)
            export.os_call("sem_wait", idle[0] * MS, idle[1] * MS, tid=PID + worker)
    tree = route_of(server, export)("stacks")
    assert totals(tree) == {"_bootstrap": about(200), "_bootstrap;score": about(200)}
    assert tree["threads"] == 2


def test_a_tree_equals_brute_force_and_is_bounded_by_pixels(server):
    stacks = random.Random(1).choices(random_stacks(600, 12), k=1500)
    expected = collections.Counter()
    with StackExport(server.root / "random-stacks.sqlite") as export:
        for time, stack in enumerate(stacks):
            export.sample(time * MS, stack)
            names = [name.replace("<module>", "train.py") for _, _, name in reversed(stack)]
            names = [name for at, name in enumerate(names) if names[at - 1 : at] != [name]]
            expected.update({";".join(names[: end + 1]): MS for end in range(len(names))})
    get = route_of(server, export)
    for width in 1500, 20:
        wide = {path: ns for path, ns in expected.items() if ns * width >= len(stacks) * MS}
        assert totals(get("stacks", width=width)) == wide


def test_no_file_of_the_machine_is_read_for_a_frame(server, tmp_path):
    private = tmp_path / "private.py"
    private.write_text("secret = 1\n")
    with StackExport(server.root / "names-a-file.sqlite") as export:
        export.python(0, 30, [(str(private), 1, "<module>")])
        export.python(30, 40, [MATMUL, (str(private), 3, "<module>")])
    get = route_of(server, export)
    source = get(f"frames/{get('stacks')['nodes'][0]['frame']}/source")
    assert (source["file"], source["line"], source["source"]) == (str(private), 1, None)
    assert source["lines"] == [
        {"line": 1, "self_ns": 30 * MS, "total_ns": 30 * MS},
        {"line": 3, "self_ns": 0, "total_ns": 10 * MS},
    ]


def test_a_public_report_has_a_native_tree(server, shared_reports):
    route = f"reports/{server.add_report(shared_reports / 'cupy-power-iteration.sqlite')['id']}"
    tree = server.get(f"{route}/stacks")
    assert (tree["has_python"], {node["kind"] for node in tree["nodes"]}) == (False, {"native"})
    assert any("cupy" in node["function"] for node in tree["nodes"])
    assert not any("Broken" in node["function"] for node in tree["nodes"])
    # nsys took a sample every 2 ms.
    samples = sum(row["samples"] for row in server.get(f"{route}/tables/threads")["rows"])
    assert tree["total_ns"] == pytest.approx(samples * 2 * MS, rel=0.05)


def test_the_flags_of_the_installed_tools(server):
    assert "--trace" in server.get("tools/nsys/flags")["flags"]
    assert "--trace" not in server.get("tools/ncu/flags")["flags"]
    assert server.get("tools/gdb/flags", 404)["reason"] == "unknown_tool"
