#include "report/analysis/python/cell_listing.h"

#include "report/analysis/python/python_time.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "report/order.h"

typedef struct {
    WallTime all;
    WallTime working;
} LineTime;

typedef struct {
    GStrv texts;     /* NULL for a cell from before the capture. */
    LineTime *lines; /* From line 0 to `count`. */
    uint32_t count;
    WallTime all;
} Sheet;

static void add_slice(const NsysIndex *index, Sheet *sheets, const Slice *slice)
{
    bool has_inner = false;
    for (uint32_t site = slice->site; site != NO_ID; site = call_site_caller(index, site)) {
        const Frame *frame = index_frame(index, call_site_frame(index, site));
        Sheet *sheet =
            frame->source < index_count(index, SECTION_SOURCES) ? &sheets[frame->source] : NULL;
        if (sheet == NULL || sheet->texts == NULL || frame->line > sheet->count) {
            continue;
        }
        /* Python has instructions with no line, too; only an await's frame has no path of its own.
         */
        if (frame->line == 0 && frame->path != frame->file) {
            continue;
        }
        /* A cell magic would only repeat the sum of its body. */
        if (has_inner && frame->line > 0 && g_str_has_prefix(sheet->texts[frame->line - 1], "%%")) {
            continue;
        }
        has_inner = true;
        wall_time_add(&sheet->all, slice->span);
        wall_time_add(&sheet->lines[frame->line].all, slice->span);
        if ((DOING_NO_WAIT >> slice->activity) & 1) {
            wall_time_add(&sheet->lines[frame->line].working, slice->span);
        }
    }
}

static CellListing list_sheet(Pool *pool, const char *title, const Sheet *sheet)
{
    CellListing listing = {title, sheet->all.total_ns, pool_list(pool, sizeof(ListedLine))};
    for (uint32_t next = 1; next <= sheet->count + 1; next++) {
        uint32_t line = next % (sheet->count + 1);
        const LineTime *time = &sheet->lines[line];
        if (line > 0 || time->all.total_ns > 0) {
            ListedLine listed = {line,
                                 line > 0 ? sheet->texts[line - 1] : "(one of the awaits above)",
                                 time->all.total_ns, time->all.total_ns - time->working.total_ns};
            g_array_append_val(listing.lines, listed);
        }
    }
    return listing;
}

static double listing_weight(const void *listing)
{
    return (double)((const CellListing *)listing)->total_ns;
}

GArray *cell_listings(Pool *pool, const Subject *subject)
{
    const NsysIndex *index = subject->nsys;
    GArray *listings = pool_list(pool, sizeof(CellListing));
    size_t count = index ? index_count(index, SECTION_SOURCES) : 0;
    if (count == 0) {
        return listings;
    }
    g_autofree Sheet *sheets = g_new0(Sheet, count);
    for (size_t i = 0; i < count; i++) {
        const Source *source = index_source(index, i);
        if (!source->earlier) {
            g_autofree char *text = g_strchomp(g_strdup(index_text(index, source->text)));
            GStrv texts = g_strsplit(text, "\n", -1);
            pool_keep(pool, (void *)texts, (GDestroyNotify)g_strfreev);
            sheets[i] = (Sheet){.texts = texts, .count = g_strv_length(texts)};
            sheets[i].lines = pool_keep(pool, g_new0(LineTime, sheets[i].count + 1), g_free);
        }
    }
    const GArray *slices = python_time_measure(pool, subject, REPORT_WHOLE).slices;
    for (guint i = 0; i < slices->len; i++) {
        add_slice(index, sheets, slice_at(slices, i));
    }
    for (size_t i = 0; i < count; i++) {
        if (sheets[i].all.total_ns > 0) {
            const char *title = index_text(index, index_source(index, i)->title);
            CellListing listing = list_sheet(pool, title, &sheets[i]);
            g_array_append_val(listings, listing);
        }
    }
    order_by_weight(listings, listing_weight);
    return listings;
}

int64_t cells_closing_gpu_wait(const NsysIndex *index)
{
    size_t sites = index_count(index, SECTION_CALL_SITES);
    g_autofree bool *waits = g_new0(bool, sites);
    bool any = false;
    for (uint32_t site = 0; site < sites; site++) {
        const Frame *frame = index_frame(index, call_site_frame(index, site));
        uint32_t caller = call_site_caller(index, site);
        waits[site] = (caller != NO_ID && waits[caller]) ||
                      (frame->owner == OWNER_CELLSIGHT &&
                       g_str_has_suffix(index_text(index, frame->path), "/gpu.py") &&
                       g_str_equal(index_text(index, frame->function), "wait"));
        any |= waits[site];
    }
    int64_t waited_ns = 0;
    for (size_t i = 0; any && i < index_count(index, SECTION_THREADS); i++) {
        Run run = index_thread(index, i)->python_samples;
        for (uint32_t sample = run.first; sample < run_end(run); sample++) {
            uint32_t site = sample_call_site(index, sample);
            if (site != NO_ID && waits[site]) {
                int64_t in_cell_ns =
                    run_busy(index, index_cells(index), event_window(index, sample));
                waited_ns = sum_capped(waited_ns, MAX(in_cell_ns, 0));
            }
        }
    }
    return waited_ns;
}
