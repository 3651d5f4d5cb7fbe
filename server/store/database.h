/* The SQLite database of settings and reports. Safe on any thread.
 *
 * It opens on first use. One that is damaged, newer than we know or not writable is left as it is,
 * and a spare takes its place, so that captures go on. */
#pragma once

#include "base/error.h"

typedef struct Database Database;

/* The database is in `folder`. The last spare goes in `spare_folder`. */
Database *database_create(const char *folder, const char *spare_folder);
void database_destroy(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_destroy)

/* Runs one reading statement with the array `params`, which it takes (NULL for none), and returns
 * its rows as objects. Arrays, objects and booleans are bound as JSON text, and columns declared
 * JSON_TEXT come back parsed. */
json_t *database_query(Database *database, const char *sql, json_t *params, Error **error);

/* Like database_query with no parameters, but NULL at once if it would have to wait. */
json_t *database_peek(Database *database, const char *sql);

/* Runs `statements`, an array of [sql, params] that it takes: all of them, or none. */
bool database_change(Database *database, json_t *statements, Error **error);

/* Why a spare is in use, or NULL. */
char *database_warning(Database *database);
