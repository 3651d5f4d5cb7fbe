#include "report/present/brief_ranks.h"

#include "report/analysis/finding.h"
#include "report/analysis/ranks/job_rows.h"
#include "report/analysis/sets/set_tables.h"
#include "report/format.h"
#include "report/order.h"

#define SHORT_ROWS 8
#define LONG_ROWS 16
#define SHORT_FINDINGS 3

static const char *time_or_blank(Pool *pool, int64_t ns)
{
    return ns == NO_NUMBER ? PAGE_BLANK : pool_text(pool, format_ns(ns).text);
}

static double weigh_lateness(const void *row)
{
    return (double)((const RankRow *)row)->late_ns;
}

static void add_rank_table(Pool *pool, Page *page, GArray *rows, size_t rows_max)
{
    int64_t longest_ns = 1;
    for (guint i = 0; i < rows->len; i++) {
        longest_ns = MAX(longest_ns, g_array_index(rows, RankRow, i).wait_ns);
    }
    if (rows->len > rows_max) {
        order_by_weight(rows, weigh_lateness);
    }
    PageTable *table = page_table_create(
        (PageRow){.name = "Ranks", .values = {"Waiting", "Transfer", "Late", "GPU busy"}});
    size_t count = MIN(rows->len, rows_max);
    for (size_t i = 0; i < count; i++) {
        const RankRow *row = list_item(rows, i);
        PageRow shown = {
            .name = pool_printf(pool, "Rank %d%s%s", (int)row->rank, row->host ? " on " : "",
                                row->host ? row->host : ""),
            .full_name = row->file,
            .share = (double)MAX(row->wait_ns, 0) / (double)longest_ns,
            .values = {time_or_blank(pool, row->wait_ns), time_or_blank(pool, row->transfer_ns),
                       time_or_blank(pool, row->late_ns), time_or_blank(pool, row->gpu_busy_ns)},
        };
        page_table_add(table, shown);
    }
    page_table(page, table, rows->len - count);
}

static void add_collective_table(Pool *pool, Page *page, const GArray *rows, size_t rows_max)
{
    PageTable *table = page_table_create(
        (PageRow){.name = "Collectives, on all ranks", .values = {"Waiting", "Transfer", "Count"}});
    size_t count = MIN(rows->len, rows_max);
    for (size_t i = 0; i < count; i++) {
        const CollectiveRow *row = list_item(rows, i);
        int64_t longest_ns = MAX(g_array_index(rows, CollectiveRow, 0).total_ns, 1);
        PageRow shown = {
            .name = row->name,
            .share = (double)row->total_ns / (double)longest_ns,
            .values = {time_or_blank(pool, row->wait_ns), time_or_blank(pool, row->transfer_ns),
                       pool_text(pool, format_count(row->count).text)},
        };
        page_table_add(table, shown);
    }
    page_table(page, table, rows->len - count);
}

void brief_add_ranks(Page *page, const Job *job, ReportWindow window, size_t rows_max)
{
    g_autoptr(Pool) pool = pool_create();
    add_rank_table(pool, page, job_rank_rows(pool, job, window), rows_max);
    add_collective_table(pool, page, job_collective_rows(pool, job, window), rows_max);
}

static void add_kernel_table(Page *page, const SetLanes *lanes, ReportWindow window,
                             size_t rows_max)
{
    g_autoptr(Pool) pool = pool_create();
    const GArray *rows =
        set_table_compute(pool, lanes, "cuda_gpu_kern_sum", window, REPORT_ALL_ROWS, NULL)->rows;
    double all_ns = 0;
    for (guint i = 0; i < rows->len; i++) {
        all_ns += (double)g_array_index(rows, StatisticsRow, i).total;
    }
    PageTable *table = page_table_create(
        (PageRow){.name = "Kernels, on all ranks", .values = {"Time", "Share", "Count"}});
    size_t count = MIN(rows->len, rows_max);
    for (size_t i = 0; i < count; i++) {
        const StatisticsRow *row = list_item(rows, i);
        double share = (double)row->total / MAX(all_ns, 1);
        PageRow shown = {
            .name = row->short_name,
            .full_name = row->name,
            .share = share,
            .values = {time_or_blank(pool, row->total),
                       pool_text(pool, format_share(share, 1).text),
                       pool_text(pool, format_count(row->count).text)},
        };
        page_table_add(table, shown);
    }
    page_table(page, table, rows->len - count);
}

static void add_findings(Page *page, const GArray *findings, size_t findings_max)
{
    for (size_t i = 0; i < MIN(findings->len, findings_max); i++) {
        const Finding *finding = list_item(findings, i);
        if (finding->minor || finding->is_quiet) {
            page_note(page, "%s %s", finding->lead, finding->detail);
        } else {
            page_callout(page, finding->cost_ns > 0 ? TONE_BAD : TONE_PLAIN, finding->lead,
                         finding->detail, finding->fix);
        }
    }
    if (findings->len > findings_max) {
        page_note(page, "There are %zu more findings.", findings->len - findings_max);
    }
}

static void add_problems(Page *page, const GArray *problems, size_t problems_max)
{
    for (size_t i = 0; i < MIN(problems->len, problems_max); i++) {
        page_callout(page, TONE_BAD, "Incomplete:", g_array_index(problems, Problem, i).message,
                     NULL);
    }
    if (problems->len > problems_max) {
        page_note(page, "There are %zu more such problems.", problems->len - problems_max);
    }
}

json_t *brief_of_set(const SetLanes *lanes, const SetSummary *summary, ReportWindow window,
                     bool is_longer, size_t rows_max)
{
    size_t usual = is_longer ? LONG_ROWS : SHORT_ROWS;
    size_t rows = rows_max > 0 ? rows_max : usual;
    Formatted duration = format_ns(summary->duration_ns);
    Formatted ranks = format_count(summary->ranks->len);
    const Figure figures[] = {{"Duration", duration.text, NULL}, {"Ranks", ranks.text, NULL}};
    g_auto(Page) page = {0};
    page_init(&page, summary->name, tool_title(TOOL_NSYS));
    page_figures(&page, figures, G_N_ELEMENTS(figures));
    add_problems(&page, summary->problems, rows);
    add_findings(&page, summary->findings, is_longer ? rows : MIN(rows, SHORT_FINDINGS));
    brief_add_ranks(&page, lanes->job, window, rows);
    add_kernel_table(&page, lanes, window, rows_max > 0 ? rows : rows / 2);
    page_note(&page, "%s", summary->alignment->message);
    for (size_t i = 0; i < MIN(summary->warnings->len, rows); i++) {
        page_note(&page, "%s", g_array_index(summary->warnings, const char *, i));
    }
    return page_bundle(&page);
}
