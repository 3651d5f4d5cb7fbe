#include "report/present/share/shown_source.h"

#include <math.h>

#include "report/format.h"
#include "report/order.h"

#define FILES_MAX 8
#define WHOLE_FILE_LINES_MAX 60
#define COSTLY_LINES_MAX 24
#define NEIGHBOURS 3
/* A cheaper line is listed only beside a costlier one. */
#define MATTERS_SHARE 0.002

typedef struct {
    const AnnotatedLine *lines;
    size_t count;
} File;

static double share_weight(const void *share)
{
    return *(const double *)share;
}

/* The share from which a line is among the file's costliest. */
static double least_share(Markup *markup, File file)
{
    GArray *shares = pool_list(markup->pool, sizeof(double));
    for (size_t i = 0; i < file.count; i++) {
        g_array_append_val(shares, file.lines[i].share);
    }
    order_by_weight(shares, share_weight);
    size_t last = MIN(shares->len, markup_room(markup, COSTLY_LINES_MAX)) - 1;
    return fmax(g_array_index(shares, double, last), MATTERS_SHARE);
}

static bool *choose_lines(Markup *markup, File file)
{
    bool with_text = censor_allows_source(markup->censor);
    bool is_whole = with_text && file.count <= markup_room(markup, WHOLE_FILE_LINES_MAX);
    size_t around = with_text ? NEIGHBOURS : 0;
    size_t left = markup_room(markup, COSTLY_LINES_MAX);
    double least = least_share(markup, file);
    bool *chosen = pool_keep(markup->pool, g_new(bool, file.count), g_free);
    memset(chosen, is_whole, file.count);
    /* Lines above the least come first, as many may equal it. */
    for (int equals = 0; equals <= 1; equals++) {
        for (size_t i = 0; i < file.count && left > 0; i++) {
            if (equals ? file.lines[i].share == least : file.lines[i].share > least) {
                size_t first = i - MIN(i, around);
                memset(chosen + first, true, MIN(i + around + 1, file.count) - first);
                left--;
            }
        }
    }
    return chosen;
}

static void add_time(Markup *markup, int64_t ns)
{
    markup_add(markup, "<td>%s</td>", ns > 0 ? format_ns(ns).text : "");
}

static void add_line(Markup *markup, const AnnotatedLine *line, bool is_timed, bool waits)
{
    markup_add(markup, "<tr style=\"--heat:%.2f\"><td class=\"number\">", fmin(line->share, 1));
    if (line->line > 0) {
        markup_add(markup, "%" G_GINT64_FORMAT, line->line);
    }
    markup_add(markup, "</td><td class=\"code\">%s</td><td>",
               line->line <= 0 && line->text == NULL  ? "(no known line)"
               : censor_allows_source(markup->censor) ? markup_quote(markup, line->text)
                                                      : "");
    if (line->share > 0) {
        markup_bar(markup, line->share, "slower");
        markup_add(markup, "<span>%s</span>", format_share(line->share, 1).text);
    }
    markup_add(markup, "</td>");
    if (is_timed) {
        add_time(markup, line->total_ns);
    } else {
        markup_add(markup, "<td class=\"word\">%s</td>",
                   line->share > 0 ? markup_quote(markup, line->stall) : "");
    }
    if (waits) {
        add_time(markup, line->waiting_ns);
    }
    markup_add(markup, "</tr>\n");
}

/* False, and nothing is added, if no line matters. */
static bool add_file(Markup *markup, File file, bool is_timed)
{
    bool waits = false;
    bool matters = false;
    for (size_t i = 0; i < file.count; i++) {
        waits |= file.lines[i].waiting_ns > 0;
        matters |= file.lines[i].share >= MATTERS_SHARE;
    }
    if (!matters) {
        return false;
    }
    const bool *chosen = choose_lines(markup, file);
    markup_add(markup,
               "<div class=\"scroll\"><table class=\"listing\"><thead><tr>"
               "<th class=\"word\" colspan=\"2\">%s</th><th>Share</th><th class=\"%s\">%s</th>",
               markup_quote(markup, censor_path(file.lines->file)), is_timed ? "" : "word",
               is_timed ? "Time" : "Main stall");
    if (waits) {
        markup_add(markup, "<th>Waiting</th>");
    }
    markup_add(markup, "</tr></thead>\n");
    for (size_t i = 0; i < file.count; i++) {
        if (chosen[i]) {
            add_line(markup, &file.lines[i], is_timed, waits);
        } else if ((i == 0 || chosen[i - 1]) && censor_allows_source(markup->censor)) {
            markup_add(markup, "<tr><td class=\"number\">⋮</td></tr>\n");
        }
    }
    markup_add(markup, "</table></div>\n");
    return true;
}

void shown_source_add(Markup *markup, const AnnotatedSource *source)
{
    size_t shown = 0;
    size_t left_out = 0;
    for (guint next = 0; next < source->lines->len;) {
        File file = {list_item(source->lines, next), 0};
        for (; next < source->lines->len &&
               g_strcmp0(file.lines[file.count].file, file.lines->file) == 0;
             next++) {
            file.count++;
        }
        bool is_added = shown < markup_room(markup, FILES_MAX) &&
                        add_file(markup, file, source->launch == NO_NUMBER);
        shown += is_added;
        left_out += !is_added;
    }
    markup_left_out(markup, shown > 0 ? left_out : 0, "files");
    if (source->note != NULL) {
        markup_add(markup, "<p class=\"note\">%s</p>\n", markup_quote(markup, source->note));
    }
}
