#include "report/analysis/python/own_lines.h"

#include "report/index/stacks.h"
#include "report/loop_end.h"

#define SOURCE_CHARACTERS_MAX 120
#define PATH_FUNCTIONS_MAX 5

OwnLine own_line(Pool *pool, const Subject *subject, uint32_t label)
{
    const NsysIndex *index = subject->nsys;
    const Detail *detail = label_detail(index, label);
    OwnLine line = {index_text(index, detail->python.file), detail->python.line,
                    index_text(index, detail->python.function),
                    index_optional_text(index, detail->python.source)};
    /* The index has the text of cells. That of a module is in the manifest. */
    if (line.source == NULL && subject->manifest != NULL) {
        const char *text = json_get_text(subject->manifest->files, line.file);
        line.line = line.line == 0 && text ? loop_end_line(text, line.function) : line.line;
        g_autofree char *source = manifest_source_line(subject->manifest, line.file, line.line);
        line.source = pool_text(pool, source);
    }
    return line;
}

uint32_t own_line_label(const Subject *subject, uint32_t label)
{
    const NsysIndex *index = subject->nsys;
    const Detail *detail = label_detail(index, label);
    g_autoptr(Pool) pool = pool_create();
    int64_t line = detail->python.line == 0 ? own_line(pool, subject, label).line : 0;
    for (uint32_t other = 0; line > 0 && other < index_count(index, SECTION_LABELS); other++) {
        const Detail *twin = label_detail(index, other);
        if (name_kind(index, label_name(index, other)) == KIND_PYTHON &&
            twin->python.file == detail->python.file && twin->python.line == line) {
            return other;
        }
    }
    return label;
}

static const char *place_words(Pool *pool, const char *file, int64_t line)
{
    g_autofree char *base = g_path_get_basename(file);
    return line > 0 ? pool_printf(pool, "%s, line %d", base, (int)line) : pool_text(pool, base);
}

const char *own_line_words(Pool *pool, const OwnLine *line)
{
    const char *place = place_words(pool, line->file, line->line);
    bool is_named = line->function[0] != '<' && line->function[0] != '\0';
    if (line->source == NULL) {
        return is_named ? pool_printf(pool, "%s() (%s)", line->function, place) : place;
    }
    if (line->line == 0) {
        return pool_printf(pool, "one of the awaits of %s", place);
    }
    g_autofree char *source = g_utf8_make_valid(line->source, -1);
    bool is_long = g_utf8_strlen(source, -1) > SOURCE_CHARACTERS_MAX;
    if (is_long) {
        *g_utf8_offset_to_pointer(source, SOURCE_CHARACTERS_MAX) = '\0';
    }
    return pool_printf(pool, "`%s%s` (%s%s%s)", source, is_long ? "…" : "", place,
                       is_named ? ", in " : "", is_named ? line->function : "");
}

static const Frame *site_frame(const NsysIndex *index, uint32_t site)
{
    return index_frame(index, call_site_frame(index, site));
}

uint32_t own_site(const NsysIndex *index, uint32_t innermost)
{
    uint32_t site = innermost;
    while (site != NO_ID && site_frame(index, site)->owner < OWNER_USER) {
        site = call_site_caller(index, site);
    }
    return site;
}

uint32_t own_callee(const NsysIndex *index, uint32_t innermost)
{
    uint32_t own = own_site(index, innermost);
    uint32_t callee = NO_ID;
    for (uint32_t site = innermost; site != own; site = call_site_caller(index, site)) {
        /* A decorator's wrapper tells less than the function in it. */
        const char *name = index_text(index, site_frame(index, site)->function);
        bool wraps = strstr(name, "wrap") || g_str_has_prefix(name, "decorate") ||
                     g_str_equal(name, "inner") || g_str_equal(name, "_call_impl");
        callee = wraps && callee != NO_ID ? callee : call_site_frame(index, site);
    }
    return callee;
}

const char *own_path_words(Pool *pool, const NsysIndex *index, uint32_t innermost)
{
    uint32_t site = own_site(index, innermost);
    const Frame *own = site_frame(index, site);
    const Frame *outermost = own;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    while ((site = own_site(index, call_site_caller(index, site))) != NO_ID) {
        const Frame *frame = site_frame(index, site);
        const char *name = index_text(index, frame->function);
        if (name[0] != '<' && frame->function != own->function &&
            !g_ptr_array_find(functions, name, NULL)) {
            g_ptr_array_add(functions, (char *)name);
        }
        /* The line of a cell magic only leads to its body. */
        bool is_magic = frame->owner == OWNER_CELL &&
                        index_text(index, outermost->path)[0] == '<' &&
                        outermost->path != frame->path;
        outermost = is_magic ? outermost : frame;
    }
    if (outermost->file == own->file && outermost->line == own->line) {
        return "";
    }
    g_autoptr(GString) words = g_string_new(" It is reached from ");
    g_string_append(words, place_words(pool, index_text(index, outermost->file), outermost->line));
    for (guint left = functions->len; left > 0; left--) {
        const char *joint = left == functions->len ? ", through " : " → ";
        if (left == functions->len || left < PATH_FUNCTIONS_MAX) {
            g_string_append_printf(words, "%s%s()", joint, (char *)functions->pdata[left - 1]);
        } else if (left == PATH_FUNCTIONS_MAX) {
            g_string_append(words, " → …");
        }
    }
    return pool_printf(pool, "%s.", words->str);
}

const char *library_function_words(Pool *pool, const NsysIndex *index, uint32_t frame)
{
    const char *function = index_text(index, index_frame(index, frame)->function);
    g_autoptr(GRegex) regex = g_regex_new(
        ".*(?:-packages/|/lib(?:64)?/python[^/]*/|<frozen )(\\w+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, index_text(index, index_frame(index, frame)->path), 0, &match);
    g_autofree char *package = g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
    return pool_printf(pool, "%s()%s%s", function, package ? " of " : "", package ? package : "");
}
