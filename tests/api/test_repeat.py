"""Running code several times in one capture."""

import pytest

from support.captures import nvtx_counts, ranges_code

COUNTED = "runs += 1\n" + ranges_code("step", 2)


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx --python-sampling=false --sample=none")
    yield kernel
    kernel.shutdown()


def newest(kernel):
    report_id = kernel.server.get("reports", limit=1)["reports"][0]["id"]
    return kernel.server.get(f"reports/{report_id}")


def runs_of(report):
    return [(cell["run"], cell["status"]) for cell in report["cells"]]


def test_profile_repeats_its_code_and_gives_the_last_outputs(traced):
    traced.run("runs = 0")
    reply = traced.post("profile", code=f"{COUNTED}\nprint(runs)", repeat=3, cell_id="c")
    assert [each["text"] for each in reply["outputs"]] == ["3\n"]
    assert runs_of(reply["report"]) == [(0, "ok"), (1, "ok"), (2, "ok")]
    assert {cell["cell_id"] for cell in reply["report"]["cells"]} == {"c"}
    assert nvtx_counts(reply["report"]["file"]) == {"step": 6}


def test_a_magic_repeats_a_body_that_awaits_and_shows_its_last_value(traced):
    traced.run("import asyncio; runs, times = 0, 3")
    result = traced.run(
        f"%%nsys --repeat {{times}}\nawait asyncio.sleep(0.1)\n{COUNTED}\nruns * 100"
    )
    assert (result.status, result.outputs[0]["data"]["text/plain"]) == ("ok", "300")
    report = newest(traced)
    assert runs_of(report) == [(0, "ok"), (1, "ok"), (2, "ok")]
    assert nvtx_counts(report["file"]) == {"step": 6}
    rows = traced.server.get(f"reports/{report['id']}/tables/cells")["rows"]
    assert [row["total_ns"] >= 1e8 for row in rows] == [True] * 3


@pytest.mark.parametrize("by_magic", [False, True])
def test_a_run_that_fails_is_the_last(traced, by_magic):
    traced.run("runs = 0")
    code = "%%nsys --repeat=5\nruns += 1\nassert runs < 2"
    status = traced.run(code).status if by_magic else traced.post("profile", code=code)["status"]
    assert (status, traced.run("runs").text) == ("error", "2")
    assert runs_of(newest(traced)) == [(0, "ok"), (1, "error")]


def test_several_cells_are_one_run(traced):
    assert traced.post("start", args="--repeat 2")["repeat"] == 2
    for code in ["1", "2", "1"] * 2:
        traced.run(code)
    assert [cell["run"] for cell in traced.post("stop")["report"]["cells"]] == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "fields", [{"repeat": 0}, {"repeat": 101}, {"repeat": "3"}, {"args": "--repeat"}]
)
def test_a_bad_count_runs_nothing(traced, fields):
    assert traced.post("profile", code="1", expect=400, **fields)["reason"] == "invalid_repeat"


def test_start_cannot_repeat(traced):
    assert "cannot repeat" in traced.run("%nsys start --repeat 3").text
    assert traced.get()["state"] == "ready"
