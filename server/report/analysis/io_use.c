#include "report/analysis/io_use.h"

#include <math.h>

#include "report/analysis/python/activity.h"
#include "report/index/runs.h"

#define FILE_SHARE_MIN 0.1
/* The calls are alike if their number grew as their bytes did, to within this share. */
#define ALIKE_SHARE 0.1

typedef struct {
    double time_ns;
    double count;
} CallTotal;

IoUse io_use_read(const Subject *subject, const Thread *thread, ReportWindow window,
                  double whole_ns, int64_t runs)
{
    IoUse use = {0};
    if (thread == NULL || whole_ns <= 0) {
        return use;
    }
    const NsysIndex *index = subject->nsys;
    size_t names = index_count(index, SECTION_NAMES);
    g_autofree CallTotal *totals = g_new0(CallTotal, names);
    Run calls = run_within(index, thread->os_runtime, window);
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
        CallTotal *total = &totals[event_name(index, call)];
        total->time_ns += (double)window_overlap(window, event_window(index, call));
        total->count++;
    }
    for (uint32_t name = 0; name < names; name++) {
        Activity activity = totals[name].count > 0
                                ? os_call_activity(index_text(index, index_name(index, name)->text))
                                : DOING_COMPUTE;
        if (activity == DOING_FILES || activity == DOING_NETWORK) {
            use.share = fmin(use.share + totals[name].time_ns / whole_ns, 1);
        }
        if (activity == DOING_FILES) {
            use.file_share = fmin(use.file_share + totals[name].time_ns / whole_ns, 1);
            use.file_calls += totals[name].count / (double)runs;
        }
    }
    const json_t *counted = subject->manifest != NULL ? subject->manifest->scheduling : NULL;
    use.file_bytes = fmax((double)json_get_int(counted, "io_bytes"), 0) / (double)runs;
    return use;
}

double io_use_growth(const IoUse *base, const IoUse *new)
{
    if (fmin(base->file_share, new->file_share) < FILE_SHARE_MIN ||
        fmin(base->file_bytes, new->file_bytes) <= 0) {
        return NAN;
    }
    double by_calls = log(new->file_calls / base->file_calls);
    double by_bytes = log(new->file_bytes / base->file_bytes);
    if (fabs(by_calls - by_bytes) > ALIKE_SHARE) {
        return NAN;
    }
    return exp(fabs(by_calls) < fabs(by_bytes) ? by_calls : by_bytes);
}
