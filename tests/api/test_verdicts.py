"""Each kind of verdict, in a cell's summary, through REST and at the command line's gate alike."""

import json
import re
import shutil
import uuid
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support.exports import EPOCH_NS, Export
from support.manifests import manifest_of, read_manifest
from support.reports import MS, Terminal, ncu_sample, write_steps
from support.waiting import wait_for

WORK = "time.sleep(0.3)"


@pytest.fixture(scope="module")
def terminal(cellsight, server):
    return Terminal(cellsight, server.folder / "cache")


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx --python-sampling=false --sample=none --cpuctxsw=none")
    kernel.prepare("import pathlib, time")
    yield kernel
    kernel.shutdown()


def new_cell():
    return {"notebook": "verdicts.ipynb", "cell_id": uuid.uuid4().hex}


def brief_of(server, report):
    return " ".join(server.get(f"reports/{report['id']}/brief", format="text").split())


@pytest.fixture(scope="module")
def judge(server, terminal):
    """The comparison of a capture with its baseline, once all three ways have agreed on it."""

    def judge(base, new):
        comparison = server.get("compare", base=base["id"], new=new["id"])
        assert comparison["message"] in brief_of(server, new)
        gate = ("compare", base["file"], new["file"], "--fail-if-slower=0")
        if comparison["reason"] in ("different_work", "incomplete"):
            error = terminal.json(*gate, status=2)
            assert (error["reason"], error["message"]) == (
                comparison["reason"],
                comparison["message"],
            )
        else:
            assert terminal.json(*gate, status=int(comparison["verdict"] == "slower")) == comparison
        return comparison

    return judge


def outcome(comparison):
    return comparison["verdict"], comparison["reason"]


def newest(server):
    return server.get("reports", limit=1)["reports"][0]


@pytest.mark.parametrize("by_magic", [False, True])
def test_two_cells_are_not_compared_with_one(server, traced, judge, by_magic):
    def capture(*sources):
        if by_magic:
            for source in ("%nsys start", *sources, "%nsys stop"):
                assert traced.run(source, cellId=cell["cell_id"]).status == "ok"
            return newest(server)
        traced.post("start", **cell)
        for source in sources:
            traced.run(source)
        return traced.post("stop")["report"]

    cell = new_cell()
    comparison = judge(capture(WORK, "time.sleep(0.1)"), capture("time.sleep(0.1)"))
    assert outcome(comparison) == ("unclear", "different_work")
    assert "ran 2 cells and the new capture 1" in comparison["message"]


def test_an_unfinished_run_gets_no_verdict_and_is_no_baseline(server, traced, judge, tmp_path):
    def cut_short(cut):
        begun, go_on = tmp_path / uuid.uuid4().hex, tmp_path / uuid.uuid4().hex
        traced.post("start", **cell)
        finish = traced.send(
            f"pathlib.Path('{begun}').touch()\n"
            f"while not pathlib.Path('{go_on}').exists(): time.sleep(0.01)"
        )
        wait_for(begun.exists)
        if cut == "interrupted":
            traced.interrupt()
            finish()
        report = traced.post("stop")["report"]
        if cut == "stopped":
            go_on.touch()
            finish()
        return report

    cell = new_cell()
    whole = traced.post("profile", code=WORK, **cell)["report"]
    unfinished = {
        "raised an error": traced.post("profile", code="time.slep(0.3)", **cell)["report"],
        "was interrupted": cut_short("interrupted"),
        "ran only partly": cut_short("stopped"),
    }
    for phrase, report in unfinished.items():
        comparison = judge(whole, report)
        assert (*outcome(comparison), comparison["measure"]) == ("unclear", "incomplete", None)
        assert phrase in comparison["message"]
        assert phrase in server.get(f"reports/{report['id']}/summary")["unfinished"]
        assert "This run did not finish." in brief_of(server, report)
        refusal = server.patch(f"reports/{report['id']}", {"pinned": True}, 422)
        assert refusal["reason"] == "incomplete"
    backward = server.get("compare", base=unfinished["was interrupted"]["id"], new=whole["id"])
    assert backward["reason"] == "incomplete"

    later = traced.post("profile", code=WORK, **cell)["report"]
    assert later["previous_id"] == whole["id"]
    assert judge(whole, later)["measure"]["id"] == "cell_time"
    manifest = read_manifest(later["file"])
    assert [each["time_ns"] >= 300 * MS for each in manifest["history"]] == [True]
    assert manifest["scheduling"]["running_ns"] > 0


def test_a_pinned_report_stays_the_baseline(server, traced, judge):
    def pin(report, pinned=True):
        assert server.patch(f"reports/{report['id']}", {"pinned": pinned})["pinned"] is pinned

    cell = new_cell()
    first, second, third = (traced.post("profile", code="1", **cell)["report"] for _ in range(3))
    pin(second)
    pin(first)
    assert server.get(f"reports/{second['id']}")["pinned"] is False
    message = judge(first, third)["message"]
    assert f"Against the pinned baseline: {message}" in brief_of(server, third)
    pin(first, False)
    message = judge(second, third)["message"]
    assert f"Since the last capture: {message}" in brief_of(server, third)
    assert "The last 3 captures" in brief_of(server, third)
    assert (
        server.patch(f"reports/{first['id']}", {"pinned": None}, 400)["reason"] == "missing_field"
    )


def test_a_file_has_the_time_of_its_recording_and_no_pin(server):
    with Export(server.root / "verdicts-old.sqlite", epoch_ns=10**18) as export:
        export.range("step", 0, MS)
    report = server.add_report(export.path)
    assert (report["recorded"][:19], report["pinned"]) == ("2001-09-09T01:46:40", None)
    assert server.patch(f"reports/{report['id']}", {"pinned": True}, 422)["reason"] == "no_cell"


# The rest needs exact times, or a GPU. So two captures of a cell get files that are made up.


def write_manifest(file, runs_ms, status="ok", **fields):
    def clock(ms):
        return datetime.fromtimestamp(EPOCH_NS / 1e9 + ms / 1e3, timezone.utc).isoformat()

    cells, now = [], 0
    for run, ms in enumerate(runs_ms):
        times = {"started": clock(now), "ended": clock(now + ms)}
        cells.append({"source": "work()", "status": status, "run": run, **times})
        now += ms
    manifest_of(file).write_text(json.dumps({"version": 1, "cells": cells, **fields}))


def cell_of(*runs_ms, events=lambda export: None, **fields):
    def write(file):
        with Export(file, duration_ns=sum(runs_ms) * MS) as export:
            export.range("work", 0, sum(runs_ms) * MS)
            events(export)
        write_manifest(file, runs_ms, **fields)

    return write


def launches(count, each_ms, every_ms):
    def add(export):
        for start in range(0, count * every_ms * MS, every_ms * MS):
            export.kernel("gemm", start + 2000, start + each_ms * MS, launch=(start, start + 1000))

    return add


@pytest.fixture(scope="module")
def captures(server, traced):
    cell = new_cell()
    reports = [traced.post("profile", code="1", **cell)["report"] for _ in range(2)]
    for report in reports:
        server.get(f"reports/{report['id']}/summary")
    return reports


@pytest.fixture
def judge_files(captures, judge):
    def judge_files(*writers):
        for report, write in zip(captures, writers):
            manifest_of(report["file"]).unlink(missing_ok=True)
            write(Path(report["file"]))
        return judge(*captures)

    return judge_files


def test_equal_slices_are_compared_by_step(judge_files):
    comparison = judge_files(
        lambda file: write_steps(file, kernel_ms=14, steps=20),
        lambda file: write_steps(file, kernel_ms=4, steps=40),
    )
    assert outcome(comparison) == ("unclear", "different_work")
    assert comparison["measure"]["id"] == "step_time"
    assert "Each step is 2.00x faster" in comparison["message"]
    [gemm] = [row for row in comparison["rows"] if row["kind"] == "kernel"]
    assert (gemm["base_ns"], gemm["new_ns"]) == (14 * MS, 4 * MS)


def test_a_first_run_s_costs_are_not_credited_to_the_edit(judge_files):
    def first_run(export):
        export.call("cuModuleLoadData", 0, 900 * MS)
        export.kernel("gemm", 901 * MS, 990 * MS, launch=(900 * MS, 901 * MS))

    comparison = judge_files(
        cell_of(1000, events=first_run), cell_of(100, events=launches(1, 89, 100))
    )
    assert outcome(comparison) == ("unclear", "different_work")
    assert re.search(r"The baseline was a first run: about 90\d ms", comparison["message"])


def test_slices_with_too_few_steps_are_compared_by_launch(judge_files):
    comparison = judge_files(
        cell_of(400, events=launches(2, 150, 200), status="stopped"),
        cell_of(400, events=launches(4, 90, 100), status="stopped"),
    )
    assert outcome(comparison) == ("unclear", "different_work")
    assert "Each launch is 1.67x faster" in comparison["message"]


def test_faster_kernels_do_not_make_a_run_faster(judge_files):
    comparison = judge_files(
        cell_of(1000, events=launches(2, 13, 100)), cell_of(1000, events=launches(2, 10, 100))
    )
    assert outcome(comparison) == ("unclear", "noise")
    assert comparison["message"].startswith("Kernels faster, run unchanged.")


def test_ranges_pair_by_their_folded_names(judge_files):
    def operators(first, each_ms):
        def add(export):
            for n in range(20):
                name = f"aten::mm, seq = {first + n}, op_id = {2 * first + n}"
                export.range(name, (10 * n + 1) * MS, (10 * n + 1 + each_ms) * MS)

        return add

    comparison = judge_files(
        cell_of(300, events=operators(0, 8)), cell_of(300, events=operators(500, 2))
    )
    assert {row["name"]: (row["new_count"], row["change"]) for row in comparison["rows"]} == {
        "aten::mm": (20, "faster"),
        "work": (1, "same"),
    }


def test_repeats_find_what_single_runs_cannot(server, captures, judge_files):
    single = judge_files(cell_of(100), cell_of(130))
    assert outcome(single) == ("unclear", "noise")
    assert single["measure"]["speedup_low"] < 1 < single["measure"]["speedup_high"]
    assert "--repeat 10" in single["message"]

    steady = (400, 98, 99, 100, 100, 100, 101, 102, 103, 160)
    repeated = judge_files(cell_of(*steady), cell_of(*(ms + 30 for ms in steady[:8])))
    assert outcome(repeated) == ("slower", None)
    assert (repeated["measure"]["base_ns"], repeated["measure"]["new_ns"]) == (100 * MS, 130 * MS)
    assert (
        "Median of 9 runs: 100 ms, from 98.0 ms to 160 ms, after a warm-up of 400 ms"
        in brief_of(server, captures[0])
    )

    wild = (400, 50, 60, 75, 90, 100, 120, 150, 180, 220)
    assert judge_files(cell_of(*wild), cell_of(*(ms + 30 for ms in wild)))["reason"] == "noise"


def test_a_sleep_needs_less_caution_than_a_loop(judge_files):
    def sleep_of(ms):
        return cell_of(ms, events=lambda export: export.os_call("clock_nanosleep", 0, ms * MS))

    assert outcome(judge_files(sleep_of(100), sleep_of(115))) == ("slower", None)


def test_a_disk_s_own_speed_is_not_put_down_to_the_edit(judge_files):
    def writes(count, each_ms, kib=1024):
        def add(export):
            for n in range(3 * count):
                export.os_call("write", n * each_ms * MS, (n + 1) * each_ms * MS)

        counted = {"running_ns": MS, "runnable_ns": 0, "io_bytes": 3 * count * kib * 1024}
        return cell_of(*[count * each_ms] * 3, events=add, scheduling=counted)

    drifted = judge_files(writes(100, 2), writes(100, 5))
    assert outcome(drifted) == ("unclear", "noise")
    assert "of the same size but 2.50x slower each" in drifted["message"]
    assert outcome(judge_files(writes(100, 6), writes(130, 5))) == ("slower", None)
    assert outcome(judge_files(writes(100, 6), writes(130, 4))) == ("unclear", "noise")
    # Fewer and larger writes are other calls, and no disk changes its speed fivefold.
    assert outcome(judge_files(writes(100, 4), writes(50, 6, kib=2048))) == ("unclear", "noise")
    assert outcome(judge_files(writes(100, 10), writes(100, 2))) == ("faster", None)


def test_a_core_s_own_speed_is_not_put_down_to_the_edit(judge_files):
    def run_of(ms, probe_us):
        counted = {"running_ns": ms * MS, "runnable_ns": 0, "probe_ns": probe_us * 1000}
        return cell_of(ms, scheduling=counted)

    drifted = judge_files(run_of(200, 100), run_of(400, 200))
    assert outcome(drifted) == ("unclear", "noise")
    assert "A fixed loop ran 2.00x slower than before" in drifted["message"]
    assert outcome(judge_files(run_of(400, 200), run_of(200, 100))) == ("unclear", "noise")
    steady = judge_files(run_of(200, 100), run_of(400, 110))
    assert (*outcome(steady), "fixed loop" in steady["message"]) == ("slower", None, False)
    assert outcome(judge_files(run_of(200, 100), run_of(600, 200))) == ("slower", None)
    # Code that waits for memory does not feel a slower core, so it earns no credit for one.
    assert outcome(judge_files(run_of(200, 100), run_of(200, 300))) == ("unclear", "noise")


def test_only_a_cell_that_computes_is_followed_by_a_probe(server, traced):
    busy = "end = time.thread_time() + 0.05\nwhile time.thread_time() < end: pass"

    def is_probed(report):
        return read_manifest(report["file"])["scheduling"].get("probe_ns", 0) > 0

    assert is_probed(traced.post("profile", code=busy, **new_cell())["report"])
    traced.run(busy)
    assert not is_probed(traced.post("profile", code="pass", **new_cell())["report"])
    traced.run(f"%%nsys\n{busy}")
    assert is_probed(server.get("reports")["reports"][0])


def test_time_spent_waiting_for_a_core_is_not_the_code_s(judge_files):
    def run_of(running_ms, runnable_ms):
        counted = {"running_ns": running_ms * MS, "runnable_ns": runnable_ms * MS}
        return cell_of(running_ms + runnable_ms, scheduling=counted)

    crowded = judge_files(run_of(100, 0), run_of(100, 200))
    assert (*outcome(crowded), crowded["busy"]) == ("unclear", "noise", True)
    assert "The machine was busy" in crowded["message"]
    assert outcome(judge_files(run_of(100, 150), run_of(300, 20))) == ("slower", None)


def test_earlier_captures_of_the_same_code_set_its_noise(server, traced, judge_files):
    cell = new_cell()
    traced.run("work = lambda: None")
    twice = [traced.post("profile", code="work()", **cell)["report"] for _ in range(2)]
    [earlier] = read_manifest(twice[1]["file"])["history"]

    def after(times_ms, new_ms, code=earlier["code"]):
        history = [{"code": code, "time_ns": ms * MS} for ms in times_ms]
        return judge_files(cell_of(100), cell_of(new_ms, history=history))["verdict"]

    calm, wild = [100, 101] * 5, [100, 170] * 5
    assert (after(calm, 135), after(calm, 135, code="other")) == ("slower", "unclear")
    assert (after(wild, 170), after([], 170)) == ("unclear", "slower")


def test_ncu_is_compared_run_by_run(terminal, ncu, tmp_path):
    files = [shutil.copy(ncu_sample(ncu, "sobelFloat"), tmp_path / f"{n}.ncu-rep") for n in "ab"]
    write_manifest(files[0], [100])
    write_manifest(files[1], [100, 100])
    assert terminal.json("compare", *files)["measure"]["speedup"] == pytest.approx(2, abs=0.01)
    # With a limit on launches, the report holds as many however often the cell ran.
    write_manifest(files[1], [100, 100], args=["-c", "1"])
    assert terminal.json("compare", *files)["measure"]["speedup"] == 1
