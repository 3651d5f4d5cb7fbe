/* Sets from paths on this machine. */
#pragma once

#include "report/sets/report_set.h"

/* Whether the NULL-terminated paths are several, or one folder, or one pattern such as "job.*". */
bool set_files_are_set(const char *const *paths);

/* The paths of the Nsight Systems reports directly in a folder, in natural order. Of a report and
 * its export, only the report. Fails with "no_reports". */
GStrv set_files_in_folder(const char *folder, Error **error);

/* Fails with "too_many_files" or "no_reports". */
bool set_files_check_count(size_t count, Error **error);

/* For sorting paths so that "rank2" comes before "rank10". */
int set_files_compare(const char *left, const char *right);

/* Opens files, folders and patterns as one set. Each file is opened as `like` says, but progress is
 * that of the whole set. Fails as report_set_open and the functions above do. */
ReportSet *set_files_open(ReportCache *cache, const char *const *paths, const ReportSource *like,
                          Error **error);
