#include "report/present/share/markup.h"

#include <math.h>

#include "base/limits.h"
#include "report/format.h"
#include "report/present/share/style.h"

#define NAME_CHARACTERS_MAX 300
#define PROSE_CHARACTERS_MAX 2000
/* By then every list has one item, and the page a few kilobytes. */
#define HALVINGS_MAX 12
#define PERCENT 100
#define TAB "    "

void markup_add(Markup *markup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *html = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(markup->body, html);
}

static char *allow(const Censor *censor, const char *text, long characters_max)
{
    g_autofree char *allowed = censor_text(censor, text);
    GString *line = g_string_new(NULL);
    const char *next = allowed;
    for (long count = 0; *next != '\0' && count < characters_max; count++) {
        gunichar c = g_utf8_get_char(next);
        if (c == '\t') {
            g_string_append(line, TAB);
        } else {
            g_string_append_unichar(line, g_unichar_isprint(c) ? c : ' ');
        }
        next = g_utf8_next_char(next);
    }
    return g_string_free(g_string_append(line, *next != '\0' ? "…" : ""), false);
}

const char *markup_quote(Markup *markup, const char *text)
{
    text = text != NULL ? text : "";
    char *quoted = g_hash_table_lookup(markup->quoted, text);
    if (quoted == NULL) {
        quoted = allow(markup->censor, text, NAME_CHARACTERS_MAX);
        g_hash_table_insert(markup->quoted, g_strdup(text), quoted);
    }
    return quoted;
}

void markup_prose(Markup *markup, const char *text)
{
    g_autofree char *line = allow(markup->censor, text, PROSE_CHARACTERS_MAX);
    g_auto(GStrv) parts = g_strsplit(line, "`", -1);
    for (size_t i = 0; parts[i] != NULL; i++) {
        if (i % 2 == 1 && parts[i + 1] != NULL) {
            markup_add(markup, "<code>%s</code>", parts[i]);
        } else {
            markup_add(markup, "%s%s", i % 2 == 1 ? "`" : "", parts[i]);
        }
    }
}

size_t markup_room(const Markup *markup, size_t most)
{
    return MAX(most >> markup->halvings, 1);
}

void markup_section(Markup *markup, const char *title)
{
    unsigned int id = ++markup->sections;
    g_autofree char *link = g_markup_printf_escaped("<a href=\"#s%u\">%s</a>", id, title);
    g_string_append(markup->contents, markup->is_in_part ? "" : link);
    markup_add(markup, "\n<h2 id=\"s%u\">%s</h2>\n", id, title);
}

void markup_begin_part(Markup *markup, const char *title, const char *name)
{
    markup_section(markup, title);
    markup_add(markup, "<details class=\"part\"><summary>All of %s</summary>\n",
               markup_quote(markup, name));
    markup->is_in_part = true;
}

void markup_end_part(Markup *markup)
{
    markup_add(markup, "</details>\n");
    markup->is_in_part = false;
}

void markup_left_out(Markup *markup, size_t count, const char *what)
{
    if (count > 0) {
        markup_add(markup, "<p class=\"note\">More %s, not shown: %s.</p>\n", what,
                   format_count((int64_t)count).text);
    }
}

void markup_bar(Markup *markup, double share, const char *tone)
{
    markup_add(markup, "<span class=\"bar %s\"><span style=\"width:%.1f%%\"></span></span>", tone,
               PERCENT * fmin(fmax(share, 0), 1));
}

void markup_figure(Markup *markup, const char *label, const char *value, const char *note,
                   double share)
{
    markup_add(markup, "<div class=\"figure\"><span>%s</span><b>%s</b><span>%s</span>",
               markup_quote(markup, label), markup_quote(markup, value),
               markup_quote(markup, note));
    if (!isnan(share)) {
        markup_bar(markup, share, "");
    }
    markup_add(markup, "</div>\n");
}

static void assemble(GString *out, Markup *markup, const char *title)
{
    g_autofree char *name = g_markup_escape_text(markup_quote(markup, title), -1);
    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>%s · Cellsight</title>\n<style>%s</style></head>\n"
        "<body><nav><b>Cellsight</b>%s</nav>\n<main><h1>%s</h1>\n%s</main>\n"
        "<footer>Exported by Cellsight " CELLSIGHT_VERSION ". This page leaves out environment "
        "variables, command lines%s. Point at a name or a box to see it in full.</footer>"
        "</body></html>\n",
        name, SHARED_PAGE_STYLE, markup->contents->str, name, markup->body->str,
        censor_allows_source(markup->censor) ? " and the program's output"
                                             : ", the program's output and its code");
}

void markup_write_page(GString *out, const Censor *censor, const char *title, BodyWriter *write,
                       const void *data)
{
    size_t before = out->len;
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned int halvings = 0; halvings <= HALVINGS_MAX; halvings++) {
        g_autoptr(Pool) pool = pool_create();
        g_autoptr(GString) body = g_string_new(NULL);
        g_autoptr(GString) contents = g_string_new(NULL);
        Markup markup = {body, contents, pool, censor, quoted, halvings, 0, false};
        write(&markup, data);
        assemble(g_string_truncate(out, before), &markup, title);
        if (out->len - before <= LIMIT_SHARED_PAGE_BYTES) {
            break;
        }
    }
}
