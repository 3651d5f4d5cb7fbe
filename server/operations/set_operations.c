#include "operations/set_operations.h"

#include "report/analysis/sets/set_events.h"
#include "report/analysis/sets/set_tables.h"
#include "report/present/brief_ranks.h"
#include "report/present/json_writer.h"
#include "report/present/reply_shapes.h"
#include "report/present/set_json.h"
#include "report/sets/report_set.h"

static const SetLanes *lanes_of(const Arguments *arguments)
{
    return report_set_lanes(arguments->report.set);
}

static const SetSummary *summarize(Call *call, const Arguments *arguments, Error **error)
{
    ReportSet *set = arguments->report.set;
    if (window_is_open(arguments->window)) {
        return report_set_summary(set);
    }
    return set_check_window(lanes_of(arguments), arguments->window, error)
               ? set_summary_compute(call->pool, lanes_of(arguments), report_set_name(set),
                                     arguments->window)
               : NULL;
}

bool run_set_summary(Call *call, const Arguments *arguments, Error **error)
{
    return call_reply(call, &set_summary_shape, summarize(call, arguments, error));
}

bool run_set_summary_with_tables(Call *call, const Arguments *arguments, Error **error)
{
    const SetSummary *summary = summarize(call, arguments, error);
    if (summary == NULL) {
        return false;
    }
    document_add(call->reply, "{");
    json_write_members(call->reply, &set_summary_shape_without_tables, summary);
    document_add(call->reply, ",\"tables\":{");
    for (size_t i = 0; set_table_name(i) != NULL; i++) {
        call_add_table(call,
                       set_table_compute(call->pool, lanes_of(arguments), set_table_name(i),
                                         arguments->window, REPORT_ALL_ROWS, NULL),
                       i == 0);
    }
    document_add(call->reply, "}}");
    return true;
}

bool run_set_brief(Call *call, const Arguments *arguments, Error **error)
{
    const SetSummary *summary = summarize(call, arguments, error);
    if (summary == NULL) {
        return false;
    }
    json_t *bundle = brief_of_set(lanes_of(arguments), summary, arguments->window,
                                  arguments->longer, (size_t)arguments->max_rows);
    if (call_wants(call, "text")) {
        return call_reply_text(call, bundle);
    }
    json_write_tree(call->reply, bundle);
    return true;
}

bool run_set_lanes(Call *call, const Arguments *arguments, Error **error G_GNUC_UNUSED)
{
    return call_reply(call, &lane_layout_shape, &lanes_of(arguments)->layout);
}

bool run_set_timeline(Call *call, const Arguments *arguments, Error **error)
{
    ReportWindow window = arguments->window;
    SetPainter *painter = set_timeline_begin(call->pool, lanes_of(arguments), &window,
                                             arguments->width_px, arguments->lanes, error);
    return painter != NULL &&
           set_timeline_write_json(call->reply, painter, window, arguments->width_px, error);
}

bool run_set_event(Call *call, const Arguments *arguments, Error **error)
{
    return call_reply(call, &event_details_shape,
                      set_event_details(call->pool, lanes_of(arguments), arguments->event, error));
}

bool run_set_event_at(Call *call, const Arguments *arguments, Error **error)
{
    int64_t id = set_event_longest_at(lanes_of(arguments), arguments->lane, arguments->window);
    return call_reply(call, &event_details_shape,
                      set_event_details(call->pool, lanes_of(arguments), id, error));
}

bool run_set_search(Call *call, const Arguments *arguments, Error **error G_GNUC_UNUSED)
{
    const Search search = {arguments->text,     arguments->from_event, arguments->from_ns,
                           arguments->backward, arguments->exact,      arguments->folded};
    SearchResult result =
        set_search_events(call->pool, lanes_of(arguments), &search, arguments->window);
    return call_reply(call, &search_result_shape, &result);
}
