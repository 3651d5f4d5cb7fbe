/* What opening and importing a report start from. */
#pragma once

#include "base/cancel.h"
#include "tools/tool.h"

typedef struct {
    const char *file; /* Absolute. */
    ToolPaths tools;
    /* Stands in for a manifest that is missing or cannot be read; or NULL. */
    const struct Manifest *fallback;
    /* report_open sets this and `sources` from the manifest, for the import.
     * The cells that ran during the capture, or NULL:
     * [{source, execution_count, cell_id, started, ended, status}], with RFC 3339 times.
     * All but `source` and `started` may be null. */
    const json_t *cells;
    /* The sources of the kernel's earlier cells, whose functions may have run: [text], or NULL. */
    const json_t *sources;
    /* Optional: called during an import, with a fraction of the whole from 0 to 1. */
    void (*on_progress)(void *data, const char *stage, double fraction);
    void *data;
    const Cancel *cancel;
    /* Fails with "not_indexed" rather than import the file or wait for its import. */
    bool indexed_only;
    /* NULL if somebody waits for the import. Else it gives way to such imports until this is set.
     */
    const int *awaited;
} ReportSource;
