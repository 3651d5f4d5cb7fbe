"""Slow cells with a planted cause, on the real nsys: the first finding must name it."""

import pytest

from support.cases import Answer, cells_of, check, profile

LOOP = "for i in range(5_000_000)"
ANSWERS = {
    "first-call": Answer("one_time_cost", "import doctest", function="export"),
    "await": Answer("hot_line", "await asyncio.sleep(0.9)", ("await",), ("NumPy",), line=3),
    "child-script": Answer(
        "waiting_workers", "for i in range(n)", ("train.py",), ("executable",), 3, "slow_metric"
    ),
    "forked-pool": Answer("waiting_workers", "pool.map", ("2 worker processes", '"spawn"')),
    "gil": Answer("gil_contention", "for i in range(2_500_000)", ("4 threads",), function="score"),
    "library-code": Answer("hot_line", "np.linalg.pinv", ("Native", "pinv()"), ("NumPy", "arrays")),
    "line-continuation": Answer("hot_line", LOOP, ("Interpreted",), line=5),
    "numbered-ranges": Answer("hot_line", "time.sleep(0.002)", ("sleep",), line=3),
    "own-module": Answer(
        "hot_line", "if token not in seen:", ("mylib.py", "build_vocab()"), (), 4, "dedupe"
    ),
    "synchronous-writes": Answer("waiting_io", "os.write", ("Many small writes",), line=5),
    "time-magic": Answer("hot_line", LOOP, line=3),
    "idle-threads": Answer("hot_line", LOOP, line=2),
}


@pytest.fixture(scope="module")
def sampled(server):
    (server.root / "causes").mkdir(exist_ok=True)
    kernel = server.start_kernel(path="causes")
    kernel.enable()
    kernel.prepare("import nvtx")  # On a busy machine, this would outweigh the case that uses it.
    yield kernel
    kernel.shutdown()


@pytest.mark.parametrize("name", ANSWERS)
def test_the_first_finding_names_the_cause(server, sampled, name):
    route = profile(sampled, *cells_of(name))
    named, lines = check(server, route, ANSWERS[name])
    if name == "await":
        assert named["waiting_ns"] > 0.8e9
    if name == "idle-threads":
        assert named["share"] > 0.9
        assert named["waiting_ns"] < named["total_ns"] / 2
        assert "listen" not in [row["function"] for row in lines]
    if name == "numbered-ranges":
        ranges = server.get(f"{route}/tables/ranges")["rows"]
        assert [(row["name"], row["count"]) for row in ranges] == [("aten::mm", 300), ("save", 1)]
        assert ranges[0]["total_ns"] >= 0.6e9


# Makes a function what a worker gets from cloudpickle.
AS_PICKLED = """def renamed(code):
    inner = [renamed(each) if type(each) is type(code) else each for each in code.co_consts]
    return code.replace(co_filename="<dynamic-code>", co_consts=tuple(inner))
tally.__code__ = renamed(tally.__code__)"""
TALLY = "unit = 1\ndef tally(count):\n    return sum(i * i % 7 for i in range(count))"


def test_a_pickled_function_is_found_in_its_cell(server, sampled):
    namesake = "class Other:\n    def tally(self): pass\n    size = 1"
    route = profile(sampled, TALLY, AS_PICKLED, namesake, "tally(6**9)")
    check(server, route, Answer("hot_line", "sum(i * i % 7", line=3, function="tally"))


def test_a_pickled_function_of_no_cell_is_named_without_its_source(server, sampled):
    hidden = f"exec({TALLY!r}.replace('tally', 'count_up')); tally = count_up"
    route = profile(sampled, hidden, AS_PICKLED, "tally(6**9)")
    first = server.get(f"{route}/summary")["findings"][0]
    assert (first["file"], first["line"], first["function"]) == ("<dynamic-code>", 3, "count_up")


@pytest.mark.parametrize("magics", ["%%nsys\n%%time", "%%time\n%%nsys"])
def test_the_summary_lists_the_cell_under_its_magics(sampled, magics):
    result = sampled.run(f"{magics}\nx = '<b>'\nfor i in range(2_000_000): i * i")
    [brief] = (each["data"] for each in result.outputs if each["output_type"] == "display_data")
    text = brief["text/plain"]
    assert "line 4" in " ".join(text.split())
    [hot] = (row.split() for row in text.splitlines() if "  4  for i in" in row)
    assert float(hot[2].rstrip("%")) > 30
    assert "x = &apos;&lt;b&gt;&apos;" in brief["text/html"]
    assert text.count("No GPU data") == 1
    assert "nvidia-smi" not in text
