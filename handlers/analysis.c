#include "handlers/analysis.h"

#include "base/limits.h"
#include "handlers/services.h"
#include "report/analysis/compare.h"
#include "report/nsys.h"
#include "report/present/brief.h"
#include "report/present/csv.h"

#define DEFAULT_WIDTH_PX 1000
#define ABSENT (-1)
#define DECIMAL 10

/* Handlers check their parameters before they call this, since it may wait for an import. */
static Report *open_report(Services *services, const Request *request, Error **error)
{
    return library_open(services->library, request_param(request, "id"), error);
}

/* Opens `*report`, which the caller closes, for its timeline. */
static const NsysIndex *open_timeline(Services *services, const Request *request, Report **report,
                                      Error **error)
{
    *report = open_report(services, request, error);
    return *report ? report_timeline(*report, error) : NULL;
}

static bool read_window(const Request *request, ReportWindow *window, Error **error)
{
    *window = REPORT_WHOLE;
    return request_query_int(request, "start_ns", INT64_MIN, INT64_MAX, &window->start_ns, error) &&
           request_query_int(request, "end_ns", INT64_MIN, INT64_MAX, &window->end_ns, error);
}

static ReportWindow to_nsys(ReportWindow window)
{
    return (ReportWindow){window.start_ns, window.end_ns};
}

static bool read_id(const Request *request, const char *name, int64_t *id, Error **error)
{
    gint64 value = 0;
    if (!g_ascii_string_to_signed(request_param(request, name), DECIMAL, 0, INT64_MAX, &value,
                                  NULL)) {
        return error_set(error, ERROR_INVALID, "invalid_id", "Use an id from an earlier reply.",
                         "The %s's id must be a whole number.", name);
    }
    *id = value;
    return true;
}

static bool get_summary(Services *services, Request *request, Error **error)
{
    g_autoptr(Report) report = open_report(services, request, error);
    return report != NULL && request_reply(request, STATUS_OK, report_summary(report));
}

static bool get_brief(Services *services, Request *request, Error **error)
{
    const char *id = request_param(request, "id");
    g_autoptr(Report) report = open_report(services, request, error);
    g_autoptr(json_t) entry = report ? library_get(services->library, id, error) : NULL;
    if (entry == NULL) {
        return false;
    }
    /* A last capture that can no longer be read only costs the comparison. */
    const char *previous_id = json_get_text(entry, "previous_id");
    g_autoptr(Report) previous =
        previous_id ? library_open(services->library, previous_id, NULL) : NULL;
    const Brief brief = {
        .report = report,
        .name = json_get_text(entry, "name"),
        .id = id,
        .previous = previous,
        .previous_id = previous_id,
        .unsynced = json_is_false(json_object_get(entry, "synced")),
    };
    return request_reply(request, STATUS_OK, brief_of_report(&brief));
}

static bool get_table(Services *services, Request *request, Error **error)
{
    const char *format = request_query(request, "format");
    bool is_csv = g_strcmp0(format, "csv") == 0;
    if (format != NULL && !is_csv && !g_str_equal(format, "json")) {
        return error_set(error, ERROR_INVALID, "invalid_format", "Use json or csv.",
                         "There is no format \"%s\".", format);
    }
    ReportWindow window;
    int64_t limit = REPORT_ALL_ROWS;
    if (!read_window(request, &window, error) ||
        !request_query_int(request, "limit", 0, INT64_MAX, &limit, error)) {
        return false;
    }
    const char *name = request_param(request, "name");
    g_autoptr(Report) report = open_report(services, request, error);
    g_autoptr(json_t) rows = report ? report_table(report, name, window, limit, error) : NULL;
    if (rows == NULL) {
        return false;
    }
    if (!is_csv) {
        return request_reply(request, STATUS_OK, json_pack("{s:O}", "rows", rows));
    }
    g_autofree char *file_name = g_strconcat(name, ".csv", NULL);
    return request_reply_file(request, "text/csv; charset=utf-8", file_name, csv_from_rows(rows));
}

static bool get_lanes(Services *services, Request *request, Error **error)
{
    g_autoptr(Report) report = NULL;
    const NsysIndex *index = open_timeline(services, request, &report, error);
    return index != NULL && request_reply(request, STATUS_OK, nsys_lanes(index));
}

static bool get_timeline(Services *services, Request *request, Error **error)
{
    ReportWindow window;
    int64_t width_px = DEFAULT_WIDTH_PX;
    if (!read_window(request, &window, error) ||
        !request_query_int(request, "width", 1, LIMIT_TIMELINE_WIDTH_PX, &width_px, error)) {
        return false;
    }
    const char *lanes = request_query(request, "lanes");
    g_autoptr(Report) report = NULL;
    const NsysIndex *index = open_timeline(services, request, &report, error);
    return index != NULL && request_reply_text(request, nsys_timeline(index, to_nsys(window),
                                                                      width_px, lanes, error));
}

static bool get_event(Services *services, Request *request, Error **error)
{
    int64_t id = 0;
    if (!read_id(request, "event", &id, error)) {
        return false;
    }
    g_autoptr(Report) report = NULL;
    const NsysIndex *index = open_timeline(services, request, &report, error);
    return index != NULL && request_reply(request, STATUS_OK, nsys_event(index, id, error));
}

static bool get_event_at(Services *services, Request *request, Error **error)
{
    ReportWindow window;
    int64_t lane = 0;
    if (!request_require("lane", request_query(request, "lane"), error) ||
        !request_query_int(request, "lane", 0, INT64_MAX, &lane, error) ||
        !read_window(request, &window, error)) {
        return false;
    }
    g_autoptr(Report) report = NULL;
    const NsysIndex *index = open_timeline(services, request, &report, error);
    return index != NULL &&
           request_reply(request, STATUS_OK, nsys_event_at(index, lane, to_nsys(window), error));
}

static bool get_search(Services *services, Request *request, Error **error)
{
    NsysSearch search = {.text = request_query(request, "q"), .from_event = ABSENT};
    if (!request_require("q", search.text, error) ||
        !request_query_bool(request, "exact", &search.exact, error) ||
        !request_query_bool(request, "backward", &search.backward, error)) {
        return false;
    }
    search.from_ns = search.backward ? INT64_MAX : INT64_MIN;
    if (!request_query_int(request, "from_event", 0, INT64_MAX, &search.from_event, error) ||
        !request_query_int(request, "from_ns", INT64_MIN, INT64_MAX, &search.from_ns, error)) {
        return false;
    }
    g_autoptr(Report) report = NULL;
    const NsysIndex *index = open_timeline(services, request, &report, error);
    return index != NULL && request_reply(request, STATUS_OK, nsys_search(index, &search));
}

static bool reply_about_launch(Services *services, Request *request,
                               json_t *(*query)(const Report *, int64_t, Error **), Error **error)
{
    int64_t id = 0;
    if (!read_id(request, "launch", &id, error)) {
        return false;
    }
    g_autoptr(Report) report = open_report(services, request, error);
    return report != NULL && request_reply(request, STATUS_OK, query(report, id, error));
}

static bool get_launch(Services *services, Request *request, Error **error)
{
    return reply_about_launch(services, request, report_launch, error);
}

static bool get_launch_source(Services *services, Request *request, Error **error)
{
    return reply_about_launch(services, request, report_launch_source, error);
}

static bool get_compare(Services *services, Request *request, Error **error)
{
    const char *base_id = request_query(request, "base");
    const char *new_id = request_query(request, "new");
    if (!request_require("base", base_id, error) || !request_require("new", new_id, error)) {
        return false;
    }
    g_autoptr(Report) base = library_open(services->library, base_id, error);
    g_autoptr(Report) new = base ? library_open(services->library, new_id, error) : NULL;
    return new != NULL && request_reply(request, STATUS_OK, compare_reports(base, new, error));
}

const Route analysis_routes[] = {
    {"GET", "reports/{id}/summary", get_summary, NEEDS_READ_CONTENTS, true},
    {"GET", "reports/{id}/brief", get_brief, NEEDS_READ_CONTENTS, true},
    {"GET", "reports/{id}/tables/{name}", get_table, NEEDS_READ_CONTENTS, true},
    {"GET", "reports/{id}/lanes", get_lanes, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/timeline", get_timeline, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/events/{event}", get_event, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/event", get_event_at, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/search", get_search, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/launches/{launch}", get_launch, NEEDS_READ_CONTENTS, true},
    {"GET", "reports/{id}/launches/{launch}/source", get_launch_source, NEEDS_READ_CONTENTS, true},
    {"GET", "compare", get_compare, NEEDS_READ_CONTENTS, false},
    {0},
};
