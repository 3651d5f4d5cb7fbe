#include "store/catalog.h"

#include "base/limits.h"

static const char *const detail_columns[] = {"status",  "source",  "tool_output", "cells",
                                             "sources", "outputs", NULL};

static const json_t *unless_null(const json_t *columns, const char *name)
{
    const json_t *value = json_object_get(columns, name);
    return json_is_null(value) ? NULL : value;
}

static ReportState read_state(const char *state)
{
    if (g_str_equal(state, "working")) {
        return REPORT_WORKING;
    }
    return g_str_equal(state, "failed") ? REPORT_FAILED : REPORT_READY;
}

CatalogRow *catalog_row_create(json_t *columns)
{
    static const char *const required[] = {"id", "tool", "file", "name", "state", "origin"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        if (json_get_text(columns, required[i]) == NULL) {
            return NULL;
        }
    }
    CatalogRow *row = g_new(CatalogRow, 1);
    *row = (CatalogRow){
        .id = json_get_text(columns, "id"),
        .tool = json_get_text(columns, "tool"),
        .file = json_get_text(columns, "file"),
        .link = json_get_text(columns, "link"),
        .contents_path = json_get_text(columns, "contents_path"),
        .fingerprint = json_get_text(columns, "fingerprint"),
        .created = json_get_text(columns, "created"),
        .recorded = json_get_text(columns, "recorded"),
        .owner = json_get_text(columns, "owner"),
        .cell_key = json_get_text(columns, "cell_key"),
        .position = json_get_int(columns, "position"),
        .state = read_state(json_get_text(columns, "state")),
        .is_capture = !g_str_equal(json_get_text(columns, "origin"), "file"),
        .is_indexed = g_strcmp0(json_get_text(columns, "index_state"), "ready") == 0,
        .is_unfinished = json_get_int(columns, "unfinished") != 0,
        .is_pinned = json_get_int(columns, "pinned") != 0,
        .args = unless_null(columns, "args"),
        .synced = unless_null(columns, "synced"),
        .cells = unless_null(columns, "cells"),
        .sources = unless_null(columns, "sources"),
        .columns = json_incref(columns),
    };
    return row;
}

void catalog_row_destroy(CatalogRow *row)
{
    if (row != NULL) {
        json_decref(row->columns);
        g_free(row);
    }
}

bool catalog_row_error(const CatalogRow *row, Error **error)
{
    const json_t *failure = json_object_get(row->columns, "error");
    int64_t kind = CLAMP(json_get_int(failure, "kind"), ERROR_INVALID, ERROR_NO_SPACE);
    return error_set_from_json(error, (ErrorKind)kind, failure);
}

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

/* Takes `fields`. */
static bool set(Database *database, const char *id, json_t *fields, Error **error)
{
    g_autoptr(json_t) owned = fields;
    return catalog_update(database, id, owned, error);
}

static json_t *store_error(const Error *error)
{
    if (error == NULL) {
        return json_null();
    }
    json_t *stored = error_to_json(error);
    json_object_set_new(stored, "kind", json_integer(error->kind));
    return stored;
}

json_t *catalog_place(const CatalogPlace *place)
{
    g_autofree char *name =
        g_path_get_basename(place->contents_path ? place->contents_path : place->file);
    return json_pack("{s:o, s:o, s:o, s:o}", "file", json_text(place->file), "name",
                     json_text(name), "link", json_text(place->link), "contents_path",
                     json_text(place->contents_path));
}

json_t *catalog_outcome(const Error *failure)
{
    return json_pack("{s:s, s:n, s:o}", "state", failure ? "failed" : "ready", "owner", "error",
                     store_error(failure));
}

json_t *catalog_source(const char *source)
{
    g_autofree char *excerpt =
        source
            ? g_utf8_substring(source, 0, MIN(g_utf8_strlen(source, -1), LIMIT_EXCERPT_CHARACTERS))
            : NULL;
    return json_pack("{s:s?, s:s?}", "source", source, "excerpt", excerpt);
}

bool catalog_set_place(Database *database, const char *id, const CatalogPlace *place, Error **error)
{
    return set(database, id, catalog_place(place), error);
}

bool catalog_set_story(Database *database, const char *id, const CatalogStory *story, Error **error)
{
    json_t *fields = catalog_source(story->source);
    json_object_update_new(fields, json_pack("{s:O?, s:O?, s:O?}", "args", story->args, "synced",
                                             story->synced, "cells", story->cells));
    return set(database, id, fields, error);
}

bool catalog_set_sources(Database *database, const char *id, json_t *sources, Error **error)
{
    return set(database, id, json_pack("{s:O}", "sources", sources), error);
}

bool catalog_set_fingerprint(Database *database, const char *id, const char *fingerprint,
                             Error **error)
{
    return set(database, id, json_pack("{s:s}", "fingerprint", fingerprint), error);
}

bool catalog_set_recorded(Database *database, const char *id, const char *recorded, Error **error)
{
    return set(database, id, json_pack("{s:s}", "recorded", recorded), error);
}

bool catalog_set_pinned(Database *database, const CatalogRow *row, bool pinned, Error **error)
{
    if (!pinned) {
        return set(database, row->id, json_pack("{s:i}", "pinned", 0), error);
    }
    return database_change(database,
                           json_pack("[[s, [s, s?]]]",
                                     "UPDATE reports SET pinned = (id = ?) WHERE cell_key = ?",
                                     row->id, row->cell_key),
                           error);
}

bool catalog_set_indexed(Database *database, const char *id, const Error *failure, Error **error)
{
    return set(database, id,
               json_pack("{s:s, s:o}", "index_state", failure ? "failed" : "ready", "error",
                         store_error(failure)),
               error);
}

bool catalog_set_unindexed(Database *database, const char *id, Error **error)
{
    return set(database, id, json_pack("{s:s}", "index_state", "none"), error);
}

bool catalog_remove(Database *database, const char *id, Error **error)
{
    return database_change(
        database, json_pack("[[s, [o]]]", "DELETE FROM reports WHERE id = ?", json_text(id)),
        error);
}

/* Takes `params`. A damaged row is left out. */
static GPtrArray *select_rows(Database *database, const char *sql, json_t *params, Error **error)
{
    g_autoptr(json_t) found = database_query(database, sql, params, error);
    if (found == NULL) {
        return NULL;
    }
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)catalog_row_destroy);
    for (size_t i = 0; i < json_array_size(found); i++) {
        CatalogRow *row = catalog_row_create(json_array_get(found, i));
        if (row != NULL) {
            g_ptr_array_add(rows, row);
        }
    }
    return rows;
}

static bool select_row(Database *database, const char *sql, const char *value, CatalogRow **row,
                       Error **error)
{
    g_autoptr(GPtrArray) rows =
        select_rows(database, sql, json_pack("[o]", json_text(value)), error);
    *row = rows != NULL && rows->len > 0 ? g_ptr_array_steal_index(rows, 0) : NULL;
    return rows != NULL;
}

CatalogRow *catalog_get(Database *database, const char *id, const char *details, Error **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT reports.*%s%s FROM reports LEFT JOIN report_details USING (id) WHERE id = ?",
        details ? ", " : "", details ? details : "");
    CatalogRow *row = NULL;
    if (select_row(database, sql, id, &row, error) && row == NULL) {
        error_set(error, ERROR_NOT_FOUND, "report_not_found",
                  "Open its file again, or choose another report.",
                  "That report is not in the list. It may have been deleted.");
    }
    return row;
}

bool catalog_latest(Database *database, const char *column, const char *value, CatalogRow **row,
                    Error **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT * FROM reports WHERE %s = ? AND state != 'failed' ORDER BY position DESC LIMIT 1",
        column);
    return select_row(database, sql, value, row, error);
}

bool catalog_pinned(Database *database, const char *cell_key, CatalogRow **row, Error **error)
{
    return select_row(database, "SELECT * FROM reports WHERE cell_key = ? AND pinned", cell_key,
                      row, error);
}

GPtrArray *catalog_finished(Database *database, const char *cell_key, int64_t before, int64_t limit,
                            Error **error)
{
    return select_rows(
        database,
        "SELECT reports.*, cells FROM reports LEFT JOIN report_details USING (id) WHERE cell_key = "
        "?"
        " AND position < ? AND state = 'ready' AND NOT unfinished ORDER BY position DESC LIMIT ?",
        json_pack("[o, I, I]", json_text(cell_key), (json_int_t)before, (json_int_t)limit), error);
}

GPtrArray *catalog_page(Database *database, int64_t before, int64_t limit, Error **error)
{
    return select_rows(database,
                       "SELECT * FROM reports WHERE position < ? ORDER BY position DESC LIMIT ?",
                       json_pack("[I, I]", (json_int_t)before, (json_int_t)limit), error);
}

GPtrArray *catalog_unfinished(Database *database, Error **error)
{
    return select_rows(database, "SELECT * FROM reports WHERE owner IS NOT NULL", NULL, error);
}

GPtrArray *catalog_below(Database *database, const CatalogPlace *place, Error **error)
{
    return select_rows(
        database,
        "SELECT * FROM reports WHERE state = 'ready' AND (instr(file || '/', ?1 || '/') = 1"
        " OR instr(link || '/', ?2 || '/') = 1 OR instr(contents_path || '/', ?3 || '/') = 1)",
        json_pack("[o, o, o]", json_text(place->file), json_text(place->link),
                  json_text(place->contents_path)),
        error);
}

GPtrArray *catalog_without_fingerprint(Database *database, Error **error)
{
    return select_rows(
        database,
        "SELECT * FROM reports WHERE state = 'ready' AND origin != 'file' AND fingerprint IS NULL"
        " ORDER BY position DESC",
        NULL, error);
}
