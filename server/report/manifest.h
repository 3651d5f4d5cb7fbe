/* A report's manifest, the file beside it that holds what the report cannot: its cells and their
 * sources, its flags and its host. schema/manifest.json describes it. A Manifest never changes, so
 * threads may share one. */
#pragma once

#include "base/json.h"
#include "tools/tool.h"

#define MANIFEST_SUFFIX ".cellsight.json"

/* Whether the capture waited for the GPU's queued work. */
typedef enum {
    SYNCED_UNKNOWN,
    SYNCED_NO,
    SYNCED_YES,
} Synced;

/* Any pointer may be NULL. */
typedef struct Manifest {
    ToolKind tool;
    const char *fingerprint; /* Of the report that it belongs to, from manifest_fingerprint. */
    const char *created;
    const char *host;
    Synced synced;
    const json_t *args;    /* [text] */
    const json_t *cells;   /* As ReportSource has them, each with a `status`. */
    const json_t *sources; /* Likewise. */
    const json_t *files;   /* {path: text} of the user's own sampled files; NULL until gathered. */
    /* These are only read: manifest_create takes them from `document`. */
    const json_t *history; /* The cell's earlier whole captures: [{created, code, time_ns}]. */
    const json_t
        *scheduling;      /* {running_ns, runnable_ns, others_runnable_ns, io_bytes, probe_ns} */
    int64_t world_size;   /* How many ranks its job has; 0 unless it is one of them. */
    int64_t rank;         /* Among those, from 0. */
    const char *job;      /* Ranks in which it differs are of different launches. */
    const char *launcher; /* "torchrun", "openmpi", "pmi", "slurm" or "manual". */

    const char *warning; /* Why the file beside the report was not used. */
    bool is_of_another;  /* That file says that the report is not the one it was written for. */
    json_t *document;    /* Holds all of the above, and the fields that we do not know. */
} Manifest;

/* The manifest's file for a report's. */
char *manifest_path(const char *report_file);

/* Tells reports apart, wherever they are copied, in a time that does not grow with their size. NULL
 * if the file cannot be read. */
char *manifest_fingerprint(const char *report_file);

/* A manifest with copies of the fields of `facts`, laid over its `document` if it has one. Fails
 * with "invalid_manifest". */
Manifest *manifest_create(const Manifest *facts, Error **error);

/* Reads a manifest's text. Fails with "invalid_manifest", in words that follow "It ". */
Manifest *manifest_parse(const char *bytes, size_t size, Error **error);

/* The manifest of a report by `tool`; NULL if it has no such file. One that cannot be used gives a
 * manifest with nothing but a `warning`. */
Manifest *manifest_read(const char *report_file, ToolKind tool);

/* A manifest with the fields of `manifest` (NULL for none) and this warning (or NULL). */
Manifest *manifest_with_warning(const Manifest *manifest, const char *warning);

/* What its file holds. */
char *manifest_to_text(const Manifest *manifest);

/* Writes it beside a report, for its owner alone, in place of any other. */
bool manifest_write(const Manifest *manifest, const char *report_file, Error **error);

/* The text of a line, counted from 1, of one of `files`, without its indentation; or NULL. */
char *manifest_source_line(const Manifest *manifest, const char *path, int64_t line);

Manifest *manifest_share(const Manifest *manifest);
void manifest_release(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_release)
