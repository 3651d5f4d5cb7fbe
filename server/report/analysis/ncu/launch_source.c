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

/* Whether ncu measured the lines at all. It leaves out the columns of what it did not. */
static bool has_counters(const LaunchCode *code)
{
    for (guint i = 0; i < code->files->len; i++) {
        const GArray *lines = g_array_index(code->files, CodeFile, i).lines;
        for (guint j = 0; j < lines->len; j++) {
            const CodeLine *line = list_item(lines, j);
            if (line->samples != NO_NUMBER || line->instructions != NO_NUMBER) {
                return true;
            }
        }
    }
    return false;
}

/* A report does not say which flags were given, so these state facts and give no orders. */
static const char *write_note(Pool *pool, const LaunchCode *code, bool has_text, int64_t samples)
{
    g_autoptr(GString) note = g_string_new(NULL);
    if (samples == 0) {
        g_string_append(note, has_counters(code)
                                  ? "ncu took no samples of this launch, which happens with very "
                                    "short ones, so its lines are not ranked. "
                                  : "The report has no samples of this launch, so its lines are "
                                    "not ranked. They come with ncu's section SourceCounters. ");
    }
    if (code->is_sass) {
        g_string_append(
            note, "The kernel has no source lines, which only code compiled with -lineinfo has.");
    } else if (!has_text) {
        g_string_append(note, "The lines' text is missing: ncu keeps it only with --import-source "
                              "yes, and only if it finds the files.");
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
    source->note = write_note(pool, code, has_text, source->samples);
    return source;
}
