#include "store/catalog.h"

#include "base/json.h"

static const char *const detail_columns[] = {"status",  "source",  "tool_output", "cells",
                                             "sources", "outputs", NULL};

/* The keys of `fields` go into the SQL: they are always our own literals. */
static void add_update(json_t *statements, const char *id, json_t *fields, bool details)
{
    g_autoptr(GString) assignments = g_string_new(NULL);
    g_autoptr(json_t) params = json_array();
    const char *column = NULL;
    json_t *value = NULL;
    json_object_foreach (fields, column, value) {
        if (g_strv_contains(detail_columns, column) == details) {
            g_string_append_printf(assignments, "%s%s = ?", assignments->len ? ", " : "", column);
            json_array_append(params, value);
        }
    }
    if (assignments->len > 0) {
        json_array_append_new(params, json_text(id));
        json_t *sql = json_sprintf("UPDATE %s SET %s WHERE id = ?",
                                   details ? "report_details" : "reports", assignments->str);
        json_array_append_new(statements, json_pack("[o, O]", sql, params));
    }
}

static bool change(Database *database, json_t *statements, const char *id, json_t *fields,
                   Error **error)
{
    add_update(statements, id, fields, false);
    add_update(statements, id, fields, true);
    return database_change(database, statements, error);
}

bool catalog_put(Database *database, const char *id, json_t *fields, Error **error)
{
    json_t *statements =
        json_pack("[[s, [s]], [s, [s]]]",
                  "INSERT OR IGNORE INTO reports (id, tool, file, name, created, state, origin)"
                  " VALUES (?, '', '', '', '', '', '')",
                  id, "INSERT OR IGNORE INTO report_details (id) VALUES (?)", id);
    return change(database, statements, id, fields, error);
}

bool catalog_update(Database *database, const char *id, json_t *fields, Error **error)
{
    return change(database, json_array(), id, fields, error);
}

bool catalog_remove(Database *database, const char *id, Error **error)
{
    return database_change(
        database, json_pack("[[s, [o]]]", "DELETE FROM reports WHERE id = ?", json_text(id)),
        error);
}

json_t *catalog_get(Database *database, const char *id, const char *details, Error **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT reports.*%s%s FROM reports LEFT JOIN report_details USING (id) WHERE id = ?",
        details ? ", " : "", details ? details : "");
    g_autoptr(json_t) rows = database_query(database, sql, json_pack("[o]", json_text(id)), error);
    if (json_array_size(rows) == 0) {
        error_set(error, ERROR_NOT_FOUND, "report_not_found", "GET reports lists them.",
                  "There is no report with the id %.100s.", id);
    }
    return json_incref(json_array_get(rows, 0));
}

json_t *catalog_page(Database *database, int64_t before, int64_t limit, const char *search,
                     Error **error)
{
    return database_query(
        database,
        "SELECT * FROM reports WHERE position < ?1 AND (?3 IS NULL"
        " OR instr(lower(name), lower(?3)) OR instr(lower(notebook), lower(?3))"
        " OR instr(lower(excerpt), lower(?3))) ORDER BY position DESC LIMIT ?2",
        json_pack("[I, I, o]", (json_int_t)before, (json_int_t)limit, json_text(search)), error);
}

json_t *catalog_latest(Database *database, const char *column, const char *value, Error **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT * FROM reports WHERE %s = ? AND state != 'failed' ORDER BY position DESC LIMIT 1",
        column);
    g_autoptr(json_t) rows =
        database_query(database, sql, json_pack("[o]", json_text(value)), error);
    if (rows == NULL) {
        return NULL;
    }
    return json_array_size(rows) > 0 ? json_incref(json_array_get(rows, 0)) : json_null();
}

json_t *catalog_unfinished(Database *database, Error **error)
{
    return database_query(database, "SELECT * FROM reports WHERE owner IS NOT NULL", NULL, error);
}
