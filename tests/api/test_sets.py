"""Several reports as one job: opening them, their clocks, their timeline, and comparing two."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import jobs
from support.exports import EPOCH_NS
from support.jobs import MS, US, write_job
from support.reports import Terminal


@pytest.fixture
def folder(server, request):
    return server.root / "".join(filter(str.isalnum, request.node.name))


def open_set(server, *paths):
    made = server.post("sets", {"paths": [str(path.relative_to(server.root)) for path in paths]})
    return f"sets/{made['id']}"


def rows(server, route, name, **query):
    return server.get(f"{route}/tables/{name}", **query)["rows"]


def refusal(server, *paths):
    response = server.request("GET", f"{open_set(server, *paths)}/summary")
    assert (response.status_code, response.json()["reason"]) == (422, "not_one_job")
    return response.json()["message"]


@pytest.fixture(scope="module")
def job(server):
    return write_job(server.root / "four_ranks", name="train.rank{}")


@pytest.fixture(scope="module")
def route(server, job):
    return open_set(server, job[0].parent)


def test_a_folder_its_files_and_their_ids_are_one_set(server, job, route):
    shown = server.get(route)
    assert shown["name"] == "train"
    assert [member["name"] for member in shown["members"]] == [path.name for path in job]
    assert open_set(server, *reversed(job), job[0]) == route
    ids = [member["report_id"] for member in shown["members"]]
    assert server.post("sets", {"ids": ids}) == shown
    summary = server.get(f"{route}/summary")
    assert summary["problems"] == summary["warnings"] == []
    assert [(row["rank"], row["host"], row["report_id"]) for row in summary["ranks"]] == [
        (number, f"node{number // 2}", id_) for number, id_ in enumerate(ids)
    ]
    assert [row["offset_ns"] for row in summary["ranks"]] == job.began_ns
    assert all(rows(server, route, name) for name in summary["tables"])


def test_the_command_line_says_what_the_server_says(server, job, route, cellsight, tmp_path):
    terminal = Terminal(cellsight, tmp_path)
    served = server.get(f"{route}/summary")
    for operands in job, [job[0].parent], [job[0].parent / "train.*"]:
        printed = terminal.json("report", *operands)
        assert printed["findings"] == served["findings"]
        assert printed["tables"]["collectives"] == rows(server, route, "collectives")
    text = terminal.run("report", *job)[0]
    assert "Rank 2 holds the others up" in text
    assert (
        text
        == server.request("GET", f"{route}/brief", params={"format": "text", "longer": "true"}).text
    )


@pytest.mark.parametrize("skew_ns", [30 * MS, -30 * MS, 19 * MS, 400 * US, 5000 * MS])
def test_collectives_mend_a_wrong_clock(server, folder, skew_ns):
    job = write_job(folder, ranks=3, skews_ns={2: skew_ns})
    summary = server.get(f"{open_set(server, folder)}/summary")
    assert summary["alignment"]["method"] == "collectives"
    assert 0 < summary["alignment"]["error_ns"] < 30 * US
    for row, began_ns in zip(summary["ranks"], job.began_ns):
        assert abs(row["offset_ns"] - began_ns) <= summary["alignment"]["error_ns"]
    assert summary["findings"][0]["rank"] == 2


def split_by_process(whole, folder, pids):
    folder.mkdir()
    for number, pid in enumerate(pids):
        part = shutil.copyfile(whole, folder / f"part{number}.sqlite")
        with closing(sqlite3.connect(part)) as db, db:
            tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master")]
            for table in tables:
                columns = {column[1] for column in db.execute(f"PRAGMA table_info({table})")}
                for owner in columns & {"globalPid", "globalTid"}:
                    db.execute(f"DELETE FROM {table} WHERE {owner} >> 24 & 0xffffff != {pid}")
    return sorted(folder.iterdir())


def test_a_real_report_split_by_process_says_what_it_says_whole(server, folder, shared_reports):
    whole = shutil.copyfile(shared_reports / "nccl-2gpu-before.sqlite", f"{folder}.sqlite")
    report = f"reports/{server.add_report(folder.with_suffix('.sqlite'))['id']}"
    parts = split_by_process(whole, folder, (144, 145))
    route = open_set(server, folder)

    def pick(route, name, *columns):
        return sorted(tuple(row[key] for key in columns) for row in rows(server, route, name))

    times = ("rank", "host", "gpu_busy_ns", "wait_ns", "transfer_ns", "late_ns", "collectives")
    assert pick(route, "ranks", *times) == pick(report, "ranks", *times)
    assert pick(route, "ranks", "wait_ns", "transfer_ns") == [
        (2_477_480, 5_751_620),
        (10_898_336, 6_274_316),
    ]
    for name in "collectives", "collective_calls":
        assert rows(server, route, name) == rows(server, report, name)
    for name in "cuda_gpu_kern_sum", "cuda_gpu_mem_time_sum", "cuda_api_sum":
        sums = ("name", "count", "total_ns", "min_ns", "max_ns")
        assert pick(route, name, *sums) == pick(report, name, *sums)
    for each in route, report:
        findings = {found["id"]: found for found in server.get(f"{each}/summary")["findings"]}
        assert "straggler" not in findings
        assert (
            "shares a stream with its computation" in findings["exposed_communication"]["message"]
        )

    for part, shift_ns in (parts[1], 30 * MS), (parts[1], -60 * MS):
        with closing(sqlite3.connect(part)) as db, db:
            db.execute(
                f"UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + {shift_ns}"
            )
        summary = server.get(f"{route}/summary")
        first, second = summary["ranks"]
        assert "moved them by up to 30.0 ms" in summary["alignment"]["message"]
        assert abs(first["offset_ns"] - second["offset_ns"]) < 100 * US
        assert summary["alignment"]["error_ns"] < 100 * US


def test_missing_damaged_and_short_ranks_are_named_and_the_rest_open(server, folder):
    def variables(rank):
        return {"RANK": rank, "WORLD_SIZE": 7, "TOKEN": "hunter2-hunter2"}

    job = write_job(folder, ranks=7, late=0, steps=20, last_steps={4: 5}, variables=variables)
    job[6].unlink()
    job[1].write_bytes(job[1].read_bytes()[:5000])
    job[2].write_bytes(b"")
    summary = server.get(f"{open_set(server, folder)}/summary")
    assert [(each["rank"], each["kind"]) for each in summary["problems"]] == [
        (1, "damaged"),
        (2, "damaged"),
        (6, "missing"),
        (4, "short"),
    ]
    assert [row["collectives"] for row in summary["ranks"]] == [20, 20, 5, 20]
    assert (summary["findings"][0]["id"], summary["findings"][0]["rank"]) == ("straggler", 0)
    assert "hunter2" not in str(summary)


def test_ranks_are_numbered_by_the_launcher_then_by_name_then_in_order(server, folder):
    def numbered(name, **options):
        job = write_job(folder / name[:3], ranks=3, steps=3, name=name, **options)
        summary = server.get(f"{open_set(server, *job)}/summary")
        assert summary["problems"] == []
        return [row["file"][:-7] for row in summary["ranks"]], bool(summary["warnings"])

    def backward(rank):
        return {"OMPI_COMM_WORLD_RANK": 2 - rank, "OMPI_COMM_WORLD_SIZE": 3}

    assert numbered("env{}", variables=backward) == (["env2", "env1", "env0"], False)
    assert numbered("h100_{}") == (["h100_0", "h100_1", "h100_2"], False)
    assert numbered("pid987{}") == (["pid9870", "pid9871", "pid9872"], True)
    shell = {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 1}
    assert numbered("bat{}", variables=lambda _: shell) == (["bat0", "bat1", "bat2"], False)


def test_files_of_different_jobs_are_refused_with_the_reason(server, folder):
    def write(name, size=2, id_="a", **options):
        launch = {"WORLD_SIZE": size, "TORCHELASTIC_RUN_ID": id_}
        options["variables"] = lambda rank: {"RANK": rank, **launch}
        return write_job(folder / name, ranks=2, steps=3, name=name + "{}", **options)

    first = write("first")
    assert "both are rank 0" in refusal(server, first[0], write("again")[0])
    assert "job of 2 ranks" in refusal(server, first[0], write("larger", size=8)[1])
    assert "different job ids" in refusal(server, first[0], write("other", id_="b")[1])
    assert "no collective in common" in refusal(server, first[0], write("mpi", library="mpi")[1])
    later = write("later", epoch_ns=EPOCH_NS + 10 * 10**9)
    assert "after the first had ended" in refusal(server, first[0], later[1])
    plain = write_job(folder / "plain", ranks=2, steps=3, name="run_{}")
    assert "copies" in refusal(server, plain[0], shutil.copy(plain[0], plain[1]))


def test_bad_requests_name_their_cause(server, folder, route, sample):
    def outcome(method, path, body=None, **query):
        response = server.request(method, path, json=body, params=query)
        return response.status_code, response.json()["reason"]

    folder.mkdir()
    assert outcome("POST", "sets", {}) == (400, "no_reports")
    assert outcome("POST", "sets", {"paths": [folder.name]}) == (404, "no_reports")
    assert outcome("POST", "sets", {"paths": "one"}) == (400, "invalid_field")
    assert outcome("POST", "sets", {"paths": [1]}) == (400, "invalid_field")
    assert outcome("POST", "sets", {"paths": ["none.sqlite"]}) == (404, "file_not_found")
    assert outcome("POST", "sets", {"paths": ["four_ranks", ".."]}) == (403, "path_outside_root")
    assert outcome("POST", "sets", {"paths": ["a"] * 1025}) == (413, "too_many_files")
    assert outcome("POST", "sets", {"ids": ["none"]}) == (404, "report_not_found")
    assert outcome("GET", "sets/none/summary") == (404, "set_not_found")
    assert outcome("GET", f"{route}/tables/threads") == (404, "unknown_table")
    assert outcome("GET", f"{route}/summary", start_ns=2, end_ns=1) == (400, "invalid_window")
    assert outcome("GET", f"{route}/timeline", lanes=9999) == (400, "invalid_lanes")
    assert outcome("GET", f"{route}/events/{2**40}") == (404, "event_not_found")
    for edges in {"start_ns": 2**63 - 2}, {"end_ns": 1 - 2**63}, {"start_ns": 5, "end_ns": 5}:
        for part in "summary", "tables/rank_steps", "tables/ranks", "tables/nvtx_sum":
            server.get(f"{route}/{part}", **edges)
    mixed = open_set(server, server.root / "four_ranks", shutil.copy(sample, folder / sample.name))
    assert outcome("GET", f"{mixed}/summary") == (422, "wrong_tool")


def test_folded_rows_show_work_waits_and_transfers(server, route):
    ranks = rows(server, route, "ranks")
    view = server.get(f"{route}/timeline", width=2000)
    pixel_ns = (view["end_ns"] - view["start_ns"]) / 2000
    assert [lane["id"] for lane in view["lanes"]] == [row["lane"] for row in ranks]
    for lane, row in zip(view["lanes"], ranks):
        working_ns = row["gpu_busy_ns"] - row["wait_ns"] - row["transfer_ns"]
        wanted = {"waits": row["wait_ns"], "transfers": row["transfer_ns"], "levels": working_ns}
        for key, total_ns in wanted.items():
            assert sum(lane[key]) / 100 * pixel_ns == pytest.approx(total_ns, abs=pixel_ns)
        assert max(map(sum, zip(*(lane[key] for key in wanted)))) == 100


def test_each_ranks_own_lanes_are_on_the_jobs_clock(server, job, route):
    layout = server.get(f"{route}/lanes")
    everything = f"0-{len(layout['lanes']) - 1}"
    view = server.get(f"{route}/timeline", lanes=everything, start_ns=0, end_ns=300 * MS)

    def items(view, lanes, shift_ns=0):
        return [
            [(start + shift_ns, view["names"][name]) for start, name in zip(*columns)]
            for columns in ((lane["start_ns"], lane["name"]) for lane in lanes if "name" in lane)
        ]

    ranks = rows(server, route, "ranks")
    for row, end in zip(ranks, [*(row["lane"] for row in ranks[1:]), None]):
        group = layout["groups"][layout["lanes"][row["lane"]]["group"]]
        assert group["label"] == f"Rank {row['rank']} ({row['host']})"
        window = {"start_ns": -row["offset_ns"], "end_ns": 300 * MS - row["offset_ns"]}
        own = server.get(f"reports/{row['report_id']}/timeline", **window)
        shown = view["lanes"][row["lane"] + 1 : end]
        assert items(view, shown) == items(own, own["lanes"], row["offset_ns"])

    event = server.get(f"{route}/event", lane=ranks[1]["lane"])
    details = {detail["label"]: detail["value"] for detail in event["details"]}
    assert (event["name"], details["Last to come"]) == (jobs.NCCL_KERNEL, "Rank 2")
    assert event["end_ns"] - event["start_ns"] == max(map(sum, job.calls[1]))
    assert server.get(f"{route}/events/{event['id']}") == event
    assert server.get(f"{route}/events/{event['links'][0]['id']}")["links"][0]["id"] == event["id"]


@pytest.mark.parametrize("backward", [False, True])
def test_a_search_walks_all_ranks_in_time_order(server, route, backward):
    query = {"q": "step", "backward": str(backward).lower()}
    found = [server.get(f"{route}/search", **query)]
    for _ in range(48):
        found.append(server.get(f"{route}/search", **query, from_event=found[-1]["event"]["id"]))
    assert found.pop() == found[0]
    assert [each["position"] for each in found] == sorted(range(1, 49), reverse=backward)
    order = [(each["event"]["start_ns"], each["event"]["id"]) for each in found]
    assert order == sorted(set(order), reverse=backward)


def test_the_heat_map_has_each_rank_and_step(server, job, route, folder):
    cells = rows(server, route, "rank_steps")
    assert [(cell["rank"], cell["step"], cell["unit"], cell["wait_ns"]) for cell in cells] == [
        (rank, step, "step", wait_ns)
        for rank, calls in enumerate(job.calls)
        for step, (wait_ns, _) in enumerate(calls)
    ]
    assert {cell["rank"] for cell in cells if cell["late_ns"] > MS} == {2}
    long = write_job(folder, ranks=2, late=1, steps=450, library="mpi")
    cells = rows(server, open_set(server, folder), "rank_steps")
    assert len(cells) == 2 * 150
    assert sum(cell["wait_ns"] for cell in cells) == sum(wait for wait, _ in long.calls[0])


def test_two_sets_are_compared(server, job, route, folder, cellsight, tmp_path):
    def compare(base, new):
        return server.get("set-comparison", base=base[5:], new=new[5:])

    even = write_job(folder / "even", late=None, seed=1)
    better = compare(route, open_set(server, *even))
    assert (better["verdict"], better["measure"]["id"]) == ("faster", "job_time")
    assert "The straggler was rank 2" in better["message"]
    assert {"augment", "train.py:12"} <= {
        row["name"].split("/")[-1] for row in better["rows"] if row["change"] == "gone"
    }
    assert (
        compare(route, open_set(server, *write_job(folder / "same", seed=2)))["reason"] == "noise"
    )
    cut = write_job(folder / "cut", last_steps={1: 2})
    assert compare(route, open_set(server, *cut))["reason"] == "incomplete"
    terminal = Terminal(cellsight, tmp_path)
    assert terminal.json("compare", job[0].parent, even[0].parent) == better
    terminal.run("compare", even[0].parent, job[0].parent, "--fail-if-slower", "10", status=1)


def test_a_wide_view_of_many_events_is_close_to_the_exact_one(server, folder):
    write_job(folder, ranks=2, late=1, steps=1400)
    route = open_set(server, folder)
    window = {"start_ns": 0, "end_ns": 16_000 * MS}
    wide = server.get(f"{route}/timeline", **window, width=1000)["lanes"]
    fine = server.get(f"{route}/timeline", **window, width=16_000)["lanes"]
    for coarse, exact in zip(wide, fine):
        for key in "levels", "waits", "transfers":
            means = [sum(exact[key][pixel : pixel + 16]) / 16 for pixel in range(0, 16_000, 16)]
            assert coarse[key] == pytest.approx(means, abs=3)


def test_plain_nsys_keeps_the_launchers_numbers(server, folder, nsys):
    folder.mkdir()
    launch = {**os.environ, "RANK": "2", "WORLD_SIZE": "3"}
    record = [nsys, "profile", "--trace=osrt", "--sample=none", "--output=plain", "sleep", "0.01"]
    subprocess.run(record, cwd=folder, env=launch, check=True, capture_output=True)
    summary = server.get(f"{open_set(server, folder)}/summary")
    assert [row["rank"] for row in summary["ranks"]] == [2]
    assert [problem["rank"] for problem in summary["problems"]] == [0, 1]
