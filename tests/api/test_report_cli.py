"""`cellsight report` and `cellsight compare`, without Jupyter."""

import csv
import io

import pytest

from support.exports import Export
from support.reports import HOSTILE, KERNEL, MS, ncu_sample, write_steps


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Steps of 10 ms, and of 12."""
    folder = tmp_path_factory.mktemp("runs")
    return write_steps(folder / "quick.sqlite"), write_steps(folder / "slow.sqlite", kernel_ms=6)


def test_report_prints_text_json_and_csv(terminal, runs):
    text, _ = terminal.run("report", runs[0])
    assert "GPU 0 busy: 40.0 ms, 43% of its span" in text
    assert "40.0 ms   100%     10  gemm\n" in text
    assert HOSTILE in text
    assert text.count("The GPU is idle") == 1

    report = terminal.json("report", runs[0])
    assert (report["tool"], report["gpus"][0]["busy_ns"]) == ("nsys", 40 * MS)
    assert report["tables"]["osrt_sum"] == []
    [kernel] = report["tables"]["cuda_gpu_kern_sum"]
    assert (kernel["name"], kernel["count"]) == (KERNEL, 10)

    table, _ = terminal.run("report", runs[0], "--table", "nvtx_sum")
    [row] = csv.DictReader(io.StringIO(table))
    assert (row["name"], row["count"]) == ("'" + HOSTILE, "10")


def test_compare_names_the_change(terminal, runs):
    text, _ = terminal.run("compare", *runs)
    assert "1.20x slower" in text
    assert "40.0 ms  60.0 ms  1.50x slower  kernel  gemm\n" in text
    comparison = terminal.json("compare", *reversed(runs))
    assert (comparison["verdict"], comparison["rows"][0]["delta_ns"]) == ("faster", -20 * MS)


def test_fail_if_slower_sets_the_exit_status(terminal, runs, tmp_path):
    quick, slow = runs
    _, complaint = terminal.run("compare", quick, slow, "--fail-if-slower", "19.5", status=1)
    assert "grew by 20.0%; the limit is 19.5%" in complaint
    terminal.run("compare", quick, slow, "--fail-if-slower", "21")
    terminal.run("compare", slow, quick, "--fail-if-slower", "0")
    terminal.run("compare", quick, quick, "--fail-if-slower", "0")

    with Export(tmp_path / "nothing.sqlite") as nothing:
        pass
    assert terminal.json("compare", quick, nothing.path)["verdict"] == "unclear"
    error = terminal.json("compare", quick, nothing.path, "--fail-if-slower=5", status=2)
    assert error["reason"] == "nothing_to_compare"


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["report"], "Name one report"),
        (["report", "--jsn", "a"], "--jsn"),
        (["compare", "a"], "Name two reports"),
        (["compare", "a", "b", "--fail-if-slower", "-1"], "takes a percentage"),
        (["compare", "a", "b", "--fail-if-slower", "nan"], "takes a percentage"),
    ],
)
def test_wrong_usage_points_to_the_help(terminal, args, complaint):
    out, err = terminal.run(*args, status=2)
    assert out == ""
    assert complaint in err
    assert f"cellsight {args[0]} --help" in err
    assert "--json" in terminal.run(args[0], "--help")[0]


def test_a_report_has_only_its_own_tool_s_answers(terminal, runs, ncu):
    sample = ncu_sample(ncu, "sobelFloat")
    assert terminal.json("compare", runs[0], sample, status=2)["reason"] == "different_tools"
    assert terminal.json("report", runs[0], "--launch=0", status=2)["reason"] == "wrong_tool"
    error = terminal.json("report", sample, "--table=nvtx_sum", status=2)
    assert (error["reason"], error["hint"]) == ("unknown_table", "Its tables are: launches.")


def test_sobel_in_floats_is_faster_under_another_name(terminal, ncu):
    files = [ncu_sample(ncu, name) for name in ("sobelDouble", "sobelFloat")]
    comparison = terminal.json("compare", *files)
    [row] = comparison["rows"]
    assert comparison["verdict"] == row["change"] == "faster"
    assert row["speedup"] == comparison["measure"]["speedup"] == pytest.approx(19.7, abs=0.05)
    assert "Sobel<double>" in row["base_name"]
    assert "Sobel<float>" in row["name"]


def test_torchcodec_got_faster_by_dropping_a_kernel(terminal, shared_reports):
    files = [shared_reports / f"torchcodec-decode-{side}.nsys-rep" for side in ("before", "after")]
    comparison = terminal.json("compare", *files)
    first = comparison["rows"][0]
    assert comparison["verdict"] == "faster"
    assert (first["short_name"], first["change"]) == ("upsample_gen2d_aa_out_frame", "gone")


def test_two_runs_of_nvfuser_differ_by_noise(terminal, shared_reports):
    files = [shared_reports / f"nvfuser-matmul-run{number}.nsys-rep" for number in (1, 2)]
    assert terminal.json("compare", *files)["verdict"] == "unclear"
    assert "Verdict: unclear" in terminal.run("compare", *reversed(files))[0]
