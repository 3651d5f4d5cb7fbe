#include "operations/source_operations.h"

#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/tables/tables.h"
#include "report/present/excerpts.h"

static LaunchSource *import_source(Call *call, const Operand *report, int64_t launch, Error **error)
{
    if (!subject_require_tool(&report->subject, TOOL_NCU, "source of launches", error)) {
        return NULL;
    }
    int64_t position = launch_position(report->subject.ncu, launch, error);
    g_autoptr(GBytes) imported =
        position >= 0 ? report_import_source(report->report, position, error) : NULL;
    const LaunchCode *code = imported ? ncu_code(call->pool, imported) : NULL;
    if (imported != NULL && code == NULL) {
        launch_fail_damaged(error);
    }
    return code ? launch_source(call->pool, code) : NULL;
}

LaunchSource *find_launch_source(Call *call, const Arguments *arguments, Error **error)
{
    LaunchSource *source = import_source(call, &arguments->report, arguments->gpu_launch, error);
    if (source != NULL && arguments->max_rows > 0) {
        launch_source_bring_forward(source, (size_t)arguments->max_rows);
    }
    return source;
}

static int64_t longest_launch(Pool *pool, const Subject *subject)
{
    const GArray *rows = table_compute(pool, subject, "launches", REPORT_WHOLE, 1, NULL)->rows;
    return rows->len > 0 ? g_array_index(rows, GpuLaunch, 0).id : 0;
}

static bool annotate(Call *call, const Arguments *arguments, AnnotatedSource *annotated,
                     Error **error)
{
    const Subject *subject = &arguments->report.subject;
    int64_t id = arguments->gpu_launch;
    if (!subject_check_window(subject, arguments->window, error)) {
        return false;
    }
    if (subject->nsys != NULL && id == NO_NUMBER) {
        *annotated = annotate_python(call->pool, subject, arguments->window);
        return true;
    }
    id = id != NO_NUMBER ? id : longest_launch(call->pool, subject);
    const LaunchSource *source = import_source(call, &arguments->report, id, error);
    const LaunchDetails *details =
        source ? launch_details(call->pool, subject->ncu, id, error) : NULL;
    if (details != NULL) {
        *annotated = annotate_launch(call->pool, &details->launch, source);
    }
    return details != NULL;
}

bool run_annotated_source(Call *call, const Arguments *arguments, Error **error)
{
    AnnotatedSource source;
    Listing listing;
    if (!annotate(call, arguments, &source, error) ||
        !call_look_up(call, &arguments->report, &listing, error)) {
        return false;
    }
    size_t lines_max = (size_t)arguments->max_rows;
    annotated_source_bring_forward(&source, lines_max);
    return call_wants(call, "text")
               ? call_reply_text(call, excerpt_of_source(&source, listing.name, lines_max))
               : call_reply(call, &annotated_source_shape, &source);
}
