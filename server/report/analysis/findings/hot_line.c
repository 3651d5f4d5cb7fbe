/* One line of Python that takes much of the time. */
#include "report/analysis/findings/finding_rules.h"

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
        Run run = evidence_events(evidence, lane, LANE_PYTHON);
        for (uint32_t event = run.first; event < run_end(run); event++) {
            uint32_t name = event_name(index, event);
            double duration_ns =
                (double)window_overlap(evidence->window, event_window(index, event));
            samples[name]++;
            times_ns[name] += duration_ns;
            all_ns += duration_ns;
            top = times_ns[name] > times_ns[top] ? name : top;
        }
    }
    if (samples[top] < HOT_LINE_SAMPLES_MIN || times_ns[top] < HOT_LINE_SHARE * all_ns) {
        return;
    }
    Claim claim = {
        .id = "hot_line",
        .title = "One line takes much of the time",
        .fix = "Start with that line. If it computes, work on whole arrays (NumPy, or CuPy or "
               "PyTorch on a GPU) or compile it with Numba. If it waits, do other work meanwhile.",
        .tally = tally_name(evidence, LANE_PYTHON, top),
    };
    /* One sample is too small a place: show from the line's first to its last. */
    Run run = evidence_events(evidence, claim.tally.lane, LANE_PYTHON);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        if (event_name(index, event) == top) {
            claim.tally.place.start_ns = MIN(claim.tally.place.start_ns, event_start(index, event));
            claim.tally.place.end_ns = event_end(index, event);
        }
    }

    add_finding(evidence, &claim, "%s of the time in Python, about %s, is in %s.",
                format_share(times_ns[top], all_ns).text, format_ns(claim.tally.cost_ns).text,
                name_short_text(index, top));
}
