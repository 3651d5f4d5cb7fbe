/* Several reports, open as one job. Each keeps its own index. An open set never changes, and
 * threads may share one. */
#pragma once

#include "report/analysis/sets/set_summary.h"
#include "report/report.h"

typedef struct ReportSet ReportSet;

/* One of a set's files. */
typedef struct {
    const char *file;      /* Its path, whose last part is its name. */
    const char *reference; /* Its id in the catalogue, or NULL. */
} SetFile;

/* Opens the file at a position. It is called on several threads at once. */
typedef Report *SetFileOpener(void *data, size_t position, Error **error);

/* Opens `count` files side by side. One that cannot be read becomes a problem of the job. Fails
 * with "not_one_job" or "wrong_tool"; or with a file's own error, if none can be read or that error
 * is not the file's fault. */
ReportSet *report_set_open(const SetFile *files, size_t count, SetFileOpener *open, void *data,
                           Error **error);

ReportSet *report_set_share(ReportSet *set);
void report_set_close(ReportSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportSet, report_set_close)

/* Whether its files, their manifests and their indexes are as they were when it was opened. */
bool report_set_is_current(const ReportSet *set);

/* These live as long as the set. The summary is of the whole job, and is worked out once. */
const char *report_set_name(const ReportSet *set);
const Job *report_set_job(const ReportSet *set);
const SetLanes *report_set_lanes(const ReportSet *set);
const SetSummary *report_set_summary(ReportSet *set);

/* What the names of files have in common, or failing that their folder's. */
char *set_name_of(const SetFile *files, size_t count);
