#include "report/present/excerpts.h"

#include "report/format.h"
#include "report/present/brief_source.h"
#include "report/present/page.h"
#include "report/present/reply_shapes.h"
#include "tools/kind.h"

#define NS_PER_S 1e9
#define TAB "    "

/* clang-format off */
const Shape matches_shape = SHAPE(Matches,
    FIELD(Matches, count),
    FIELD_OF(FIELD_LIST, Matches, events, event_ref_shape));

static const Shape annotated_line_shape = SHAPE(AnnotatedLine,
    FIELD(AnnotatedLine, file),
    FIELD(AnnotatedLine, line),
    FIELD(AnnotatedLine, text),
    FIELD(AnnotatedLine, share),
    FIELD(AnnotatedLine, total_ns),
    FIELD(AnnotatedLine, waiting_ns),
    FIELD(AnnotatedLine, gpu_ns),
    FIELD(AnnotatedLine, stall));

const Shape annotated_source_shape = SHAPE(AnnotatedSource,
    FIELD(AnnotatedSource, launch),
    FIELD(AnnotatedSource, kernel),
    FIELD(AnnotatedSource, note),
    FIELD_OF(FIELD_LIST, AnnotatedSource, lines, annotated_line_shape));
/* clang-format on */

json_t *excerpt_of_matches(const Matches *matches, const char *name, const char *text)
{
    g_autoptr(Pool) pool = pool_create();
    g_auto(Page) page = {0};
    page_init(&page, name, tool_title(TOOL_NSYS));
    page_note(&page, "Events whose name holds \"%s\": %s.", text,
              format_count(matches->count).text);
    PageTable *table = page_table_create(
        (PageRow){.name = "The longest", .values = {"Time", "Start", "End", "Kind"}});
    for (guint i = 0; i < matches->events->len; i++) {
        const EventRef *event = list_item(matches->events, i);
        Formatted time = format_ns(event->span.end_ns - event->span.start_ns);
        /* As --start and --end take them. */
        const char *start = pool_printf(pool, "%.6fs", (double)event->span.start_ns / NS_PER_S);
        const char *end = pool_printf(pool, "%.6fs", (double)event->span.end_ns / NS_PER_S);
        page_table_add(table, (PageRow){.name = event->short_name ? event->short_name : event->name,
                                        .full_name = event->name,
                                        .values = {time.text, start, end, event->kind}});
    }
    page_table(&page, table, (size_t)matches->count - matches->events->len);
    return page_bundle(&page);
}

static const char *time_or_blank(Pool *pool, int64_t ns)
{
    return ns > 0 ? pool_text(pool, format_ns(ns).text) : PAGE_BLANK;
}

static void add_line(Pool *pool, PageTable *table, const AnnotatedLine *line)
{
    const char *absent = line->line > 0 ? "(not kept)" : "(no line known)";
    g_autoptr(GString) text = g_string_new(line->text != NULL ? line->text : absent);
    g_string_replace(text, "\t", TAB, 0);
    Formatted share = line->share > 0 ? format_share(line->share, 1) : (Formatted){PAGE_BLANK};
    Formatted waiting = format_waiting(line->waiting_ns, line->total_ns);
    page_table_add(table, (PageRow){
                              .name = text->str,
                              .number = pool_printf(pool, "%4" G_GINT64_FORMAT "  ", line->line),
                              .share = line->share,
                              .values = {time_or_blank(pool, line->total_ns), share.text,
                                         waiting.text, time_or_blank(pool, line->gpu_ns),
                                         line->stall != NULL ? line->stall : PAGE_BLANK},
                          });
}

/* A heading is cut at its end, where a path has its best part. */
static const char *file_heading(Pool *pool, const char *file)
{
    return pool_keep(pool, g_path_get_basename(file != NULL && *file ? file : "SASS"), g_free);
}

json_t *excerpt_of_source(const AnnotatedSource *source, const char *name, size_t lines_max)
{
    g_autoptr(Pool) pool = pool_create();
    g_auto(Page) page = {0};
    bool is_launch = source->launch != NO_NUMBER;
    page_init(&page, name, tool_title(is_launch ? TOOL_NCU : TOOL_NSYS));
    if (is_launch) {
        page_note(&page, "Launch %" G_GINT64_FORMAT ": %s", source->launch, source->kernel);
    }
    size_t shown = MIN(source->lines->len, lines_max);
    for (size_t i = 0; i < shown;) {
        const char *file = g_array_index(source->lines, AnnotatedLine, i).file;
        PageTable *table = page_listing_create((PageRow){
            file_heading(pool, file), .values = {"Time", "Share", "Waiting", "On GPU", "Stall"}});
        for (;
             i < shown && g_strcmp0(g_array_index(source->lines, AnnotatedLine, i).file, file) == 0;
             i++) {
            add_line(pool, table, list_item(source->lines, i));
        }
        page_table(&page, table, 0);
    }
    if (shown < source->lines->len) {
        page_note(&page, "Lines left out: %s.",
                  format_count((int64_t)(source->lines->len - shown)).text);
    }
    if (source->note != NULL) {
        page_note(&page, "%s", source->note);
    }
    return page_bundle(&page);
}
