#include "report/analysis/stacks/timed_stacks.h"
#include "report/analysis/tables/table_rows.h"

const Shape function_columns =
    SHAPE(FunctionRow, FIELD(FunctionRow, function), FIELD(FunctionRow, file),
          FIELD(FunctionRow, self_ns), FIELD(FunctionRow, total_ns), FIELD(FunctionRow, kind),
          FIELD(FunctionRow, short_name), FIELD(FunctionRow, frame));

/* Kept for each frame. All but `line_ns` is only set for the one that stands for a function. */
typedef struct {
    int64_t line_ns;
    int64_t self_ns;
    int64_t total_ns;
    guint last_stack; /* Plus one. A stack counts once for a function that it has twice. */
    uint32_t hottest;
} Cost;

static void add_costs(const TableQuery *query, const StackMap *map, FrameChoice choice, Cost *costs)
{
    g_autoptr(Pool) scratch = pool_create();
    TimedStacks all = timed_stacks(scratch, query->subject->nsys, map, query->window, choice);
    for (guint i = 0; i < all.stacks->len; i++) {
        const TimedStack *stack = &g_array_index(all.stacks, TimedStack, i);
        for (size_t nth = 0; nth < stack->depth; nth++) {
            uint32_t frame = timed_stack_frame(&all, stack, nth);
            Cost *cost = &costs[stack_map_function(map, frame)];
            if (cost->last_stack == i + 1) {
                continue;
            }
            costs[frame].line_ns = sum_capped(costs[frame].line_ns, stack->time_ns);
            if (cost->total_ns == 0 || costs[frame].line_ns > costs[cost->hottest].line_ns) {
                cost->hottest = frame;
            }
            cost->last_stack = i + 1;
            cost->self_ns = sum_capped(cost->self_ns, nth == 0 ? stack->time_ns : 0);
            cost->total_ns = sum_capped(cost->total_ns, stack->time_ns);
        }
    }
}

static int compare_functions(const void *left, const void *right)
{
    const FunctionRow *a = left;
    const FunctionRow *b = right;
    int order = compare_numbers(b->self_ns, a->self_ns);
    return order != 0 ? order : compare_numbers(b->total_ns, a->total_ns);
}

GArray *table_functions(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    g_autoptr(Pool) scratch = pool_create();
    const StackMap *map = stack_map_create(scratch, index);
    size_t frames = index_count(index, SECTION_FRAMES);
    g_autofree Cost *costs = g_new0(Cost, frames + 1);
    add_costs(query, map, FRAMES_PYTHON, costs);
    add_costs(query, map, FRAMES_NATIVE, costs);

    GArray *rows = pool_list(query->pool, sizeof(FunctionRow));
    for (const Cost *cost = costs; cost < costs + frames; cost++) {
        if (cost->total_ns > 0) {
            FunctionRow row = {
                .self_ns = cost->self_ns, .total_ns = cost->total_ns, .frame = cost->hottest};
            g_array_append_val(rows, row);
        }
    }
    g_array_sort(rows, compare_functions);
    g_array_set_size(rows, (guint)MIN(rows->len, query->limit));
    for (guint i = 0; i < rows->len; i++) {
        FunctionRow *row = &g_array_index(rows, FunctionRow, i);
        FunctionName name = function_name(query->pool, index, (uint32_t)row->frame);
        row->function = name.function;
        row->short_name = name.short_name;
        row->file = name.file;
        row->kind = name.kind;
    }
    return rows;
}
