#include "report/analysis/ncu/launch_source.h"

#include "report/order.h"

/* Words for ncu's abbreviations. */
static const char *stall_reason(Pool *pool, const char *key)
{
    static const char *const reasons[][2] = {
        {"imc", "constant cache miss"}, {"lg", "local or global memory throttle"},
        {"long_sb", "long scoreboard"}, {"short_sb", "short scoreboard"},
        {"math", "math pipe throttle"}, {"mio", "memory I/O throttle"},
        {"membar", "memory barrier"},   {"no_inst", "no instruction"},
        {"tex", "texture throttle"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (g_str_equal(key, reasons[i][0])) {
            return reasons[i][1];
        }
    }
    g_autofree char *words = g_strdelimit(g_strdup(key), "_", ' ');
    return pool_text(pool, words);
}

static double stall_weight(const void *stall)
{
    return (double)((const Stall *)stall)->samples;
}

static double line_weight(const void *line)
{
    return -(double)((const CodeLine *)line)->line;
}

static double file_weight(const void *file)
{
    return (double)((const SourceFile *)file)->samples;
}

static SourceFile arrange_file(Pool *pool, const CodeFile *code, bool *has_text)
{
    SourceFile file = {.file = code->file, .lines = code->lines};
    for (guint i = 0; i < file.lines->len; i++) {
        const CodeLine *line = list_item(file.lines, i);
        file.samples = ncu_add(file.samples, line->samples);
        *has_text |= line->text != NULL;
        for (guint j = 0; j < line->stalls->len; j++) {
            Stall *stall = list_item(line->stalls, j);
            stall->reason = stall_reason(pool, stall->reason);
        }
        order_by_weight(line->stalls, stall_weight);
    }
    order_by_weight(file.lines, line_weight);
    return file;
}

static const char *write_note(Pool *pool, bool is_sass, bool has_text, int64_t samples)
{
    g_autoptr(GString) note = g_string_new(NULL);
    if (is_sass) {
        g_string_append(note, "To see source lines, compile the kernel with -lineinfo. ");
    } else if (!has_text) {
        g_string_append(note, "To see the lines' text, enable ncu with --import-source yes. ");
    }
    if (samples == 0) {
        g_string_append(note, "To see stalls, enable ncu with --set full.");
    }
    return note->len > 0 ? pool_text(pool, g_strchomp(note->str)) : NULL;
}

LaunchSource *launch_source(Pool *pool, const LaunchCode *code)
{
    LaunchSource *source = pool_new(pool, LaunchSource);
    source->files = pool_list(pool, sizeof(SourceFile));
    if (code->files->len == 0) {
        source->kind = "none";
        source->note = "The report holds no code for this launch.";
        return source;
    }
    bool has_text = false;
    for (guint i = 0; i < code->files->len; i++) {
        SourceFile file = arrange_file(pool, list_item(code->files, i), &has_text);
        source->samples = ncu_add(source->samples, file.samples);
        g_array_append_val(source->files, file);
    }
    order_by_weight(source->files, file_weight);
    source->kind = code->is_sass ? "sass" : "cuda";
    source->note = write_note(pool, code->is_sass, has_text, source->samples);
    return source;
}
