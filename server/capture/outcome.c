#include "capture/outcome.h"

#include <math.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "capture/journal.h"
#include "report/cell_status.h"
#include "report/workload.h"

static void set_time(json_t *cell, const char *key, const Capture *capture, const json_t *bound)
{
    g_autofree char *text =
        clock_format(CLAMP(json_integer_value(bound), capture->started_ns, capture->ended_ns));
    json_object_set_new(cell, key, json_string(text));
}

/* To the kernel, all runs of a cell magic are one cell. The magic knows when each began. */
static void split_into_runs(json_t *cells, const Capture *capture)
{
    size_t bounds = json_array_size(capture->run_bounds);
    if (json_array_size(cells) != 1 || bounds < 2) {
        return;
    }
    g_autoptr(json_t) whole = json_incref(json_array_get(cells, 0));
    json_array_clear(cells);
    for (size_t i = 1; i < bounds; i++) {
        json_t *run = json_copy(whole);
        set_time(run, "started", capture, json_array_get(capture->run_bounds, i - 1));
        set_time(run, "ended", capture, json_array_get(capture->run_bounds, i));
        if (i + 1 < bounds) {
            json_object_set_new(run, "status", json_string(CELL_STATUS_OK));
        }
        json_array_append_new(cells, run);
    }
}

static int64_t count_up(json_t *counts, const json_t *cell)
{
    const char *source = json_get_text(cell, "source");
    int64_t before = json_get_int(counts, source);
    json_object_set_new(counts, source, json_integer(before + 1));
    return before;
}

/* A run may be several cells, and two of those may have one source. */
static void number_runs(json_t *cells, int repeat)
{
    g_autoptr(json_t) totals = json_object();
    g_autoptr(json_t) seen = json_object();
    for (size_t i = 0; repeat > 1 && i < json_array_size(cells); i++) {
        count_up(totals, json_array_get(cells, i));
    }
    int64_t run = 0;
    for (size_t i = 0; repeat > 1 && i < json_array_size(cells); i++) {
        json_t *cell = json_array_get(cells, i);
        int64_t a_run = (json_get_int(totals, json_get_text(cell, "source")) + repeat - 1) / repeat;
        int64_t own = count_up(seen, cell) / MAX(a_run, 1);
        run = MAX(run, own);
        json_object_set_new(cell, "run", json_integer(run));
    }
}

/* The order names one cell, so its id is given only where no other cell ran. */
static void name_only_cell(json_t *cells, json_t *cell_id)
{
    for (size_t i = 1; i < json_array_size(cells); i++) {
        if (json_get_int(json_array_get(cells, i), "run") != (int64_t)i) {
            return;
        }
    }
    for (size_t i = 0; i < json_array_size(cells); i++) {
        json_object_set(json_array_get(cells, i), "cell_id", cell_id);
    }
}

/* The median of the kernel's probes; NULL if it took none. */
static json_t *describe_probes(const Session *session)
{
    g_autofree char *text = file_read_tail(session->probe_file, LIMIT_TEXT_BYTES);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    for (char **line = lines; *line != NULL; line++) {
        g_array_append_vals(times, &(double){(double)g_ascii_strtoll(*line, NULL, 10)}, 1);
    }
    return times->len > 0 ? json_integer(llround(median_of(times))) : NULL;
}

static json_t *describe_scheduling(const Session *session, const Capture *capture)
{
    const ProcTimes *from = &capture->times_at_start;
    const ProcTimes *to = &capture->times_at_end;
    if (from->running_ns == 0 || to->running_ns == 0) {
        return NULL;
    }
    return json_pack(
        "{s:I, s:I, s:I, s:I, s:o*}", "running_ns", (json_int_t)(to->running_ns - from->running_ns),
        "runnable_ns", (json_int_t)(to->runnable_ns - from->runnable_ns), "others_runnable_ns",
        (json_int_t)MAX(to->others_runnable_ns - from->others_runnable_ns, 0), "io_bytes",
        (json_int_t)(to->io_bytes - from->io_bytes), "probe_ns", describe_probes(session));
}

json_t *outcome_describe(const Session *session, const Capture *capture)
{
    bool died = !proc_is_alive(session->kernel) && !capture->synced;
    JournalSpan span = {
        .from_ns = capture->started_ns,
        .to_ns = capture->ended_ns,
        .shell = capture->shell,
        .opened_by_cell = capture->opened_by_cell,
        .last_status =
            capture->last_status == NULL && died ? CELL_STATUS_ERROR : capture->last_status,
    };
    json_t *fields = journal_read(session->journal, &span);
    json_t *cells = json_object_get(fields, "cells");
    const json_t *ordered = json_object_get(capture->entry, "fields");
    /* A cell can kill its kernel before that has announced it. */
    if (json_array_size(cells) == 0 && json_get_text(ordered, "source") != NULL &&
        !proc_is_alive(session->kernel)) {
        json_array_append_new(cells, journal_describe(ordered, capture->started_ns,
                                                      capture->ended_ns, CELL_STATUS_ERROR));
    }
    split_into_runs(cells, capture);
    number_runs(cells, capture->repeat);
    name_only_cell(cells, json_object_get(ordered, "cell_id"));
    json_object_set_new(fields, "for_manifest",
                        json_pack("{s:o*}", "scheduling", describe_scheduling(session, capture)));
    json_object_set_new(fields, "synced", json_boolean(capture->synced));
    json_object_set_new(fields, "tool_output", json_text(capture->tool_output->str));
    return fields;
}
