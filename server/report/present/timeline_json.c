#include "report/present/timeline_json.h"

#include "base/limits.h"
#include "report/present/json_writer.h"

/* A screen full of dense lanes takes a few megabytes. */
#define REPLY_BYTES_MAX (64 * MIB)

static const Shape names_shape =
    SHAPE(TimelineNames, FIELD(TimelineNames, names), FIELD(TimelineNames, kinds));

/* Writes a number's digits two at a time. Formatting is most of a reply's cost. */
static char *put_number(char *out, int64_t number)
{
    static const char pairs[] =
        "00010203040506070809101112131415161718192021222324252627282930313233"
        "34353637383940414243444546474849505152535455565758596061626364656667"
        "6869707172737475767778798081828384858687888990919293949596979899";
    enum {
        DIGITS_MAX = 20
    };
    uint64_t rest = (uint64_t)number;
    if (number < 0) {
        *out++ = '-';
        rest = -rest;
    }
    if (rest < 10) {
        *out = (char)('0' + rest);
        return out + 1;
    }
    char *end = out + 2;
    for (uint64_t bound = 100; rest >= bound; bound *= 10) {
        end++;
    }
    char *next = end;
    for (; rest >= 10; rest /= 100) {
        next -= 2;
        memcpy(next, pairs + (2 * (rest % 100)), 2);
    }
    if (next > out) {
        *out = (char)('0' + rest);
    }
    return end;
}

static void put_array(GString *out, const char *key, const int64_t *numbers, size_t count)
{
    const size_t number_bytes_max = sizeof "-9223372036854775808";
    g_string_append(g_string_append(g_string_append(out, ",\""), key), "\":[");
    size_t length = out->len;
    g_string_set_size(out, length + (count * number_bytes_max));
    char *next = out->str + length;
    for (size_t i = 0; i < count; i++) {
        next = put_number(next, numbers[i]);
        *next++ = ',';
    }
    g_string_truncate(out, (size_t)(next - out->str) - (count > 0));
    g_string_append_c(out, ']');
}

void timeline_open_lane(GString *out, const LaneInfo *lane)
{
    g_string_append_printf(out, "{\"id\":%" G_GINT64_FORMAT ",\"kind\":\"%s\",\"label\":\"%s\"",
                           lane->id, lane->kind, lane->label);
}

void timeline_put_lane(GString *out, const PaintedLane *painted)
{
    static const char *const keys[ITEM_COLUMNS] = {"start_ns", "duration_ns", "name", "count",
                                                   "busy"};
    timeline_open_lane(out, &painted->lane);
    if (painted->is_graph) {
        put_array(out, "levels", painted->columns[ITEM_BUSY], painted->item_count);
    }
    for (size_t column = 0; !painted->is_graph && column < ITEM_COLUMNS; column++) {
        put_array(out, keys[column], painted->columns[column], painted->item_count);
    }
    g_string_append_c(out, '}');
}

GString *timeline_open_json(Document *document, ReportWindow window, int64_t width_px)
{
    GString *out = document_end(document);
    g_string_append_printf(out,
                           "{\"start_ns\":%" G_GINT64_FORMAT ",\"end_ns\":%" G_GINT64_FORMAT
                           ",\"width\":%" G_GINT64_FORMAT ",\"lanes\":[",
                           window.start_ns, window.end_ns, width_px);
    return out;
}

bool timeline_check_size(const GString *out, Error **error)
{
    return out->len <= REPLY_BYTES_MAX ||
           error_set(error, ERROR_TOO_LARGE, "too_many_items",
                     "Ask for fewer lanes or a smaller width.",
                     "These lanes need a reply of more than %" G_GINT64_FORMAT " MiB.",
                     REPLY_BYTES_MAX / MIB);
}

void timeline_close_json(Document *document, TimelineNames names)
{
    document_add(document, "],");
    json_write_members(document, &names_shape, &names);
    document_add(document, "}");
}

bool timeline_write_json(Document *document, Painter *painter, ReportWindow window,
                         int64_t width_px, Error **error)
{
    GString *out = timeline_open_json(document, window, width_px);
    const char *separator = "";
    for (PaintedLane painted; timeline_next_lane(painter, &painted); separator = ",") {
        timeline_put_lane(g_string_append(out, separator), &painted);
        if (!timeline_check_size(out, error)) {
            return false;
        }
    }
    timeline_close_json(document, timeline_names(painter));
    return true;
}
