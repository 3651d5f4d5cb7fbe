"""Counters, page faults, overhead and libraries, on exports in nsys's own schema."""

import uuid

import pytest

from support.exports import KERNEL, RUNTIME, global_id
from support.full_exports import FullExport, nsys_schema

US = 1_000
MS = 1_000_000
MB = 1_000_000
TO_GPU, TO_HOST = 11, 12
PREFETCH, FAULT, EVICTION = 1, 2, 4


@pytest.fixture(scope="module")
def read(server, nsys, tmp_path_factory):
    """Gives a `get` for the routes of the export that `fill(export, *arguments)` writes."""
    schema = nsys_schema(nsys, tmp_path_factory.mktemp("schema"))

    def run(fill, *arguments, **options):
        with FullExport(server.root / f"{uuid.uuid4().hex}.sqlite", schema, **options) as export:
            fill(export, *arguments)
        route = f"reports/{server.add_report(export.path)['id']}"
        return lambda path, **query: server.get(f"{route}/{path}", **query)

    return run


def findings(get):
    return {finding["id"]: finding for finding in get("summary")["findings"]}


def totals(get, table):
    return {row["name"]: (row["count"], row["total_ns"]) for row in get(f"tables/{table}")["rows"]}


def add_range(export, table, name, start, end, column="nameId", tid=None, **columns):
    columns[column] = export.string(name)
    export.insert(table, start=start, end=end, globalTid=global_id(tid=tid), **columns)


def test_counters_have_a_mean_for_any_window_and_are_drawn(read):
    def fill(export):
        export.kernel("work", 0, 40 * MS)
        for metric, name in enumerate(["GPC Clock Frequency [MHz]", "SMs Active [Throughput %]"]):
            export.insert("TARGET_INFO_GPU_METRICS", metricId=metric, metricName=name)
        for time, active in enumerate([80, 40, 0, 0]):
            export.insert("GPU_METRICS", timestamp=time * 10 * MS, metricId=0, value=10**9)
            export.insert("GPU_METRICS", timestamp=time * 10 * MS, metricId=1, value=active)
        memory = {"globalPid": global_id(tid=0), "memKind": 2}
        for time, frees, size in (0, 0, 2 * MB), (10, 0, 6 * MB), (20, 1, 6 * MB):
            change = {"start": time * MS, "memoryOperationType": frees, "bytes": size}
            export.insert("CUDA_GPU_MEMORY_USAGE_EVENTS", **change, **memory)

    get = read(fill)
    rows = get("tables/counters")["rows"]
    assert [(row["unit"], row["mean"], row["max"]) for row in rows] == [
        ("%", 30, 80),
        ("bytes", pytest.approx(3.5 * MB), 8 * MB),
        ("Hz", 10**9, 10**9),
    ]
    part = get("tables/counters", start_ns=5 * MS, end_ns=15 * MS)["rows"]
    assert [row["mean"] for row in part[:2]] == [60, 5 * MB]
    lanes = f"{rows[0]['lane']},{rows[1]['lane']}"
    drawn = get("timeline", start_ns=0, end_ns=40 * MS, width=4, lanes=lanes)["lanes"]
    assert [lane["levels"] for lane in drawn] == [[80, 40, 0, 0], [25, 100, 25, 25]]
    assert "8.00 MB" in get("brief")["text/plain"]


def test_a_real_report_s_metrics(server, shared_reports):
    report = server.add_report(shared_reports / "pytorch-mnist-3-opt2-gpu-metrics.nsys-rep")
    rows = server.get(f"reports/{report['id']}/tables/counters")["rows"]
    means = [(row["name"], round(row["mean"], 1)) for row in rows[:2]]
    assert means == [("SM Active", 3.4), ("Tensor Active", 0.5)]


def migrate(export, moves):
    """A kernel that runs all the time, while 10 MB move every 10 ms."""
    export.kernel("stencil", 0, len(moves) * 10 * MS)
    for step, (kind, cause) in enumerate(moves):
        start = step * 10 * MS
        export.copy(start + MS, start + 5 * MS, 10 * MB, kind, migrationCause=cause, stream=9)
        if (kind, cause) == (TO_GPU, FAULT):
            fault = {"start": start, "end": start + 6 * MS, "numberOfPageFaults": 50}
            export.insert("CUDA_UM_GPU_PAGE_FAULT_EVENTS", **fault, faultAccessType=1)
        elif cause == FAULT:
            export.insert("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=start)


@pytest.mark.parametrize(
    ("moves", "cost_ms", "ending"),
    [
        ([(TO_GPU, FAULT)] * 3 + [(TO_HOST, FAULT)], 22, "and 10.0 MB to the host."),
        ([(TO_GPU, FAULT), (TO_HOST, FAULT)] * 2, 20, "take turns to touch it."),
        ([(TO_GPU, FAULT), (TO_HOST, EVICTION)] * 2, 20, "does not fit in the GPU's memory."),
    ],
)
def test_page_faults_are_found_on_a_busy_gpu(read, moves, cost_ms, ending):
    get = read(migrate, moves)
    finding = findings(get)["page_faults"]
    faults = moves.count((TO_GPU, FAULT))
    assert finding["cost_ns"] == cost_ms * MS
    assert f"{50 * faults} on the GPU" in finding["message"]
    assert finding["message"].endswith(ending)
    assert totals(get, "page_fault_sum")["GPU page fault (read)"] == (faults, faults * 6 * MS)
    assert "page_fault" in [lane["kind"] for lane in get("timeline", width=10)["lanes"]]


def test_prefetches_are_no_page_faults(read):
    assert "page_faults" not in findings(read(migrate, [(TO_GPU, PREFETCH)] * 4))


def test_libraries_have_lanes_and_tables(read):
    def fill(export):
        add_range(export, "MPI_COLLECTIVES_EVENTS", "MPI_Allreduce", 0, 5 * MS, "textId")
        for request in 1, 2:
            wait = ("MPI_Waitall", 6 * MS, 8 * MS, "textId")
            add_range(export, "MPI_START_WAIT_EVENTS", *wait, requestHandle=request)
        place = {"srcFile": export.string("/src/jacobi.c"), "lineNo": 12}
        add_range(export, "CUPTI_ACTIVITY_KIND_OPENACC_OTHER", "Compute Construct", 0, MS, **place)
        add_range(export, "OPENMP_EVENT_KIND_PARALLEL", "OpenMP Parallel", 0, 2 * MS)
        add_range(export, "CUBLAS_EVENTS", "cublasSgemm", 0, 3 * MS)

    get = read(fill)
    assert totals(get, "mpi_sum") == {"MPI_Allreduce": (1, 5 * MS), "MPI_Waitall": (1, 2 * MS)}
    assert totals(get, "openacc_sum") == {"Compute Construct@jacobi.c:12": (1, MS)}
    assert totals(get, "openmp_sum") == {"OpenMP Parallel": (1, 2 * MS)}
    assert totals(get, "library_sum") == {"cublasSgemm": (1, 3 * MS)}
    kinds = [lane["kind"] for lane in get("timeline", width=10)["lanes"]]
    assert kinds == ["mpi", "openmp", "openacc", "library"]


@pytest.mark.parametrize(
    ("name", "tid", "blamed"),
    [("Buffer flush", None, True), ("Buffer flush", 77, False), ("dlopen(a.so)", None, False)],
)
def test_only_overhead_that_holds_the_program_up_is_the_profiler_s(read, name, tid, blamed):
    def fill(export):
        export.kernel("a", MS, 20 * MS, launch=(0, US))
        export.kernel("b", 80 * MS, 100 * MS, launch=(79 * MS, 80 * MS))
        add_range(export, "PROFILER_OVERHEAD", name, 10 * MS, 78 * MS, tid=tid)
        loading = ("Lazy Function Loading", 79 * MS, 79 * MS + US)
        add_range(export, "CUPTI_ACTIVITY_KIND_OVERHEAD", *loading, overheadType=7)

    get = read(fill)
    found = findings(get)
    assert ("profiler_overhead" in found) == blamed
    if blamed:
        assert found["profiler_overhead"]["cost_ns"] == 58 * MS
        assert "gpu_idle" not in found
    assert totals(get, "cuda_overhead_sum") == {"Lazy Function Loading": (1, US)}


@pytest.mark.parametrize("reason", ["lost", "graph capture", "failed"])
def test_launches_with_no_kernels_are_not_an_idle_gpu(read, reason):
    def fill(export):
        export.kernel("a", MS, 10 * MS, launch=(0, US))
        if reason == "graph capture":
            export.call("cudaStreamBeginCapture_v10000", 8 * MS, 8 * MS + US)
            export.call("cudaStreamEndCapture_v10000", 89 * MS, 89 * MS + US)
        for start in range(9 * MS, 89 * MS, 10 * MS):
            export.call("cudaLaunchKernel_v7000", start, start + US)
        if reason == "failed":
            export.db.execute(f"UPDATE {RUNTIME} SET returnValue = 9 WHERE start > 0")
        export.kernel("b", 91 * MS, 100 * MS, launch=(90 * MS, 91 * MS))

    found = findings(read(fill))
    if reason == "lost":
        assert "8 of 10 launches" in found["missing_kernels"]["message"]
        assert "gpu_idle" not in found
    else:
        assert "missing_kernels" not in found


def test_the_summary_says_what_it_did_not_understand(read):
    def fill(export, version):
        export.kernel("work", 60_000 * MS, 60_300 * MS)
        export.insert("VULKAN_API", start=0, end=1)
        export.insert("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", start=0, end=1)
        export.db.execute(export.schema["OPENGL_API"])
        export.db.execute("UPDATE META_DATA_EXPORT SET value = ?", [version])

    summary = read(fill, "3.99.0", duration_ns=138_000 * MS)("summary")
    assert summary["unread_tables"] == ["CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "VULKAN_API"]
    [warning] = summary["warnings"]
    assert "holds VULKAN_API, which" in warning
    assert (summary["duration_ns"], summary["collected_ns"]) == (300 * MS, 138_000 * MS)
    assert "version 4.0.1 of nsys's schema" in read(fill, "4.0.1")("summary")["warnings"][0]


def kokkos(functor, policy="Kokkos::RangePolicy<Kokkos::Cuda>"):
    return (
        "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<"
        f"{functor}, {policy}, Kokkos::Cuda>>(T1)"
    )


def test_short_names_tell_kernels_apart(read):
    launcher = "cuda_parallel_launch_local_memory"
    thrust = (
        "void thrust::cuda_cub::core::_kernel_agent<thrust::cuda_cub::__parallel_for::"
        "ParallelForAgent<thrust::cuda_cub::__transform::unary_transform_f<thrust::detail::"
        "normal_iterator<thrust::device_ptr<float>>, thrust::negate<float>>, long>, long>(T2)"
    )
    expected = {
        kokkos("md::Force<double>", "Kokkos::RangePolicy<TagHalf>"): f"{launcher}<Force, TagHalf>",
        kokkos("md::Force<double>", "Kokkos::RangePolicy<TagFull>"): f"{launcher}<Force, TagFull>",
        kokkos("main::[lambda(int) (instance 1)]"): f"{launcher}<main, #1>",
        kokkos("main::[lambda(int) (instance 2)]"): f"{launcher}<main, #2>",
        thrust: "_kernel_agent<negate>",
        "void gemm<float, (int)8>(T1 *)": "gemm<float, 8>",
        "void gemm<float, (int)16>(T1 *)": "gemm<float, 16>",
        "void gemm<double, (int)8>(T1 *)": "gemm<double>",
        "void unnamed>::softmax<float, 4>(T1 *)": "softmax",
        "_ZN2ns5scaleIfEEvPT_": "scale",
        "cudapy::__main__::blur[abi:v1,cw51cXTL](Array<float, (int)2, C>)": "blur",
    }

    def fill(export):
        for step, name in enumerate(expected):
            export.kernel(name, step * MS, (step + 1) * MS)

    rows = read(fill)("tables/cuda_gpu_kern_sum")["rows"]
    assert {row["name"]: row["short_name"] for row in rows} == expected


@pytest.mark.parametrize(
    ("other", "symbol", "flags"),
    [
        ("void gemm_small<float>()", "_Z4gemmIfEvv", "-k gemm"),
        ("void gemm<double>()", "_Z4gemmIfEvv", "--kernel-name-base mangled -k _Z4gemmIfEvv"),
        ("void gemm<double>()", "", "-k gemm"),
    ],
)
def test_the_ncu_filter_matches_one_kernel_or_says_that_it_cannot(read, other, symbol, flags):
    def fill(export):
        export.kernel("void gemm<float>()", 0, 90 * MS)
        export.db.execute(f"UPDATE {KERNEL} SET mangledName = ?", [export.string(symbol)])
        export.kernel(other, 90 * MS, 100 * MS)

    finding = findings(read(fill))["dominant_kernel"]
    assert finding["code"] == f"%ncu enable {flags} -c 10"
    assert ("and of others" in finding["fix"]) == (not symbol)
