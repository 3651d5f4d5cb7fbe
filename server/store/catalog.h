/* The rows of the report catalogue (schema/migrations/). */
#pragma once

#include "base/json.h"
#include "store/database.h"

/* Of a report's file. */
typedef enum {
    REPORT_WORKING,
    REPORT_READY,
    REPORT_FAILED,
} ReportState;

/* A column that is null, or was not asked for, is NULL; the first three never are. */
typedef struct {
    const char *id;
    const char *tool;
    const char *file;
    const char *link;
    const char *contents_path;
    const char *fingerprint;
    const char *created;
    const char *recorded;
    const char *owner;
    const char *cell_key;
    int64_t position;
    ReportState state;
    bool is_capture; /* Else its file was only opened. */
    bool is_indexed;
    bool is_unfinished;
    bool is_pinned;
    const json_t *args;
    const json_t *synced;
    const json_t *cells;
    const json_t *sources;
    json_t *columns; /* Holds all of the above, and the rest for the API to show. */
} CatalogRow;

/* A row with these columns, which it shares. NULL if it lacks one that every row has. */
CatalogRow *catalog_row_create(json_t *columns);
void catalog_row_destroy(CatalogRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CatalogRow, catalog_row_destroy)

/* Whether it is a whole capture of a cell. */
static inline bool catalog_row_may_be_baseline(const CatalogRow *row)
{
    return row->cell_key != NULL && row->state == REPORT_READY && !row->is_unfinished;
}

/* Fails with the error of a row that has failed. */
bool catalog_row_error(const CatalogRow *row, Error **error);

/* Where a report is. */
typedef struct {
    const char *file;
    const char *link;          /* The name under Jupyter's root that leads to `file`, or NULL. */
    const char *contents_path; /* In a contents manager that is not the local disk, or NULL. */
} CatalogPlace;

/* What a report's manifest tells the list. Each may be NULL. */
typedef struct {
    const char *source;
    const json_t *args;
    const json_t *synced;
    const json_t *cells;
} CatalogStory;

/* Adds a report unless it is there, and sets the columns of either table that `fields` has. */
bool catalog_put(Database *database, const char *id, json_t *fields, Error **error);

/* Sets the columns of either table that `fields` has. An unknown id is no error, here or below. */
bool catalog_update(Database *database, const char *id, json_t *fields, Error **error);

/* The fields for a report at `place`; for one whose capture has ended, with `failure` or NULL; and
 * for one with this source or NULL. */
json_t *catalog_place(const CatalogPlace *place);
json_t *catalog_outcome(const Error *failure);
json_t *catalog_source(const char *source);

bool catalog_set_place(Database *database, const char *id, const CatalogPlace *place,
                       Error **error);
bool catalog_set_story(Database *database, const char *id, const CatalogStory *story,
                       Error **error);
bool catalog_set_sources(Database *database, const char *id, json_t *sources, Error **error);
bool catalog_set_fingerprint(Database *database, const char *id, const char *fingerprint,
                             Error **error);

bool catalog_set_recorded(Database *database, const char *id, const char *recorded, Error **error);

/* Makes a report the only pinned one of its cell, or takes its pin off. */
bool catalog_set_pinned(Database *database, const CatalogRow *row, bool pinned, Error **error);

/* Notes how an import has ended: with `failure`, or well for NULL. */
bool catalog_set_indexed(Database *database, const char *id, const Error *failure, Error **error);
bool catalog_set_unindexed(Database *database, const char *id, Error **error);

bool catalog_remove(Database *database, const char *id, Error **error);

/* One row, with the comma-separated `details` columns (or NULL). Fails with "report_not_found". */
CatalogRow *catalog_get(Database *database, const char *id, const char *details, Error **error);

/* Sets `*row` to the newest row whose `column` is `value` and that has not failed, or to NULL. */
bool catalog_latest(Database *database, const char *column, const char *value, CatalogRow **row,
                    Error **error);

/* Sets `*row` to a cell's pinned report, or to NULL. */
bool catalog_pinned(Database *database, const char *cell_key, CatalogRow **row, Error **error);

/* Up to `limit` of a cell's finished captures before the position `before`, newest first, with
 * their `cells`: an array of CatalogRow. */
GPtrArray *catalog_finished(Database *database, const char *cell_key, int64_t before, int64_t limit,
                            Error **error);

/* The functions below return arrays of CatalogRow, without details. */

/* Up to `limit` rows before the position `before`, newest first. */
GPtrArray *catalog_page(Database *database, int64_t before, int64_t limit, Error **error);

/* The rows that some server is still writing. */
GPtrArray *catalog_unfinished(Database *database, Error **error);

/* The written reports that are at or below any of the names in `place`. */
GPtrArray *catalog_below(Database *database, const CatalogPlace *place, Error **error);

/* The written captures that have never had a manifest. */
GPtrArray *catalog_without_fingerprint(Database *database, Error **error);
