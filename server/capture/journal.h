/* The cells that a kernel has run, in a file, so that a later daemon has them too. */
#pragma once

#include "base/error.h"
#include "capture/wire/cell_news.h"

void journal_note(const char *path, const CellNews *news);

/* The part of a journal that a capture covers. */
typedef struct {
    int64_t from_ns; /* Clock times. */
    int64_t to_ns;
    const char *shell; /* Whose cells are the capture's; NULL for the main shell's. */
    /* The cell that ran at `from_ns` started the capture itself, so none of its work is missed. */
    bool opened_by_cell;
    /* The status of the cell that still ran at `to_ns`; NULL for "stopped". */
    const char *last_status;
} JournalSpan;

/* `{cells, sources}` as ReportSource has them: the cells that ran in the span, clipped to it, and
 * the distinct sources of the cells before and beside them. */
json_t *journal_read(const char *path, const JournalSpan *span);

/* One element of `cells`, for a `cell` that has a `source` and perhaps a `count`. */
json_t *journal_describe(const json_t *cell, int64_t started_ns, int64_t ended_ns,
                         const char *status);
