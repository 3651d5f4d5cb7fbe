#include "report/present/brief_measures.h"

#include "report/analysis/ncu/kernel_totals.h"
#include "report/analysis/tables/counter_means.h"
#include "report/analysis/tables/tables.h"
#include "report/index/counters.h"

void brief_add_kernels(Page *page, const Summary *summary, size_t count_max)
{
    for (size_t i = 0; summary->kernels && i < MIN(summary->kernels->len, count_max); i++) {
        const KernelTotal *kernel = list_item(summary->kernels, i);
        page_callout(page, TONE_PLAIN, kernel->short_name, kernel->message, NULL);
    }
}

void brief_add_counters(Page *page, const Subject *subject, const Summary *summary,
                        ReportWindow window, size_t rows_max)
{
    g_autoptr(Pool) pool = pool_create();
    window = summary->cell_time_ns > 0 ? *summary->focus : window;
    const Table *counters = table_compute(pool, subject, "counters", window, REPORT_ALL_ROWS, NULL);
    if (counters == NULL) {
        return;
    }
    PageTable *table =
        page_table_create((PageRow){.name = "Counters", .values = {"Mean", "Peak", "GPU"}});
    size_t shown = 0;
    for (guint i = 0; i < counters->rows->len && shown < rows_max; i++) {
        const CounterRow *row = list_item(counters->rows, i);
        const Counter *counter = row->counter;
        if (!counter->is_minor) {
            Formatted mean = counter_format(counter->unit, row->mean);
            Formatted peak = counter_format(counter->unit, (double)row->max);
            Formatted gpu =
                row->device == NO_NUMBER ? (Formatted){PAGE_BLANK} : format_count(row->device);
            page_table_add(
                table, (PageRow){.name = row->name,
                                 .share = CLAMP(row->mean / (double)MAX(counter->high, 1), 0, 1),
                                 .values = {mean.text, peak.text, gpu.text}});
            shown++;
        }
    }
    page_table(page, table, counters->rows->len - shown);
}
