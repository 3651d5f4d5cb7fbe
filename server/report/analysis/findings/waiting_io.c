/* Time in reading and writing files, or in waiting for the network. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/findings/python_evidence.h"

/* So many calls, none of them long on average, cost more by their number than by their data. */
#define MANY_CALLS 100
#define SMALL_CALL_NS (20 * NS_PER_MS)

typedef struct {
    const char *name; /* Of the OS call with the most time; NULL if none was recorded. */
    Tally tally;
} Calls;

/* Calls are far shorter than samples, so all count that the thread made while it was in the line.
 */
static Calls count_calls(Evidence *evidence, uint32_t label, Activity activity)
{
    const NsysIndex *index = evidence->index;
    const GArray *slices =
        slices_select(evidence->pool, python_path(evidence)->slices, DOING_ANYTHING, label);
    size_t names = index_count(index, SECTION_NAMES);
    g_autofree Tally *tallies = g_new0(Tally, names);
    g_autofree uint32_t *counted = g_new0(uint32_t, index_count(index, SECTION_THREADS));
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        Run run = run_within(index, index_thread(index, slice->thread)->os_runtime, slice->span);
        for (uint32_t call = MAX(run.first, counted[slice->thread]); call < run_end(run); call++) {
            ReportWindow span = evidence_span(evidence, call);
            tally_add(&tallies[event_name(index, call)], span.end_ns - span.start_ns, span, NULL);
            counted[slice->thread] = call + 1;
        }
    }
    Calls top = {0};
    for (uint32_t name = 0; name < names; name++) {
        if (tallies[name].cost_ns > top.tally.cost_ns) {
            const char *text = index_text(index, index_name(index, name)->text);
            if (activity == DOING_NETWORK || os_call_activity(text) == DOING_FILES) {
                top = (Calls){text, tallies[name]};
            }
        }
    }
    return top;
}

static void advise(Claim *claim, Activity activity, const Calls *calls)
{
    const char *name = calls->name ? calls->name : "";
    bool writes = g_regex_match_simple("write|sync|flush|puts", name, G_REGEX_RAW, 0);
    bool are_small = calls->tally.count >= MANY_CALLS &&
                     calls->tally.cost_ns / calls->tally.count < SMALL_CALL_NS;
    if (activity == DOING_NETWORK) {
        claim->title = "The code waits for the network";
        claim->fix = "Fetch the data once and keep it. If there are many requests, reuse one "
                     "connection, and send several at a time from threads or with asyncio.";
    } else if (are_small && writes) {
        claim->title = "Many small writes take the time";
        claim->fix = "Collect the data and write it in large pieces, to a file that stays open. "
                     "Flush or sync once at the end: with `O_SYNC` or `fsync`, each write waits "
                     "for the disk.";
    } else if (are_small) {
        claim->title = "Many small file operations take the time";
        claim->fix = "Use fewer and larger files, read them in large pieces, and keep in memory "
                     "what is needed again.";
    } else {
        claim->title = "The code waits for the disk";
        claim->fix = writes ? "Write less or less often, to a faster or local disk, or from a "
                              "background thread."
                            : "Read less, keep the data in memory between runs, or move it to a "
                              "faster or local disk.";
    }
}

void find_waiting_io(Evidence *evidence)
{
    Pool *pool = evidence->pool;
    const GArray *all = python_path(evidence)->slices;
    bool is_network = slices_time(all, DOING(NETWORK)) > slices_time(all, DOING(FILES));
    Activity activity = is_network ? DOING_NETWORK : DOING_FILES;
    const GArray *slices = slices_select(pool, all, 1U << activity, NO_ID);
    if (!slices_cost(evidence, slices, PYTHON_CAUSE_SHARE)) {
        return;
    }
    const GArray *named = slices_of_top_line(pool, evidence->index, slices, DOING_ANYTHING);
    Claim claim = {.id = "waiting_io"};
    OwnLine line = claim_slices(evidence, &claim, slices, named);
    Calls calls = count_calls(evidence, slice_at(named, 0)->label, activity);
    advise(&claim, activity, &calls);
    const char *counted =
        calls.tally.count > 1
            ? pool_printf(pool, " That line calls %s %s times, for %s each on average.", calls.name,
                          format_count(calls.tally.count).text,
                          format_ns(calls.tally.cost_ns / calls.tally.count).text)
            : "";
    add_finding(evidence, &claim, "%s is spent %s, %s of it in %s.%s%s",
                slices_words(evidence, slices), activity_words(activity),
                format_share((double)slices_time(named, DOING_ANYTHING),
                             (double)slices_time(slices, DOING_ANYTHING))
                    .text,
                own_line_words(pool, &line), slices_path_words(evidence, named), counted);
}
