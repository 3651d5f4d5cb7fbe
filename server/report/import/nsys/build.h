/* Imports a SQLite export of Nsight Systems into an index file. */
#pragma once

#include "report/report_source.h"

/* The tables that `nsys export` must write, separated by commas. The others can be most of a
 * report. */
char *nsys_export_tables(void);

/* Reads the export at `export_file`, which is never written, and creates or overwrites
 * `index_file`, which is undefined after a failure. Of `source` it uses the cells, sources, cancel
 * and on_progress (from 0 to 1 over this call). Fails with "not_an_export", "damaged_export",
 * "too_many_events", "too_many_names", "cancelled" or the file system's reasons. */
bool nsys_import(const char *export_file, const char *index_file, const ReportSource *source,
                 Error **error);
