/* The rows of the report catalogue, as objects keyed by column (schema/migrations/). */
#pragma once

#include "store/database.h"

/* Adds a report unless it is there, and sets the columns of either table that `fields` has. */
bool catalog_put(Database *database, const char *id, json_t *fields, Error **error);

/* Sets the columns of either table that `fields` has. An unknown id is no error. */
bool catalog_update(Database *database, const char *id, json_t *fields, Error **error);

bool catalog_remove(Database *database, const char *id, Error **error);

/* One row, with the comma-separated `details` columns (or NULL). Fails with "report_not_found". */
json_t *catalog_get(Database *database, const char *id, const char *details, Error **error);

/* Up to `limit` rows before the position `before`, newest first, that contain `search` (or NULL)
 * in their name, notebook or excerpt. */
json_t *catalog_page(Database *database, int64_t before, int64_t limit, const char *search,
                     Error **error);

/* The newest row whose `column` is `value` and that has not failed; JSON null if there is none. */
json_t *catalog_latest(Database *database, const char *column, const char *value, Error **error);

/* The rows that some server is still writing. */
json_t *catalog_unfinished(Database *database, Error **error);
