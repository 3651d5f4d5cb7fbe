#include "report/present/brief_source.h"

#include "report/analysis/python/cell_listing.h"
#include "report/analysis/tables/tables.h"

#define CELLS_MAX 2
/* Of a longer cell, only the lines around those that matter are shown. */
#define WHOLE_LINES_MAX 25
#define MATTERS_SHARE 0.02
#define WAITS_SHARE 0.05
#define TAB "    "

Formatted format_waiting(int64_t waiting_ns, int64_t total_ns)
{
    bool waits = waiting_ns > 0 && (double)waiting_ns >= WAITS_SHARE * (double)total_ns;
    return waits ? format_ns(waiting_ns) : (Formatted){PAGE_BLANK};
}

static bool is_shown(const CellListing *listing, guint position)
{
    const GArray *lines = listing->lines;
    for (guint i = position - (position > 0); i < MIN(position + 2, lines->len); i++) {
        int64_t line_ns = g_array_index(lines, ListedLine, i).total_ns;
        if ((double)line_ns >= MATTERS_SHARE * (double)listing->total_ns) {
            return true;
        }
    }
    return lines->len <= WHOLE_LINES_MAX;
}

static void add_line(PageTable *table, const ListedLine *line, int64_t whole_ns, bool any_waits)
{
    g_autoptr(GString) text = g_string_new(line->text);
    g_string_replace(text, "\t", TAB, 0);
    g_autofree char *number = line->line > 0 ? g_strdup_printf("%3d  ", (int)line->line) : NULL;
    PageRow row = {text->str, .number = number ? number : "     ",
                   .share = (double)line->total_ns / (double)whole_ns, .values = {"", ""}};
    Formatted time = format_ns(line->total_ns);
    Formatted share = format_share(row.share, 1);
    Formatted waiting = format_waiting(line->waiting_ns, line->total_ns);
    bool has_time = line->total_ns > 0;
    row.values[0] = has_time ? time.text : "";
    row.values[1] = has_time ? share.text : "";
    if (any_waits) {
        row.values[2] = has_time ? waiting.text : "";
    }
    page_table_add(table, row);
}

static void add_listing(Page *page, const CellListing *listing, int64_t whole_ns)
{
    bool any_waits = false;
    for (guint i = 0; i < listing->lines->len; i++) {
        int64_t waiting_ns = g_array_index(listing->lines, ListedLine, i).waiting_ns;
        any_waits |= (double)waiting_ns >= WAITS_SHARE * (double)listing->total_ns;
    }
    PageTable *table = page_listing_create(
        (PageRow){listing->title, .values = {"Time", "Share", any_waits ? "Waiting" : NULL}});
    for (guint i = 0; i < listing->lines->len; i++) {
        if (is_shown(listing, i)) {
            add_line(table, list_item(listing->lines, i), whole_ns, any_waits);
        } else if (i == 0 || is_shown(listing, i - 1)) {
            add_line(table, &(ListedLine){.text = "…"}, whole_ns, any_waits);
        }
    }
    page_table(page, table, 0);
}

static bool are_all_listed(Pool *pool, const Subject *subject, const GArray *listings)
{
    const GArray *rows =
        table_compute(pool, subject, "python_lines", REPORT_WHOLE, REPORT_ALL_ROWS, NULL)->rows;
    for (guint i = 0; i < rows->len; i++) {
        const LineRow *row = list_item(rows, i);
        bool is_listed = row->share < MATTERS_SHARE;
        for (guint j = 0; j < listings->len; j++) {
            is_listed |= g_str_equal(g_array_index(listings, CellListing, j).title, row->file);
        }
        if (!is_listed) {
            return false;
        }
    }
    return true;
}

bool brief_add_source(Page *page, const Subject *subject, const Summary *summary)
{
    g_autoptr(Pool) pool = pool_create();
    GArray *listings = cell_listings(pool, subject);
    g_array_set_size(listings, MIN(listings->len, CELLS_MAX));
    for (guint i = 0; i < listings->len; i++) {
        const CellListing *listing = list_item(listings, i);
        add_listing(page, listing, MAX(summary->cell_time_ns, listing->total_ns));
    }
    int64_t gpu_wait_ns = subject->nsys ? cells_closing_gpu_wait(subject->nsys) : 0;
    if (summary->gpus->len > 0 && gpu_wait_ns > 0 &&
        (double)gpu_wait_ns >= MATTERS_SHARE * (double)summary->cell_time_ns) {
        page_note(page, "After the last line, %s went to waiting for the GPU's queued work.",
                  format_ns(gpu_wait_ns).text);
    }
    return listings->len > 0 && are_all_listed(pool, subject, listings);
}
