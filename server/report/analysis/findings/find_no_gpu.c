/* Findings for a report with no GPU work: why there is none, and where the time went instead. */
#include <string.h>

#include "report/analysis/findings/findings.h"
#include "report/analysis/tables.h"
#include "report/index/runs.h"

#define HOT_LINE_SHARE 0.3
#define HOT_LINE_SAMPLES_MIN 10

void find_hot_line(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    g_autofree uint32_t *samples = g_new0(uint32_t, index_count(index, SECTION_NAMES));
    g_autofree double *times_ns = g_new0(double, index_count(index, SECTION_NAMES));
    uint32_t top = 0;
    double all_ns = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        for (uint32_t event = lane->run.first;
             lane->kind == LANE_PYTHON && event < run_end(lane->run); event++) {
            uint32_t name = event_name(index, event);
            double duration_ns = (double)event_duration(index, event);
            samples[name]++;
            times_ns[name] += duration_ns;
            all_ns += duration_ns;
            top = times_ns[name] > times_ns[top] ? name : top;
        }
    }
    if (samples[top] < HOT_LINE_SAMPLES_MIN || times_ns[top] < HOT_LINE_SHARE * all_ns) {
        return;
    }
    Finding finding = {
        .id = "hot_line",
        .title = "One line takes much of the time",
        .fix = "Start with that line. If it computes, work on whole arrays (NumPy, or CuPy or "
               "PyTorch on a GPU) or compile it with Numba. If it waits, do other work meanwhile.",
        .tally = tally_name(index, top),
    };
    /* One sample is too small a place: show from the line's first to its last. */
    Run run = finding.tally.lane->run;
    for (uint32_t event = run.first; event < run_end(run); event++) {
        if (event_name(index, event) == top) {
            finding.tally.place.start_ns =
                MIN(finding.tally.place.start_ns, event_start(index, event));
            finding.tally.place.end_ns = event_end(index, event);
        }
    }

    add_finding(evidence, &finding, "%s of the time in Python, about %s, is in %s.",
                format_share(times_ns[top], all_ns).text, format_ns(finding.tally.cost_ns).text,
                name_short_text(index, top));
}

/* The first of nsys's warnings that holds `text`, or NULL. */
static const char *diagnostic_with(const NsysIndex *index, const char *text)
{
    for (size_t i = 0; i < index_count(index, SECTION_DIAGNOSTICS); i++) {
        const char *message = index_text(index, index_diagnostic(index, i)->text);
        if (strstr(message, text)) {
            return message;
        }
    }
    return NULL;
}

static bool calls_launch_work(const NsysIndex *index)
{
    g_autofree bool *launches = names_matching(index, KIND_CUDA_API, "Launch|Memcpy|Memset");
    return memchr(launches, true, index_count(index, SECTION_NAMES)) != NULL;
}

/* Gives the likely cause, and sets the fix. */
static char *explain(const NsysIndex *index, const char **fix)
{
    const char *warning = diagnostic_with(index, "CUPTI");
    warning = warning ? warning : diagnostic_with(index, "CUDA");
    if (diagnostic_with(index, "MULTIPLE_SUBSCRIBERS")) {
        *fix = "Stop the other profiler, restart the kernel and profile again.";
        return g_strdup("Another profiler, such as torch.profiler, was using CUDA's tracing.");
    }
    if (calls_launch_work(index)) {
        *fix = "Wait for the GPU before the capture ends. Use an nsys at least as new as the "
               "driver; for forked workers add --trace-fork-before-exec=true; on WSL set "
               "CuptiUseRawGpuTimestamps=false in the file that `nsys -z` names.";
        return g_strdup_printf("The code launched some, but nsys did not record it.%s%s",
                               warning ? " nsys says: " : "", warning ? warning : "");
    }
    if (kind_total(index, KIND_CUDA_API).count > 0) {
        *fix = "Check that the data and the model are on the GPU.";
        return g_strdup("The code called CUDA, but launched nothing.");
    }
    if (!index->overview.recording.machine_has_gpu) {
        *fix = "If there should be one, check that `nvidia-smi` lists it, and that a container was "
               "started with `--gpus all`.";
        return g_strdup("nsys saw no NVIDIA GPU on the machine.");
    }
    if (index->overview.recording.cuda_not_traced) {
        *fix =
            "Add cuda to nsys's --trace argument, as in --trace=cuda,nvtx,osrt, and profile again.";
        return g_strdup("CUDA tracing was off.");
    }
    *fix = "Check that the code runs on the GPU during the capture. If forked workers do the work, "
           "add --trace-fork-before-exec=true. `cellsight doctor` checks nsys against the driver.";
    return warning ? g_strconcat("nsys says: ", warning, NULL)
                   : g_strdup("The code made no CUDA call while nsys was collecting.");
}

void find_no_gpu_data(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    bool empty = index_event_count(index) == index_cells(index).count;
    Finding finding = {
        .id = empty ? "no_events" : "no_gpu_data",
        .title = empty ? "No events" : "No GPU data",
        .tally.place = index_bounds(index, true),
    };
    g_autofree char *cause = explain(index, &finding.fix);
    add_finding(evidence, &finding, "%s %s",
                empty ? "The report has no events." : "The report has no GPU activity.", cause);
}
