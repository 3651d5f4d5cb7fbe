/* Reads a table on several cores. Each thread decodes a piece of it, and then waits for its turn to
 * hand the rows over: so the visitor gets them one at a time and in order, and needs no lock. */
#pragma once

#include "report/import/nsys/export_handle.h"
#include "report/import/nsys/value.h"

typedef struct {
    const char *table;
    const char *select_list;
    size_t column_count;
    /* The row ids, by which the table is cut into pieces; a count of zero reads it as one. */
    int64_t first_row_id;
    uint64_t row_id_count;
    RowVisitor visit;
    void *data;
    /* Told, in turn like the visitor, how many more pages of the file have been read. */
    void (*on_pages)(void *data, int pages);
    void *pages_data;
    /* Gets the first failure. A visitor may store one of its own there, which ends the scan. */
    Error **failure;
} Scan;

typedef struct Scanners Scanners;

/* `file` must outlive the result. */
Scanners *scanners_create(ExportFile *file);
void scanners_destroy(Scanners *scanners);

void scanners_run(Scanners *scanners, const Scan *scan);
