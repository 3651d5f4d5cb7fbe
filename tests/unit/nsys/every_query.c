#include "every_query.h"

#define EVENTS_TRIED 300
#define EVENT_STEP 7
#define LANES_TRIED 12

void run_every_query(const NsysIndex *index)
{
    const ReportWindow windows[] = {REPORT_WHOLE, {500, 4000}};
    json_decref(nsys_summary(index));
    json_decref(nsys_used_sources(index));
    json_decref(nsys_lanes(index));
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        for (const char *const *name = nsys_table_names(); *name; name++) {
            json_decref(nsys_table(index, *name, windows[i], -1));
        }
        g_free(nsys_timeline(index, windows[i], 1 + (20 * (int64_t)i), NULL, NULL));
        for (int64_t lane = 0; lane < LANES_TRIED; lane++) {
            json_decref(nsys_event_at(index, lane, windows[i], NULL));
        }
        json_decref(nsys_search(index, &(NsysSearch){"e", (int64_t)i - 1, 0, i == 1, false}));
    }
    for (int64_t event = 0; event < EVENTS_TRIED; event += EVENT_STEP) {
        json_decref(nsys_event(index, event, NULL));
    }
}
