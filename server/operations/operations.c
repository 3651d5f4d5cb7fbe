#include "operations/operations.h"

#include "base/limits.h"
#include "operations/export_operations.h"
#include "operations/set_operations.h"
#include "operations/source_operations.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/search.h"
#include "report/analysis/sets/set_compare.h"
#include "report/analysis/sets/set_tables.h"
#include "report/analysis/stacks/call_tree.h"
#include "report/analysis/stacks/frame_source.h"
#include "report/analysis/tables/row_search.h"
#include "report/present/brief.h"
#include "report/present/csv.h"
#include "report/present/excerpts.h"
#include "report/present/json_writer.h"
#include "report/present/reply_shapes.h"
#include "report/present/timeline_json.h"
#include "report/sets/report_set.h"

#define DEFAULT_WIDTH_PX 1000
#define DEFAULT_CHANGES 1000
#define DEFAULT_MATCHES 20
#define DEFAULT_SOURCE_LINES 60
#define PERCENT 100

static const Summary *summarize(Call *call, const Arguments *arguments, Error **error)
{
    const Operand *report = &arguments->report;
    return window_is_open(arguments->window)
               ? operand_summary(report)
               : summary_compute(call->pool, &report->subject, arguments->window, error);
}

static bool run_summary(Call *call, const Arguments *arguments, Error **error)
{
    const Summary *summary = summarize(call, arguments, error);
    return summary != NULL && call_reply(call, summary_shape(summary), summary);
}

/* The summary, in which `tables` maps each name to its rows. */
static bool run_summary_with_tables(Call *call, const Arguments *arguments, Error **error)
{
    const Subject *subject = &arguments->report.subject;
    const Summary *summary = summarize(call, arguments, error);
    if (summary == NULL) {
        return false;
    }
    document_add(call->reply, "{");
    json_write_members(call->reply, summary_shape_without_tables(summary), summary);
    document_add(call->reply, ",\"tables\":{");
    for (size_t i = 0; table_name(subject, i) != NULL; i++) {
        const Table *table = table_compute(call->pool, subject, table_name(subject, i),
                                           arguments->window, REPORT_ALL_ROWS, NULL);
        call_add_table(call, table, i == 0);
    }
    document_add(call->reply, "}}");
    return true;
}

static bool run_table(Call *call, const Arguments *arguments, Error **error)
{
    const char *search = arguments->text;
    const Operand *report = &arguments->report;
    int64_t limit = search ? REPORT_ALL_ROWS : arguments->limit;
    Table *table = report->set != NULL
                       ? set_table_compute(call->pool, report_set_lanes(report->set),
                                           arguments->table, arguments->window, limit, error)
                       : table_compute(call->pool, &report->subject, arguments->table,
                                       arguments->window, limit, error);
    if (table != NULL && search != NULL) {
        table_keep_matches(table, search, arguments->limit);
    }
    if (table == NULL) {
        return false;
    }
    if (call_wants(call, "csv")) {
        call->content_type = "text/csv; charset=utf-8";
        call->file_name = pool_printf(call->pool, "%s.csv", table->name);
        csv_write(call->reply, table->columns, table->rows);
    } else {
        document_add(call->reply, "{\"rows\":");
        json_write_list(call->reply, table->columns, table->rows);
        document_add(call->reply, "}");
    }
    return true;
}

static Comparison *compare_operands(Call *call, const Operand *base, const Operand *new,
                                    Error **error)
{
    if (base->set != NULL) {
        return compare_jobs(call->pool, report_set_job(base->set), report_set_job(new->set),
                            call->arguments.kind);
    }
    return compare_reports(call->pool, (Contender){&base->subject, operand_summary(base)},
                           (Contender){&new->subject, operand_summary(new)}, call->arguments.kind,
                           error);
}

static bool run_brief(Call *call, const Arguments *arguments, Error **error)
{
    const Operand *report = &arguments->report;
    Listing listing;
    const Summary *summary = summarize(call, arguments, error);
    if (summary == NULL || !call_look_up(call, report, &listing, error)) {
        return false;
    }
    bool is_whole = window_is_open(arguments->window);
    Brief brief = {
        .subject = &report->subject,
        .summary = summary,
        .name = listing.name,
        .file = listing.file,
        .id = listing.id,
        .baseline_id = listing.baseline_id,
        .baseline_is_pinned = listing.baseline_is_pinned,
        .can_be_pinned = listing.can_be_pinned,
        .is_longer = arguments->longer,
        .window = is_whole ? NULL : &arguments->window,
        .rows_max = (size_t)arguments->max_rows,
    };
    /* A last capture that is not imported, or can no longer be read, only costs the comparison. */
    Report *previous = listing.baseline_id && is_whole
                           ? call->finder.open_if_ready(call->finder.data, listing.baseline_id)
                           : NULL;
    if (previous != NULL) {
        const Operand base = call_adopt(call, listing.baseline_id, previous);
        brief.comparison = compare_operands(call, &base, report, NULL);
    }
    if (call_wants(call, "text")) {
        return call_reply_text(call, brief_of_report(&brief));
    }
    json_write_tree(call->reply, brief_of_report(&brief));
    return true;
}

static bool reply_with_comparison(Call *call, const Arguments *arguments, Comparison *comparison,
                                  Error **error)
{
    bool has_limit = arguments->limit != NO_NUMBER;
    if (!call_wants(call, "text")) {
        comparison_keep_page(comparison, arguments->offset,
                             has_limit ? arguments->limit : DEFAULT_CHANGES);
        return call_reply(call, &comparison_shape, comparison);
    }
    /* Text says how many more rows there are, so it needs those past the limit too. */
    comparison_keep_page(comparison, arguments->offset, INT64_MAX);
    size_t rows_max = has_limit ? (size_t)arguments->limit : BRIEF_CHANGES_MAX;
    Listing base;
    Listing new;
    return call_look_up(call, &arguments->base, &base, error) &&
           call_look_up(call, &arguments->new, &new, error) &&
           call_reply_text(call, brief_of_comparison(comparison, base.name, new.name, rows_max));
}

static bool run_compare(Call *call, const Arguments *arguments, Error **error)
{
    Comparison *comparison = compare_operands(call, &arguments->base, &arguments->new, error);
    return comparison != NULL && reply_with_comparison(call, arguments, comparison, error);
}

/* A comparison that objects if the new report is slower by more than a percentage. */
static bool run_gate(Call *call, const Arguments *arguments, Error **error)
{
    Comparison *comparison = compare_operands(call, &arguments->base, &arguments->new, error);
    if (comparison == NULL) {
        return false;
    }
    const Judgement *judgement = &comparison->judgement;
    const Total *measure = judgement->measure;
    /* A check that cannot judge must not pass. */
    if (judgement->is_untimed) {
        return error_set(error, ERROR_UNPROCESSABLE, "nothing_to_compare",
                         "See what each holds with `cellsight report FILE`.", "%s",
                         judgement->message);
    }
    if (judgement->reason != NULL && !g_str_equal(judgement->reason, REASON_NOISE)) {
        return error_set(error, ERROR_UNPROCESSABLE, judgement->reason,
                         "Capture the same work in both, whole and after a warm-up.", "%s",
                         judgement->message);
    }
    double percent =
        PERCENT * (double)measure->difference.delta_ns / (double)measure->difference.base_ns;
    if (judgement->verdict == VERDICT_SLOWER && percent > arguments->slower_percent) {
        call->objection = pool_printf(call->pool, "%s grew by %.1f%%; the limit is %g%%.",
                                      measure->label, percent, arguments->slower_percent);
    }
    return reply_with_comparison(call, arguments, comparison, error);
}

static const NsysIndex *timeline_of(const Arguments *arguments, Error **error)
{
    const Subject *subject = &arguments->report.subject;
    return subject_require_tool(subject, TOOL_NSYS, "timeline", error) ? subject->nsys : NULL;
}

static bool run_lanes(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    if (index == NULL) {
        return false;
    }
    LaneLayout layout = lanes_lay_out(call->pool, index);
    return call_reply(call, &lane_layout_shape, &layout);
}

static bool run_timeline(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    ReportWindow window = arguments->window;
    Painter *painter = index ? timeline_begin(call->pool, index, &window, arguments->width_px,
                                              arguments->lanes, error)
                             : NULL;
    return painter != NULL &&
           timeline_write_json(call->reply, painter, window, arguments->width_px, error);
}

static bool run_event(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    return index != NULL && call_reply(call, &event_details_shape,
                                       event_details(call->pool, index, arguments->event, error));
}

static bool run_event_at(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    if (index == NULL) {
        return false;
    }
    int64_t id = event_longest_at(index, arguments->lane, arguments->window);
    return call_reply(call, &event_details_shape, event_details(call->pool, index, id, error));
}

static bool run_search(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    if (index == NULL) {
        return false;
    }
    /* Going backward from before the first event wraps around to the last. */
    const Search search = {arguments->text,     arguments->from_event, arguments->from_ns,
                           arguments->backward, arguments->exact,      arguments->folded};
    SearchResult result = search_events(call->pool, index, &search, arguments->window);
    return call_reply(call, &search_result_shape, &result);
}

static bool run_matches(Call *call, const Arguments *arguments, Error **error)
{
    const NsysIndex *index = timeline_of(arguments, error);
    Listing listing;
    if (index == NULL ||
        !subject_check_window(&arguments->report.subject, arguments->window, error) ||
        !call_look_up(call, &arguments->report, &listing, error)) {
        return false;
    }
    const Search search = {.text = arguments->text, .exact = arguments->exact};
    Matches matches =
        search_longest(call->pool, index, &search, arguments->window, (size_t)arguments->max_rows);
    if (call_wants(call, "text")) {
        return call_reply_text(call, excerpt_of_matches(&matches, listing.name, search.text));
    }
    document_leave_out(call->reply, "events", (size_t)matches.count - matches.events->len);
    return call_reply(call, &matches_shape, &matches);
}

static bool check_stacks(const Arguments *arguments, Error **error)
{
    const Subject *subject = &arguments->report.subject;
    return subject_require_tool(subject, TOOL_NSYS, "call stacks", error) &&
           subject_check_window(subject, arguments->window, error);
}

static bool run_stacks(Call *call, const Arguments *arguments, Error **error)
{
    const TreeQuery query = {arguments->window, arguments->width_px, arguments->bottom_up,
                             arguments->native, arguments->focus,    arguments->text};
    return check_stacks(arguments, error) &&
           call_reply(call, &call_tree_shape,
                      call_tree(call->pool, &arguments->report.subject, &query, error));
}

static bool run_frame_source(Call *call, const Arguments *arguments, Error **error)
{
    return check_stacks(arguments, error) &&
           call_reply(call, &frame_source_shape,
                      frame_source(call->pool, &arguments->report.subject, arguments->frame,
                                   arguments->window, error));
}

static LaunchDetails *find_launch(Call *call, const Arguments *arguments, Error **error)
{
    const Subject *subject = &arguments->report.subject;
    return subject_require_tool(subject, TOOL_NCU, "metrics of launches", error)
               ? launch_details(call->pool, subject->ncu, arguments->gpu_launch, error)
               : NULL;
}

static bool run_launch(Call *call, const Arguments *arguments, Error **error)
{
    return call_reply(call, &launch_details_shape, find_launch(call, arguments, error));
}

static bool run_launch_source(Call *call, const Arguments *arguments, Error **error)
{
    return call_reply(call, &launch_source_shape, find_launch_source(call, arguments, error));
}

static bool run_launch_with_source(Call *call, const Arguments *arguments, Error **error)
{
    const LaunchDetails *details = find_launch(call, arguments, error);
    const LaunchSource *source = details ? find_launch_source(call, arguments, error) : NULL;
    if (source == NULL) {
        return false;
    }
    document_add(call->reply, "{");
    json_write_members(call->reply, &launch_details_shape, details);
    document_add(call->reply, ",\"source\":");
    size_t entered = document_enter(call->reply, "source");
    json_write(call->reply, &launch_source_shape, source);
    document_leave(call->reply, entered);
    document_add(call->reply, "}");
    return true;
}

/* clang-format off */
#define PARAMETER(key, kind, member, ...)                                                          \
    (&(const Parameter){.name = (key), .type = (kind), .offset = offsetof(Arguments, member),      \
                        __VA_ARGS__})
#define REQUIRED(key, kind, member) PARAMETER(key, kind, member, .required = true)
#define OPTIONAL(key, kind, member) PARAMETER(key, kind, member, .required = false)
#define NUMBER(key, member, least, most, otherwise)                                                \
    PARAMETER(key, PARAMETER_INTEGER, member, .min = (least), .max = (most), .absent = (otherwise))
#define FORMAT(other)                                                                              \
    PARAMETER("format", PARAMETER_TEXT, format,                                                    \
              .choices = (const char *const[]){"json", other, NULL})

#define REPORT REQUIRED("id", PARAMETER_REPORT, report)
#define SET REQUIRED("id", PARAMETER_SET, report)
#define GPU_LAUNCH REQUIRED("launch", PARAMETER_ID, gpu_launch)
#define WINDOW                                                                                     \
    NUMBER("start_ns", window.start_ns, INT64_MIN, INT64_MAX, INT64_MIN),                          \
    NUMBER("end_ns", window.end_ns, INT64_MIN, INT64_MAX, INT64_MAX)
#define ROWS_OR(otherwise) NUMBER("max_rows", max_rows, 1, LIMIT_PAGE_CHANGES, otherwise)
#define NO_SOURCE OPTIONAL("no_source", PARAMETER_FLAG, no_source)
#define MAX_ROWS ROWS_OR(0)
#define COMPARISON COMPARISON_OF(PARAMETER_REPORT)
#define COMPARISON_OF(operands)                                                                    \
    REQUIRED("base", operands, base), REQUIRED("new", operands, new),                              \
    FORMAT("text"), PARAMETER("kind", PARAMETER_TEXT, kind, .choices = change_kind_words),         \
    NUMBER("offset", offset, 0, INT64_MAX, 0),                                                     \
    NUMBER("limit", limit, 0, LIMIT_PAGE_CHANGES, NO_NUMBER)

#define READERS NEEDS_READ_CONTENTS, false
#define READERS_AND_KERNELS NEEDS_READ_CONTENTS, true

const Operation operations[] = {
    {"summary", "reports/{id}/summary", {REPORT, WINDOW, MAX_ROWS},
     READERS_AND_KERNELS, run_summary},
    {"summary_with_tables", NULL, {REPORT, WINDOW, MAX_ROWS}, READERS, run_summary_with_tables},
    {"brief", "reports/{id}/brief",
     {REPORT, FORMAT("text"), OPTIONAL("longer", PARAMETER_FLAG, longer), WINDOW, MAX_ROWS},
     READERS_AND_KERNELS, run_brief},
    {"table", "reports/{id}/tables/{name}",
     {REPORT, REQUIRED("name", PARAMETER_TEXT, table), FORMAT("csv"), WINDOW,
      NUMBER("limit", limit, 0, INT64_MAX, REPORT_ALL_ROWS), MAX_ROWS,
      OPTIONAL("q", PARAMETER_TEXT, text)},
     READERS_AND_KERNELS, run_table},
    {"lanes", "reports/{id}/lanes", {REPORT}, READERS, run_lanes},
    {"timeline", "reports/{id}/timeline",
     {REPORT, WINDOW, NUMBER("width", width_px, 1, LIMIT_TIMELINE_WIDTH_PX, DEFAULT_WIDTH_PX),
      OPTIONAL("lanes", PARAMETER_TEXT, lanes)},
     READERS, run_timeline},
    {"event", "reports/{id}/events/{event}", {REPORT, REQUIRED("event", PARAMETER_ID, event)},
     READERS, run_event},
    {"event_at", "reports/{id}/event",
     {REPORT, PARAMETER("lane", PARAMETER_INTEGER, lane, .required = true, .max = INT64_MAX),
      WINDOW},
     READERS, run_event_at},
    {"search", "reports/{id}/search",
     {REPORT, REQUIRED("q", PARAMETER_TEXT, text), OPTIONAL("exact", PARAMETER_FLAG, exact),
      OPTIONAL("folded", PARAMETER_FLAG, folded), OPTIONAL("backward", PARAMETER_FLAG, backward),
      WINDOW,
      NUMBER("from_event", from_event, 0, INT64_MAX, -1),
      NUMBER("from_ns", from_ns, INT64_MIN, INT64_MAX, INT64_MIN)},
     READERS, run_search},
    {"matches", "reports/{id}/matches",
     {REPORT, REQUIRED("q", PARAMETER_TEXT, text), OPTIONAL("exact", PARAMETER_FLAG, exact), WINDOW,
      ROWS_OR(DEFAULT_MATCHES), FORMAT("text")},
     READERS, run_matches},
    {"source", "reports/{id}/source",
     {REPORT, NUMBER("launch", gpu_launch, 0, INT64_MAX, NO_NUMBER), WINDOW,
      ROWS_OR(DEFAULT_SOURCE_LINES), FORMAT("text")},
     READERS, run_annotated_source},
    {"stacks", "reports/{id}/stacks",
     {REPORT, WINDOW, NUMBER("width", width_px, 1, LIMIT_TIMELINE_WIDTH_PX, DEFAULT_WIDTH_PX),
      OPTIONAL("bottom_up", PARAMETER_FLAG, bottom_up), OPTIONAL("native", PARAMETER_FLAG, native),
      OPTIONAL("focus", PARAMETER_TEXT, focus), OPTIONAL("q", PARAMETER_TEXT, text)},
     READERS, run_stacks},
    {"frame_source", "reports/{id}/frames/{frame}/source",
     {REPORT, REQUIRED("frame", PARAMETER_ID, frame), WINDOW}, READERS, run_frame_source},
    {"launch", "reports/{id}/launches/{launch}", {REPORT, GPU_LAUNCH, MAX_ROWS},
     READERS_AND_KERNELS, run_launch},
    {"launch_source", "reports/{id}/launches/{launch}/source", {REPORT, GPU_LAUNCH, MAX_ROWS},
     READERS_AND_KERNELS, run_launch_source},
    {"launch_with_source", NULL, {REPORT, GPU_LAUNCH, MAX_ROWS}, READERS, run_launch_with_source},
    {"compare", "compare", {COMPARISON}, READERS, run_compare},
    {"gate", NULL, {COMPARISON, REQUIRED("fail_if_slower", PARAMETER_PERCENT, slower_percent)},
     READERS, run_gate},
    {"export_html", "reports/{id}/export/html", {REPORT, NO_SOURCE}, READERS, run_export_html},
    {"export_perfetto", "reports/{id}/export/perfetto", {REPORT, NO_SOURCE},
     READERS, run_export_perfetto},
    {"export_comparison", "compare/export/html",
     {REQUIRED("base", PARAMETER_REPORT, base), REQUIRED("new", PARAMETER_REPORT, new), NO_SOURCE},
     READERS, run_export_comparison},
    {"set_export_html", "sets/{id}/export/html", {SET, NO_SOURCE}, READERS, run_set_export_html},
    {"set_export_perfetto", "sets/{id}/export/perfetto", {SET, NO_SOURCE},
     READERS, run_set_export_perfetto},
    {"set_export_comparison", "set-comparison/export/html",
     {REQUIRED("base", PARAMETER_SET, base), REQUIRED("new", PARAMETER_SET, new), NO_SOURCE},
     READERS, run_set_export_comparison},
    {"set_summary", "sets/{id}/summary", {SET, WINDOW, MAX_ROWS}, READERS, run_set_summary},
    {"set_summary_with_tables", NULL, {SET, WINDOW, MAX_ROWS},
     READERS, run_set_summary_with_tables},
    {"set_brief", "sets/{id}/brief",
     {SET, FORMAT("text"), OPTIONAL("longer", PARAMETER_FLAG, longer), WINDOW, MAX_ROWS},
     READERS, run_set_brief},
    {"set_table", "sets/{id}/tables/{name}",
     {SET, REQUIRED("name", PARAMETER_TEXT, table), FORMAT("csv"), WINDOW,
      NUMBER("limit", limit, 0, INT64_MAX, REPORT_ALL_ROWS), MAX_ROWS,
      OPTIONAL("q", PARAMETER_TEXT, text)},
     READERS, run_table},
    {"set_lanes", "sets/{id}/lanes", {SET}, READERS, run_set_lanes},
    {"set_timeline", "sets/{id}/timeline",
     {SET, WINDOW, NUMBER("width", width_px, 1, LIMIT_TIMELINE_WIDTH_PX, DEFAULT_WIDTH_PX),
      OPTIONAL("lanes", PARAMETER_TEXT, lanes)},
     READERS, run_set_timeline},
    {"set_event", "sets/{id}/events/{event}", {SET, REQUIRED("event", PARAMETER_ID, event)},
     READERS, run_set_event},
    {"set_event_at", "sets/{id}/event",
     {SET, PARAMETER("lane", PARAMETER_INTEGER, lane, .required = true, .max = INT64_MAX), WINDOW},
     READERS, run_set_event_at},
    {"set_search", "sets/{id}/search",
     {SET, REQUIRED("q", PARAMETER_TEXT, text), OPTIONAL("exact", PARAMETER_FLAG, exact),
      OPTIONAL("backward", PARAMETER_FLAG, backward),
      OPTIONAL("folded", PARAMETER_FLAG, folded), WINDOW,
      NUMBER("from_event", from_event, 0, INT64_MAX, -1),
      NUMBER("from_ns", from_ns, INT64_MIN, INT64_MAX, INT64_MIN)},
     READERS, run_set_search},
    {"set_compare", "set-comparison", {COMPARISON_OF(PARAMETER_SET)}, READERS, run_compare},
    {"set_gate", NULL,
     {COMPARISON_OF(PARAMETER_SET), REQUIRED("fail_if_slower", PARAMETER_PERCENT, slower_percent)},
     READERS, run_gate},
    {0},
};
/* clang-format on */

const Operation *operations_find(const char *name)
{
    for (const Operation *operation = operations; operation->name != NULL; operation++) {
        if (g_str_equal(operation->name, name)) {
            return operation;
        }
    }
    return NULL;
}
