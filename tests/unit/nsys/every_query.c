#include "every_query.h"

#include "report/analysis/search.h"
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
        paint(pool, index, windows[i], 1 + (20 * (int64_t)i));
        for (int64_t lane = 0; lane < LANES_TRIED; lane++) {
            event_details(pool, index, event_longest_at(index, lane, windows[i]), NULL);
        }
        SearchResult found =
            search_events(pool, index, &(Search){"e", (int64_t)i - 1, 0, i == 1, false});
        json_write(document, &search_result_shape, &found);
    }
    for (int64_t event = 0; event < EVENTS_TRIED; event += EVENT_STEP) {
        json_write(document, &event_details_shape, event_details(pool, index, event, NULL));
    }
}
