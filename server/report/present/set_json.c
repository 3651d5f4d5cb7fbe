#include "report/present/set_json.h"

#include "report/analysis/ranks/job_rows.h"
#include "report/present/reply_shapes.h"
#include "report/present/timeline_json.h"

#define PERCENT 100
#define LEVEL_BYTES 4 /* "100," */

/* clang-format off */
static const Shape alignment_shape = SHAPE(Alignment,
    FIELD(Alignment, method),
    FIELD(Alignment, error_ns),
    FIELD(Alignment, message));

static const Shape problem_shape = SHAPE(Problem,
    FIELD(Problem, rank),
    FIELD(Problem, name),
    FIELD(Problem, kind),
    FIELD(Problem, message));

const Shape set_summary_shape_without_tables = SHAPE(SetSummary,
    FIELD(SetSummary, tool),
    FIELD(SetSummary, name),
    FIELD(SetSummary, duration_ns),
    FIELD_OF(FIELD_INLINE, SetSummary, events, window_shape),
    FIELD_OF(FIELD_POINTER, SetSummary, focus, window_shape),
    FIELD(SetSummary, event_count),
    FIELD_OF(FIELD_POINTER, SetSummary, alignment, alignment_shape),
    FIELD_OF(FIELD_LIST, SetSummary, problems, problem_shape),
    FIELD_OF(FIELD_LIST, SetSummary, findings, traced_finding_shape),
    FIELD_OF(FIELD_LIST, SetSummary, ranks, rank_columns),
    FIELD(SetSummary, warnings));

const Shape set_summary_shape = SHAPE(SetSummary,
    {.name = "", .type = FIELD_INLINE, .shape = &set_summary_shape_without_tables},
    FIELD(SetSummary, tables));
/* clang-format on */

/* A view of many ranks has a few hundred thousand percentages, so each is copied from a table. */
typedef struct {
    char texts[PERCENT + 1][LEVEL_BYTES + 1];
    uint8_t lengths[PERCENT + 1];
} LevelTexts;

static void put_levels(GString *out, const LevelTexts *table, const char *key,
                       const uint8_t *levels, size_t count)
{
    g_string_append(g_string_append(g_string_append(out, ",\""), key), "\":[");
    size_t length = out->len;
    g_string_set_size(out, length + (count * LEVEL_BYTES));
    char *next = out->str + length;
    for (size_t i = 0; i < count; i++) {
        memcpy(next, table->texts[levels[i]], LEVEL_BYTES);
        next += table->lengths[levels[i]];
    }
    g_string_append_c(g_string_truncate(out, (size_t)(next - out->str) - 1), ']');
}

static void put_folded(GString *out, const LevelTexts *table, const PaintedSetLane *lane)
{
    static const char *const keys[FOLD_COUNT] = {"levels", "waits", "transfers"};
    timeline_open_lane(out, &lane->painted.lane);
    for (size_t fold = 0; fold < FOLD_COUNT; fold++) {
        put_levels(out, table, keys[fold], lane->folded.levels[fold], lane->painted.item_count);
    }
    g_string_append_c(out, '}');
}

bool set_timeline_write_json(Document *document, SetPainter *painter, ReportWindow window,
                             int64_t width_px, Error **error)
{
    LevelTexts table = {0};
    for (int level = 0; level <= PERCENT; level++) {
        table.lengths[level] =
            (uint8_t)g_snprintf(table.texts[level], LEVEL_BYTES + 1, "%d,", level);
    }
    GString *out = timeline_open_json(document, window, width_px);
    const char *separator = "";
    for (PaintedSetLane lane; set_timeline_next_lane(painter, &lane); separator = ",") {
        g_string_append(out, separator);
        if (lane.is_folded) {
            put_folded(out, &table, &lane);
        } else {
            timeline_put_lane(out, &lane.painted);
        }
        if (!timeline_check_size(out, error)) {
            return false;
        }
    }
    timeline_close_json(document, set_timeline_names(painter));
    return true;
}
