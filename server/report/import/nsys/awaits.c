#include "report/import/nsys/awaits.h"

#include "base/clock.h"
#include "base/json.h"

/* What a stack says of the running cell: the line of its top level, or one of these. */
#define LOOP_IS_IDLE (NO_ID - 1)
#define NO_LINE 0

typedef struct {
    Draft *draft;
    CellFiles *cells;
    const char *source;
    const CellText *text;
    Memo *lines; /* By site. */
} Placer;

static bool is_frame(const Draft *draft, uint32_t site, const char *file, const char *function)
{
    const Frame *frame = site == NO_ID ? NULL : draft_site_frame(draft, site);
    return frame && g_str_has_suffix(draft_text_at(draft, frame->path), file) &&
           g_str_equal(draft_text_at(draft, frame->function), function);
}

static uint32_t read_stack(const Draft *draft, uint32_t innermost)
{
    uint32_t line = NO_LINE;
    bool is_kernel = false;
    bool is_ours = false;
    for (uint32_t site = innermost; site != NO_ID; site = draft_site_caller(draft, site)) {
        const Frame *frame = draft_site_frame(draft, site);
        line = frame->owner == OWNER_CELL && is_frame(draft, site, "", "<module>") ? frame->line
                                                                                   : line;
        is_ours |= frame->owner == OWNER_CELLSIGHT || frame->owner == OWNER_CELL;
        is_kernel |= is_frame(draft, site, "/ipykernel/kernelapp.py", "start");
    }
    bool is_idle = is_kernel && !is_ours && is_frame(draft, innermost, "/selectors.py", "select");
    return is_idle ? LOOP_IS_IDLE : line;
}

static uint32_t line_of(const Placer *placer, const Span *sample)
{
    uint32_t site = (uint32_t)span_value(sample);
    uint32_t *line = memo_pair(placer->lines, site, 0);
    *line = *line == NO_ID ? read_stack(placer->draft, site) : *line;
    return *line;
}

/* The only line from `first` to `last` that awaits, or NO_LINE. */
static uint32_t only_await(const CellText *text, uint32_t first, uint32_t last, uint32_t *count)
{
    uint32_t found = NO_LINE;
    *count = 0;
    for (uint32_t line = MAX(first, 1); line <= MIN(last, text->count); line++) {
        found = text->lines[line].awaits ? line : found;
        *count += text->lines[line].awaits;
    }
    return *count == 1 ? found : NO_LINE;
}

/* Places the idle ones among samples that lie between the lines `before` and `after`. */
static void place_between(const Placer *placer, Span *first, const Span *end, uint32_t before,
                          uint32_t after)
{
    Draft *draft = placer->draft;
    uint32_t cell = NO_ID;
    for (Span *sample = first; sample < end; sample++) {
        if (line_of(placer, sample) != LOOP_IS_IDLE) {
            continue;
        }
        if (cell == NO_ID) {
            uint32_t count = 0;
            uint32_t line = only_await(placer->text, before, after, &count);
            /* With none between them, a loop has gone round. */
            line = count > 0 ? line : only_await(placer->text, 1, NO_ID, &count);
            Frame frame = cell_files_frame(placer->cells, placer->source, line);
            cell = draft_call_site(draft, NO_ID, draft_frame(draft, &frame));
        }
        const CallSite *sites = (const CallSite *)draft->sections[SECTION_CALL_SITES]->data;
        CallSite select = sites[span_value(sample)];
        uint32_t loop = draft_call_site(draft, cell, sites[select.caller].frame);
        span_set_site(sample, draft_call_site(draft, loop, select.frame));
    }
}

static void place_in_cell(const Placer *placer, Span *first, const Span *end)
{
    uint32_t before = NO_LINE;
    for (Span *sample = first; sample < end; sample++) {
        uint32_t line = line_of(placer, sample);
        if (line != NO_LINE && line != LOOP_IS_IDLE) {
            place_between(placer, first, sample, before, line);
            first = sample + 1;
            before = line;
        }
    }
    place_between(placer, first, end, before, NO_ID);
}

/* The first of the sorted samples at or after a cell's time `key`; with no such time, their end. */
static Span *seek(const Draft *draft, const GArray *samples, const json_t *cell, const char *key)
{
    int64_t epoch_ns = 0;
    bool known = clock_parse(json_get_text(cell, key), &epoch_ns);
    guint low = known ? 0 : samples->len;
    for (guint high = samples->len; low < high;) {
        guint middle = low + ((high - low) / 2);
        if (spans_at(samples, middle)->start_ns < MAX(epoch_ns, 0) - draft->recording.epoch_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return spans_at(samples, low);
}

void awaits_place(Draft *draft, CellFiles *cells, DraftThread *thread)
{
    const GArray *samples = thread->python_samples;
    bool is_main = (thread->id & ID_FIELD_MASK) == draft_process_at(draft, thread->process)->pid;
    if (!is_main || samples->len == 0 || !draft->recording.epoch_ns) {
        return;
    }
    g_autoptr(Memo) lines = memo_create();
    for (size_t i = 0; i < json_array_size(draft->source->cells); i++) {
        const json_t *cell = json_array_get(draft->source->cells, i);
        const char *source = json_get_text(cell, "source");
        Placer placer = {draft, cells, source, cell_files_text(cells, source), lines};
        uint32_t count = 0;
        if (placer.text) {
            only_await(placer.text, 1, NO_ID, &count);
        }
        if (count > 0) {
            place_in_cell(&placer, seek(draft, samples, cell, "started"),
                          seek(draft, samples, cell, "ended"));
        }
    }
}
