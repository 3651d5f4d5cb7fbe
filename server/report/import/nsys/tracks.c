#include "report/import/nsys/tracks.h"

typedef struct {
    int64_t free_from_ns;
    uint32_t count;
} Level;

typedef struct {
    GArray *levels;
    uint32_t turn;
} Stacker;

uint32_t draft_add_group(Draft *draft, Group group, const char *label, uint32_t process)
{
    group.label = draft_text(draft, label);
    group.pid = process != NO_ID ? draft_process_at(draft, process)->pid : NO_ID;
    group.rank = process != NO_ID ? draft_process_at(draft, process)->rank : NO_ID;
    g_array_append_val(draft->sections[SECTION_GROUPS], group);
    g_array_append_val(draft->group_owners, process);
    return draft->group_owners->len - 1;
}

uint32_t draft_add_shown_lane(Draft *draft, Lane lane)
{
    lane.shown_as = draft->sections[SECTION_LANES]->len;
    g_array_append_val(draft->sections[SECTION_LANES], lane);
    return lane.shown_as;
}

/* Puts the next of the sorted spans on the first level that is free. Among the levels too deep to
 * be shown only one is tried, in turn, so that the work stays linear. */
static uint32_t assign_depth(Stacker *stacker, const Span *span)
{
    GArray *levels = stacker->levels;
    uint32_t depth = 0;
    while (depth < MIN(levels->len, DEPTH_SHOWN) &&
           g_array_index(levels, Level, depth).free_from_ns > span->start_ns) {
        depth++;
    }
    if (depth == DEPTH_SHOWN && depth < levels->len) {
        depth += stacker->turn++ % (levels->len - DEPTH_SHOWN);
        bool taken = g_array_index(levels, Level, depth).free_from_ns > span->start_ns;
        depth = taken ? levels->len : depth;
    }
    if (depth == levels->len) {
        g_array_set_size(levels, depth + 1);
    }
    Level *level = &g_array_index(levels, Level, depth);
    *level = (Level){span->end_ns, level->count + 1};
    return depth;
}

static void pack_times(Draft *draft, const Span *span)
{
    column_builder_add(&draft->columns[COLUMN_STARTS], span->start_ns);
    column_builder_add(&draft->columns[COLUMN_DURATIONS], span->end_ns - span->start_ns);
}

static void pack_event(Draft *draft, const Span *span)
{
    draft->links[draft->columns[COLUMN_LABELS].count] = span->link;
    column_builder_add(&draft->columns[COLUMN_LABELS], span->label);
    pack_times(draft, span);
}

/* Packs the first `count` of `spans`, which are all below the outermost level, level by level. */
static void pack_inner_events(Draft *draft, const GArray *spans, const uint32_t *depths,
                              uint32_t count, const GArray *levels)
{
    g_autofree uint32_t *next = g_new0(uint32_t, levels->len);
    for (guint depth = 2; depth < levels->len; depth++) {
        next[depth] = next[depth - 1] + g_array_index(levels, Level, depth - 1).count;
    }
    g_autofree uint32_t *order = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        order[next[depths[i]]++] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        pack_event(draft, spans_at(spans, order[i]));
    }
}

Run draft_pack_events(Draft *draft, GArray **track, LaneKind kind, uint32_t group,
                      GArray *hidden_lanes)
{
    g_autoptr(GArray) spans = g_steal_pointer(track);
    if (spans->len == 0) {
        return (Run){0, 0};
    }
    spans_sort(spans);
    uint32_t base = (uint32_t)draft->columns[COLUMN_LABELS].count;
    g_autoptr(GArray) levels = g_array_new(FALSE, TRUE, sizeof(Level));
    Stacker stacker = {levels, 0};
    /* Most events are outermost, and are packed at once. The others move to the front. */
    g_autofree uint32_t *depths = g_new(uint32_t, spans->len);
    uint32_t inner = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        depths[inner] = assign_depth(&stacker, span);
        if (depths[inner] == 0) {
            pack_event(draft, span);
        } else {
            *spans_at(spans, inner++) = *span;
        }
    }
    pack_inner_events(draft, spans, depths, inner, levels);

    Lane lane = {.run.first = base, .kind = kind, .group = group};
    for (; lane.depth < levels->len; lane.depth++) {
        lane.run = (Run){run_end(lane.run), g_array_index(levels, Level, lane.depth).count};
        if (lane.depth < DEPTH_SHOWN) {
            lane.shown_as = draft_add_shown_lane(draft, lane);
        } else {
            draft->losses[LOSS_TOO_DEEP] += lane.run.count;
            g_array_append_val(hidden_lanes, lane);
        }
    }
    return (Run){base, g_array_index(levels, Level, 0).count};
}

Run draft_pack_intervals(Draft *draft, GArray **track)
{
    g_autoptr(GArray) spans = g_steal_pointer(track);
    spans_sort(spans);
    Run run = {(uint32_t)draft->columns[COLUMN_STARTS].count, spans->len};
    for (guint i = 0; i < spans->len; i++) {
        pack_times(draft, spans_at(spans, i));
        column_builder_add(&draft->columns[COLUMN_VALUES], span_value(spans_at(spans, i)));
    }
    return run;
}
