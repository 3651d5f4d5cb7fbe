#include "report/analysis/stacks/frame_source.h"

#include "report/loop_end.h"
#include "report/shape.h"

static const char *find_text(const Subject *subject, const Frame *frame)
{
    const NsysIndex *index = subject->nsys;
    if (frame->source != NO_ID) {
        return index_text(index, index_source(index, frame->source)->text);
    }
    return subject->manifest != NULL && frame->owner == OWNER_USER
               ? json_get_text(subject->manifest->files, index_text(index, frame->path))
               : NULL;
}

int64_t frame_line(const Subject *subject, const Frame *frame)
{
    if (frame_is_native(frame)) {
        return NO_NUMBER;
    }
    /* The import has done the same for cells. */
    const char *text =
        frame->line == 0 && frame->source == NO_ID ? find_text(subject, frame) : NULL;
    return text ? loop_end_line(text, index_text(subject->nsys, frame->function)) : frame->line;
}

static int compare_lines(const void *left, const void *right)
{
    return compare_numbers(((const SourceLineTime *)left)->line,
                           ((const SourceLineTime *)right)->line);
}

/* Two functions can share a line, and a stack can pass through one twice: each counts it once. */
static void time_lines(const Subject *subject, const TimedStacks *all, TextId file, GArray *lines)
{
    const NsysIndex *index = subject->nsys;
    /* By frame: its line plus one, once that is known. */
    g_autofree int64_t *numbers = g_new0(int64_t, index_count(index, SECTION_FRAMES));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) last_stacks = g_array_new(FALSE, TRUE, sizeof(guint));
    for (guint i = 0; i < all->stacks->len; i++) {
        const TimedStack *stack = &g_array_index(all->stacks, TimedStack, i);
        for (size_t nth = 0; nth < stack->depth; nth++) {
            uint32_t id = timed_stack_frame(all, stack, nth);
            const Frame *frame = index_frame(index, id);
            if (frame->file != file) {
                continue;
            }
            numbers[id] = numbers[id] == 0 ? frame_line(subject, frame) + 1 : numbers[id];
            void *key = GUINT_TO_POINTER((guint)numbers[id]);
            if (!g_hash_table_contains(positions, key)) {
                g_hash_table_insert(positions, key, GUINT_TO_POINTER(lines->len));
                g_array_append_vals(lines, &(SourceLineTime){.line = numbers[id] - 1}, 1);
                g_array_set_size(last_stacks, lines->len);
            }
            guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
            SourceLineTime *line = &g_array_index(lines, SourceLineTime, position);
            guint *last_stack = &g_array_index(last_stacks, guint, position);
            line->self_ns += nth == 0 ? stack->time_ns : 0;
            line->total_ns += *last_stack != i + 1 ? stack->time_ns : 0;
            *last_stack = i + 1;
        }
    }
    g_array_sort(lines, compare_lines);
}

FrameSource *frame_source(Pool *pool, const Subject *subject, int64_t id, ReportWindow window,
                          Error **error)
{
    const NsysIndex *index = subject->nsys;
    if (id < 0 || (uint64_t)id >= index_count(index, SECTION_FRAMES)) {
        error_set(error, ERROR_NOT_FOUND, "unknown_frame",
                  "Use the `frame` of a node of `stacks`, or of a row of `functions`.",
                  "The report has no frame %" G_GINT64_FORMAT ".", id);
        return NULL;
    }
    const Frame *frame = index_frame(index, (size_t)id);
    FrameSource *source = pool_new(pool, FrameSource);
    *source = (FrameSource){.name = function_name(pool, index, (uint32_t)id),
                            .line = frame_line(subject, frame),
                            .lines = pool_list(pool, sizeof(SourceLineTime))};
    if (!frame_is_native(frame)) {
        g_autoptr(Pool) scratch = pool_create();
        TimedStacks all =
            timed_stacks(scratch, index, stack_map_create(scratch, index), window, FRAMES_PYTHON);
        time_lines(subject, &all, frame->file, source->lines);
        source->source = find_text(subject, frame);
        source->total_ns = all.total_ns;
    }
    return source;
}
