/* Places the cells that ran during a capture on its timeline. */
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "report/import/nsys/readers.h"
#include "report/workload.h"

#define TITLE_CHARACTERS_MAX 60

/* The first line that is neither blank, a comment nor a cell magic. */
static char *first_code_line(const char *source)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *code = g_strstrip(*line);
        if (code[0] != '\0' && code[0] != '#' && !g_str_has_prefix(code, "%%")) {
            return g_utf8_substring(code, 0, MIN(g_utf8_strlen(code, -1), TITLE_CHARACTERS_MAX));
        }
    }
    return g_strdup("Cell");
}

static uint32_t label_cell(Draft *draft, const json_t *cell)
{
    const json_t *count = json_object_get(cell, "execution_count");
    Detail detail = {0};
    detail.cell.execution_count = json_is_integer(count) ? json_integer_value(count) : -1;
    detail.cell.cell_id = draft_text(draft, json_get_text(cell, "cell_id"));
    detail.cell.source = draft_text(draft, json_get_text(cell, "source"));
    g_autofree char *code = first_code_line(draft_text_at(draft, detail.cell.source));
    g_autofree char *name =
        detail.cell.execution_count < 0
            ? g_strdup(code)
            : g_strdup_printf("[%" G_GINT64_FORMAT "] %s", detail.cell.execution_count, code);
    return draft_label(draft, draft_name(draft, KIND_CELL, name, NULL, false), &detail);
}

/* A cell's time as report time. False if either is unknown. */
static bool read_time(const Draft *draft, const json_t *cell, const char *key, int64_t *time_ns)
{
    int64_t epoch_ns = 0;
    if (!draft->recording.epoch_ns || !clock_parse(json_get_text(cell, key), &epoch_ns)) {
        return false;
    }
    *time_ns = MAX(epoch_ns, 0) - draft->recording.epoch_ns;
    return true;
}

static void read_cells(Draft *draft)
{
    int64_t limit_ns = MAX(draft->recording.duration_ns, draft->last_end_ns);
    for (size_t i = 0; i < json_array_size(draft->source->cells); i++) {
        const json_t *cell = json_array_get(draft->source->cells, i);
        /* Unlike a cell, a program has a start-up, which the analysis knows by the lack of cells.
         */
        if (cell_is_program(cell)) {
            continue;
        }
        Span span = {.end_ns = limit_ns, .link = NO_ID};
        read_time(draft, cell, "ended", &span.end_ns);
        if (!read_time(draft, cell, "started", &span.start_ns)) {
            draft->losses[LOSS_UNPLACED_CELL]++;
        } else if (span.start_ns <= limit_ns && span.end_ns >= 0) {
            span.start_ns = MAX(span.start_ns, 0);
            span.end_ns = CLAMP(span.end_ns, span.start_ns, limit_ns);
            span.label = label_cell(draft, cell);
            spans_add(draft->cells, span);
        }
    }
    /* One cell runs at a time, so the cells need only one lane. */
    spans_sort(draft->cells);
    for (guint i = 1; i < draft->cells->len; i++) {
        Span *previous = spans_at(draft->cells, i - 1);
        previous->end_ns = MIN(previous->end_ns, previous[1].start_ns);
    }
}

const Reader cells_reader = {STAGE_LAST, NULL, NULL, read_cells};
