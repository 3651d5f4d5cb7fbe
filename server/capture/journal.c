#include "capture/journal.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "report/cell_status.h"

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

void journal_note(const char *path, const CellNews *news)
{
    json_t *entry = json_pack("{s:o}", "shell", json_text(news->shell ? news->shell : ""));
    if (news->change == CELL_BEGAN) {
        json_object_set_new(entry, "source", json_text(news->source ? news->source : ""));
        json_object_set_new(entry, "count", json_integer(news->execution_count));
        json_object_set_new(entry, "started", json_integer(news->epoch_ns));
    } else if (news->change == CELL_ENDED) {
        json_object_set_new(entry, "ended", json_integer(news->epoch_ns));
    } else {
        json_object_set_new(
            entry, "status",
            json_string(news->change == CELL_RAISED ? CELL_STATUS_ERROR : CELL_STATUS_INTERRUPTED));
    }
    append(path, entry);
}

/* The latest cells, each with the `ended` and `status` that it has. A line cut short is skipped. */
static json_t *read_cells(const char *path)
{
    json_t *cells = json_array();
    g_autofree char *text = file_read_tail(path, LIMIT_CELL_SOURCES_BYTES);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(json_t) open_cells = json_object();
    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(json_t) entry = json_loads(*line, 0, NULL);
        const char *shell = json_get_text(entry, "shell");
        if (shell == NULL) {
            continue;
        }
        json_t *open_cell = json_object_get(open_cells, shell);
        if (json_get_text(entry, "source") != NULL) {
            /* We missed the end of the cell before, and so cannot say how it went. */
            json_object_set(open_cell, "ended", json_object_get(entry, "started"));
            json_array_append(cells, entry);
            json_object_set(open_cells, shell, entry);
        } else if (open_cell != NULL) {
            json_object_update(open_cell, entry);
            if (json_object_get(entry, "ended") != NULL) {
                json_object_update_missing_new(open_cell,
                                               json_pack("{s:s}", "status", CELL_STATUS_OK));
                json_object_del(open_cells, shell);
            }
        }
    }
    return cells;
}

json_t *journal_describe(const json_t *cell, int64_t started_ns, int64_t ended_ns,
                         const char *status)
{
    g_autofree char *started = clock_format(started_ns);
    g_autofree char *ended = clock_format(ended_ns);
    int64_t count = json_get_int(cell, "count");
    return json_pack("{s:O, s:o, s:n, s:s, s:s, s:s?}", "source", json_object_get(cell, "source"),
                     "execution_count", count > 0 ? json_integer(count) : json_null(), "cell_id",
                     "started", started, "ended", ended, "status", status);
}

static const char *status_in(const JournalSpan *span, const json_t *cell, int64_t started_ns,
                             int64_t ended_ns)
{
    const char *status = json_get_text(cell, "status");
    if (ended_ns > span->to_ns) {
        status = span->last_status != NULL ? span->last_status : CELL_STATUS_STOPPED;
    }
    bool began_before = started_ns < span->from_ns && !span->opened_by_cell;
    return began_before && g_strcmp0(status, CELL_STATUS_OK) == 0 ? CELL_STATUS_STOPPED : status;
}

json_t *journal_read(const char *path, const JournalSpan *span)
{
    g_autoptr(json_t) all = read_cells(path);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *cells = json_array();
    json_t *sources = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *cell = json_array_get(all, i);
        int64_t started_ns = json_get_int(cell, "started");
        int64_t ended_ns = json_object_get(cell, "ended") ? json_get_int(cell, "ended") : INT64_MAX;
        if (started_ns >= span->to_ns) {
            continue;
        }
        if (ended_ns > span->from_ns &&
            g_str_equal(json_get_text(cell, "shell"), span->shell ? span->shell : "")) {
            json_array_append_new(cells,
                                  journal_describe(cell, MAX(started_ns, span->from_ns),
                                                   MIN(ended_ns, span->to_ns),
                                                   status_in(span, cell, started_ns, ended_ns)));
        } else if (g_hash_table_add(seen, (void *)json_get_text(cell, "source"))) {
            json_array_append(sources, json_object_get(cell, "source"));
        }
    }
    return json_pack("{s:o, s:o}", "cells", cells, "sources", sources);
}
