/* An import runs in a child, `cellsight import`, so that a bad file cannot hurt its parent.
 *
 * The child works in a scratch folder, where it finds its job and leaves its index. Each line that
 * it prints is a JSON object: {stage, fraction}, or {kind, error} at a failure. */
#pragma once

#include "report/import/identify.h"
#include "report/report_source.h"

#define IMPORT_COMMAND "import"
#define IMPORT_JOB_FILE "job.json"
#define IMPORT_INDEX_FILE "index"
#define IMPORT_WHOLE_REPORT (-1)

typedef struct {
    const ReportSource *source;
    FileFormat format;
    int64_t launch; /* The ncu launch whose source lines to import, or IMPORT_WHOLE_REPORT. */
} Import;

/* The parent's side: runs the child to its end, and passes its progress on. */
bool import_run(const Import *import, const char *scratch, Error **error);

/* The child's side: does the job in `scratch`, and returns the exit status. If its parent dies, it
 * ends the tools that it runs, removes `scratch` and does not return. */
int import_child_main(const char *scratch);

/* How long an import of `file`, or any step of one, may take. */
int64_t import_timeout_ms(const char *file);
