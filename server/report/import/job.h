/* What the import's child knows. It runs with the scratch folder as its current directory. */
#pragma once

#include "base/process.h"
#include "report/import/child.h"

typedef struct {
    json_t *fields; /* As the parent wrote them; owns what `source` points to. */
    ReportSource source;
    FileFormat format;
    int64_t launch;
    char *file;
    char *name; /* The file's base name, for messages. */
    Tool tool;
    char *importer;

    /* The stage under way, and the part of the whole that it covers. */
    const char *stage;
    double from;
    double to;
    double announced;
} Job;

/* Starts a stage, which ends at the fraction `to` of the whole. */
void job_begin_stage(Job *job, const char *stage, double to);

/* Tells the parent how far the stage is, from 0 to 1. */
void job_progress(Job *job, double fraction);

/* Runs a tool so that it ends with the job, and leaves its own files in the scratch folder. */
bool job_run(const Job *job, ProcessSpec spec, ProcessResult *result, Error **error);

/* Each does a whole job, and leaves IMPORT_INDEX_FILE. */
bool job_import_nsys(Job *job, Error **error);
bool job_import_ncu(Job *job, Error **error);
