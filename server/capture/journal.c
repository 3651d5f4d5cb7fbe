#include "capture/journal.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"

/* One JSON object a line. Takes `entry`. */
static void append(const char *path, json_t *entry)
{
    g_autoptr(json_t) owned = entry;
    g_autofree char *text = json_to_text(owned);
    g_autofree char *line = g_strconcat("\n", text, NULL);
    g_auto(Fd) fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE);
    if (fd >= 0) {
        fd_write_all(fd, line, strlen(line));
    }
    if (file_size(path) > 2 * LIMIT_CELL_SOURCES_BYTES) {
        g_autofree char *latest = file_read_tail(path, LIMIT_CELL_SOURCES_BYTES);
        file_replace(path, latest, NULL);
    }
}

void journal_begin(const char *path, const char *source, int64_t execution_count, int64_t epoch_ns)
{
    append(path, json_pack("{s:o, s:I, s:I}", "source", json_text(source ? source : ""), "count",
                           (json_int_t)execution_count, "started", (json_int_t)epoch_ns));
}

void journal_end(const char *path, int64_t epoch_ns)
{
    append(path, json_pack("{s:I}", "ended", (json_int_t)epoch_ns));
}

/* The latest cells, each with `ended` if it has. A line cut short is skipped. */
static json_t *read_cells(const char *path)
{
    json_t *cells = json_array();
    g_autofree char *text = file_read_tail(path, LIMIT_CELL_SOURCES_BYTES);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *open_cell = NULL;
    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(json_t) entry = json_loads(*line, 0, NULL);
        bool begins = json_get_text(entry, "source") != NULL;
        json_t *ended = json_object_get(entry, begins ? "started" : "ended");
        if (open_cell != NULL && ended != NULL) {
            json_object_set(g_steal_pointer(&open_cell), "ended", ended);
        }
        if (begins) {
            json_array_append(cells, entry);
            open_cell = entry;
        }
    }
    return cells;
}

json_t *journal_describe(const json_t *cell, int64_t started_ns, int64_t ended_ns)
{
    g_autofree char *started = clock_format(started_ns);
    g_autofree char *ended = clock_format(ended_ns);
    int64_t count = json_get_int(cell, "count");
    return json_pack("{s:O, s:o, s:n, s:s, s:s}", "source", json_object_get(cell, "source"),
                     "execution_count", count > 0 ? json_integer(count) : json_null(), "cell_id",
                     "started", started, "ended", ended);
}

json_t *journal_read(const char *path, int64_t from_ns, int64_t to_ns)
{
    g_autoptr(json_t) all = read_cells(path);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *cells = json_array();
    json_t *sources = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *cell = json_array_get(all, i);
        int64_t started_ns = json_get_int(cell, "started");
        int64_t ended_ns = json_object_get(cell, "ended") ? json_get_int(cell, "ended") : to_ns;
        if (started_ns >= to_ns) {
            break;
        }
        if (ended_ns > from_ns) {
            json_array_append_new(
                cells, journal_describe(cell, MAX(started_ns, from_ns), MIN(ended_ns, to_ns)));
        } else if (g_hash_table_add(seen, (void *)json_get_text(cell, "source"))) {
            json_array_append(sources, json_object_get(cell, "source"));
        }
    }
    return json_pack("{s:o, s:o}", "cells", cells, "sources", sources);
}
