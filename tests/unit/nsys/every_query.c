#include "every_query.h"

#include "report/analysis/search.h"
#include "report/analysis/stacks/call_tree.h"
#include "report/analysis/stacks/frame_source.h"
#include "report/index/counters.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "report/present/timeline_json.h"
#include "tests/unit/report/as_json.h"

#define EVENTS_TRIED 300
#define EVENT_STEP 7
#define LANES_TRIED 12

static void paint(Pool *pool, const NsysIndex *index, ReportWindow window, int64_t width_px)
{
    Painter *painter = timeline_begin(pool, index, &window, width_px, NULL, NULL);
    if (painter != NULL) {
        timeline_write_json(document_create(pool), painter, window, width_px, NULL);
    }
}

static void walk_stacks(const NsysIndex *index, Run samples)
{
    for (uint32_t sample = samples.first; sample < run_end(samples); sample++) {
        for (uint32_t site = sample_call_site(index, sample); site != NO_ID;
             site = call_site_caller(index, site)) {
            index_text(index, index_frame(index, call_site_frame(index, site))->function);
        }
    }
}

static void read_facts(const NsysIndex *index, ReportWindow window)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        thread_times(index, thread, window);
        walk_stacks(index, thread->samples);
        walk_stacks(index, thread->python_samples);
    }
    for (size_t i = 0; i < index_count(index, SECTION_COUNTERS); i++) {
        counter_stats(index, index_counter(index, i), window);
    }
    g_strfreev(nsys_sampled_files(index));
}

void run_every_query(const NsysIndex *index)
{
    const ReportWindow windows[] = {REPORT_WHOLE, {500, 4000}};
    const Subject subject = {.nsys = index};
    g_autoptr(Pool) pool = pool_create();
    Document *document = document_create(pool);
    LaneLayout layout = lanes_lay_out(pool, index);
    json_write(document, &lane_layout_shape, &layout);
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        json_decref(summary_json(subject, windows[i]));
        for (size_t nth = 0; table_name(&subject, nth) != NULL; nth++) {
            json_decref(table_json(subject, table_name(&subject, nth), windows[i], -1));
        }
        read_facts(index, windows[i]);
        const TreeQuery query = {windows[i], EVENTS_TRIED, i == 1, true, NULL, "e"};
        json_write(document, &call_tree_shape, call_tree(pool, &subject, &query, NULL));
        frame_source(pool, &subject, (int64_t)i, windows[i], NULL);
        paint(pool, index, windows[i], 1 + (20 * (int64_t)i));
        for (int64_t lane = 0; lane < LANES_TRIED; lane++) {
            event_details(pool, index, event_longest_at(index, lane, windows[i]), NULL);
        }
        SearchResult found = search_events(
            pool, index, &(Search){"e", (int64_t)i - 1, 0, i == 1, false, i == 2}, REPORT_WHOLE);
        json_write(document, &search_result_shape, &found);
    }
    for (int64_t event = 0; event < EVENTS_TRIED; event += EVENT_STEP) {
        json_write(document, &event_details_shape, event_details(pool, index, event, NULL));
    }
}
