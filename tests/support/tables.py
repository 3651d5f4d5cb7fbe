"""Cellsight's tables from the command line, and those of `nsys stats` to hold them against."""

import csv
import io
import json
import os
import subprocess

STATS_TABLES = (
    "nvtx_sum",
    "nvtx_gpu_proj_sum",
    "osrt_sum",
    "cuda_api_sum",
    "cuda_gpu_kern_sum",
    "cuda_gpu_mem_time_sum",
    "cuda_gpu_mem_size_sum",
)
# Those that need no join, so that `nsys stats` is at its quickest.
PLAIN_TABLES = (
    "nvtx_sum",
    "osrt_sum",
    "cuda_api_sum",
    "cuda_gpu_kern_sum",
    "cuda_gpu_mem_time_sum",
)
_COLUMNS = {
    "name": ("Range", "Name", "Operation"),
    "count": ("Instances", "Range Instances", "Num Calls", "Count"),
    "total": ("Total Proj Time (ns)", "Total Time (ns)", "Total (B)"),
    "min": ("Proj Min (ns)", "Min (ns)", "Min (B)"),
    "max": ("Proj Max (ns)", "Max (ns)", "Max (B)"),
}


def read_report(cellsight, file, cache):
    """The summary, whose `tables` maps each name to its rows."""
    command = [cellsight, "report", "--json", file]
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def essentials(rows):
    """The sorted (name, count, total, min, max) of Cellsight's rows."""
    unit = "bytes" if rows and "total_bytes" in rows[0] else "ns"
    keys = ("name", "count", f"total_{unit}", f"min_{unit}", f"max_{unit}")
    return sorted(tuple(row[key] for key in keys) for row in rows)


def nsys_stats(export, folder, tables=STATS_TABLES):
    """The same for each table, from `nsys stats` on a report or an export. Writes into `folder`."""
    command = ["nsys", "stats", "-q", "-f", "csv:mem=B", "-r", ",".join(tables)]
    command += ["--force-overwrite=true", "-o", folder / "stats", export]
    subprocess.run(command, capture_output=True, check=True)
    return {table: _read_stats(folder / f"stats_{table}.csv") for table in tables}


def _read_stats(file):
    rows = []
    for row in csv.DictReader(io.StringIO(file.read_text() if file.exists() else "")):
        name, *numbers = (next(row[c] for c in names if c in row) for names in _COLUMNS.values())
        # nsys puts a colon before the ranges of the default domain.
        rows.append((name.removeprefix(":") if "Range" in row else name, *map(int, numbers)))
    return sorted(rows)
