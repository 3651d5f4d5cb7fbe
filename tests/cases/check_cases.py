"""The cases that need torch, Dask, joblib or pandas, and further kinds: see `./dev cases`."""

import os

import pytest

from support.cases import Answer, cells_of, check, profile

ANSWERS = {
    "dask-worker": Answer("waiting_workers", "for i in range(6_000_000)", function="featurize"),
    "data-loader": Answer(
        "waiting_workers", "DataLoader(", ("2 worker processes", "num_workers=0")
    ),
    "idle-workers": Answer("hot_line", "for i in range(5_000_000)", line=2),
    "regex": Answer("hot_line", "pattern.match", ("regular expression",), ("NumPy",)),
    "http": Answer("waiting_io", "opener.open", ("network",)),
    "lock": Answer("hot_line", "with lock:", ("a lock",), line=3),
    "deepcopy": Answer("hot_line", "copy.deepcopy", ("deepcopy() of copy", "own Python code")),
    "gzip-program": Answer("waiting_workers", "subprocess.run", ("It is gzip",)),
    "recursion": Answer("hot_line", "", ("Interpreted", "table()"), function="fib"),
    "hash-threads": Answer("waiting_workers", "pbkdf2_hmac", ("2 other threads",), ("GIL",)),
    "polling": Answer("hot_line", "time.sleep(0.05)", ("sleeping",), function="ready"),
    "spawned-pool": Answer("waiting_workers", "while n != 1", ("jobs.py",), function="collatz"),
    "pandas-rows": Answer("hot_line", "frame.iterrows()", ("of pandas",)),
}


@pytest.fixture
def sampled(server):
    python = os.environ["CELLSIGHT_CASES_PYTHON"]
    server.add_kernelspec("cases", [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    kernel = server.start_kernel("cases")
    kernel.enable()
    yield kernel
    kernel.shutdown()


@pytest.mark.parametrize("name", ANSWERS)
def test_the_first_finding_names_the_cause(server, sampled, name):
    check(server, profile(sampled, *cells_of(name)), ANSWERS[name])


def test_a_loader_without_workers_shows_its_inner_line(server, sampled):
    setup, loop = cells_of("data-loader")
    route = profile(sampled, setup, loop.replace("num_workers=2", "num_workers=0"))
    check(server, route, Answer("hot_line", "image[i, j] = min(", function="augment"))
