/* Why a report has no GPU work. That is true of the whole report, so of any window. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/tables/table_rows.h"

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
    return names_any(index, launches);
}

/* Gives the likely cause, and sets the claim's fix, and whether the code never touched CUDA. */
static char *explain(const NsysIndex *index, Claim *claim)
{
    const char **fix = &claim->fix;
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
    if (kind_total(index, index_rows(index, MEASURE_TIME), KIND_CUDA_API).count > 0) {
        *fix = "Check that the data and the model are on the GPU.";
        return g_strdup("The code called CUDA, but launched nothing.");
    }
    if (!index->overview.recording.machine_has_gpu) {
        *fix = "If there should be one, check that `nvidia-smi` lists it, and that a container was "
               "started with `--gpus all`.";
        claim->is_quiet = true;
        return g_strdup("nsys saw no NVIDIA GPU on the machine.");
    }
    if (index->overview.recording.cuda_not_traced) {
        *fix =
            "Add cuda to nsys's --trace argument, as in --trace=cuda,nvtx,osrt, and profile again.";
        return g_strdup("CUDA tracing was off.");
    }
    *fix = "Check that the code runs on the GPU during the capture. If forked workers do the work, "
           "add --trace-fork-before-exec=true. `cellsight doctor` checks nsys against the driver.";
    claim->is_quiet = warning == NULL;
    return warning ? g_strconcat("nsys says: ", warning, NULL)
                   : g_strdup("The code made no CUDA call while nsys was collecting.");
}

void find_no_gpu_data(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    bool empty = index_event_count(index) == index_cells(index).count;
    Claim claim = {
        .id = empty ? "no_events" : "no_gpu_data",
        .title = empty ? "No events" : "No GPU data",
        .tally.place = index_bounds(index, true),
    };
    g_autofree char *cause = explain(index, &claim);
    const char *fact = claim.is_quiet ? "" : "The report has no GPU activity. ";
    add_finding(evidence, &claim, "%s%s", empty ? "The report has no events. " : fact, cause);
}
