#include "operations/export_operations.h"

#include "operations/source_operations.h"
#include "report/analysis/ncu/kernel_totals.h"
#include "report/analysis/sets/set_compare.h"
#include "report/present/share/shared_job.h"
#include "report/sets/report_set.h"

/* The code of each takes seconds to import. */
#define SHARED_LAUNCHES_MAX 5

static void add_launch(Call *call, const Operand *operand, const LaunchDetails *details,
                       GArray *launches)
{
    const Arguments arguments = {.report = *operand, .gpu_launch = details->launch.id};
    const LaunchSource *source = find_launch_source(call, &arguments, NULL);
    /* The error may quote the tool's output, and the rest of the page is worth having. */
    SharedLaunch launch = {details,
                           {.note = "This launch's code could not be read from the report.",
                            .lines = pool_list(call->pool, sizeof(AnnotatedLine))}};
    if (source != NULL) {
        launch.source = annotate_launch(call->pool, &details->launch, source);
    }
    g_array_append_val(launches, launch);
}

static const SharedReport *share(Call *call, const Operand *operand, Error **error)
{
    Listing listing;
    if (!call_look_up(call, operand, &listing, error)) {
        return NULL;
    }
    SharedReport *report =
        shared_report_create(call->pool, listing.name, &operand->subject, operand_summary(operand));
    const GArray *kernels = report->summary->kernels;
    for (guint i = 0; kernels != NULL && i < MIN(kernels->len, SHARED_LAUNCHES_MAX); i++) {
        const LaunchDetails *details = launch_details(
            call->pool, operand->subject.ncu, g_array_index(kernels, KernelTotal, i).launch, error);
        if (details == NULL) {
            return NULL;
        }
        add_launch(call, operand, details, report->launches);
    }
    return report;
}

static const char *stem_of(Call *call, const char *name)
{
    g_autoptr(GRegex) suffix =
        g_regex_new("\\.(nsys-rep|ncu-rep|qdrep|qdstrm|sqlite)$", G_REGEX_RAW, 0, NULL);
    return pool_keep(
        call->pool, g_regex_replace_literal(suffix, censor_path(name), -1, 0, "", 0, NULL), g_free);
}

/* The text to write the page into. Its name makes a browser save it, and not show it as Jupyter's.
 */
static GString *reply_with_page(Call *call, const char *stem)
{
    call->content_type = "text/html; charset=utf-8";
    call->file_name = pool_printf(call->pool, "%s.html", stem);
    return document_end(call->reply);
}

static GString *reply_with_comparison(Call *call, const char *base_name, const char *new_name)
{
    return reply_with_page(call, pool_printf(call->pool, "%s-vs-%s", stem_of(call, base_name),
                                             stem_of(call, new_name)));
}

bool run_export_html(Call *call, const Arguments *arguments, Error **error)
{
    const SharedReport *report = share(call, &arguments->report, error);
    if (report != NULL) {
        shared_page_of_report(reply_with_page(call, stem_of(call, report->name)), report,
                              !arguments->no_source);
    }
    return report != NULL;
}

bool run_export_comparison(Call *call, const Arguments *arguments, Error **error)
{
    const Operand *base = &arguments->base;
    const Operand *new = &arguments->new;
    const Comparison *comparison =
        compare_reports(call->pool, (Contender){&base->subject, operand_summary(base)},
                        (Contender){&new->subject, operand_summary(new)}, NULL, error);
    const SharedReport *before = comparison ? share(call, base, error) : NULL;
    const SharedReport *after = before ? share(call, new, error) : NULL;
    if (after != NULL) {
        shared_page_of_comparison(reply_with_comparison(call, before->name, after->name),
                                  comparison, before, after, !arguments->no_source);
    }
    return after != NULL;
}

static void read_trace(void *trace, GString *piece)
{
    trace_read(trace, piece);
}

static void reply_with_trace(Call *call, const char *name, Trace *trace)
{
    call->content_type = "application/octet-stream";
    call->file_name = pool_printf(call->pool, "%s.pftrace", stem_of(call, name));
    call->read_stream = read_trace;
    call->stream = trace;
}

bool run_export_perfetto(Call *call, const Arguments *arguments, Error **error)
{
    const Operand *report = &arguments->report;
    Listing listing;
    if (!subject_require_tool(&report->subject, TOOL_NSYS, "timeline", error) ||
        !call_look_up(call, report, &listing, error)) {
        return false;
    }
    GArray *reports = pool_list(call->pool, sizeof(TracedReport));
    g_array_append_vals(reports, &(TracedReport){.subject = &report->subject}, 1);
    reply_with_trace(call, listing.name,
                     trace_create(call->pool, reports, operand_summary(report)->findings,
                                  !arguments->no_source));
    return true;
}

static SharedJob share_job(const Operand *operand)
{
    return (SharedJob){report_set_lanes(operand->set), report_set_summary(operand->set)};
}

bool run_set_export_html(Call *call, const Arguments *arguments, Error **error G_GNUC_UNUSED)
{
    SharedJob job = share_job(&arguments->report);
    shared_job_page(reply_with_page(call, stem_of(call, job.summary->name)), job,
                    !arguments->no_source);
    return true;
}

bool run_set_export_perfetto(Call *call, const Arguments *arguments, Error **error G_GNUC_UNUSED)
{
    SharedJob job = share_job(&arguments->report);
    reply_with_trace(call, job.summary->name,
                     shared_job_trace(call->pool, job, !arguments->no_source));
    return true;
}

bool run_set_export_comparison(Call *call, const Arguments *arguments, Error **error G_GNUC_UNUSED)
{
    SharedJob base = share_job(&arguments->base);
    SharedJob new = share_job(&arguments->new);
    shared_job_comparison(reply_with_comparison(call, base.summary->name, new.summary->name),
                          compare_jobs(call->pool, base.lanes->job, new.lanes->job, NULL), base,
                          new, !arguments->no_source);
    return true;
}
