/* A set's description is what the API shows of it. Each member also has its `file`, and in place of
 * a report's id it may have the `error` that kept it off the list. */
#include "library/sets.h"

#include "base/json.h"
#include "base/limits.h"
#include "library/library.h"
#include "library/library_state.h"
#include "report/sets/set_files.h"

#define ID_CHARACTERS 32

static json_t *describe_listed(const json_t *report)
{
    const char *file = json_get_text(report, "file");
    g_autofree char *name = g_path_get_basename(file ? file : "");
    return json_pack("{s:O, s:o, s:O, s:o}", "report_id", json_object_get(report, "id"), "name",
                     json_text(name), "path", json_object_get(report, "path"), "file",
                     json_text(file ? file : ""));
}

/* A rank that is no report, or is not there, is named and the rest open. */
static bool add_file(Library *library, const char *path, GPtrArray *members, Error **error)
{
    g_autoptr(Error) failure = NULL;
    g_autoptr(json_t) report = library_list_file(library, path, &failure);
    if (report != NULL) {
        g_ptr_array_add(members, describe_listed(report));
        return true;
    }
    if (failure->kind == ERROR_FORBIDDEN || failure->kind >= ERROR_INTERNAL) {
        return error_propagate(error, failure);
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *file = root_join(&library->root, path);
    g_ptr_array_add(members,
                    json_pack("{s:n, s:o, s:o, s:o, s:o, s:i}", "report_id", "name",
                              json_text(name), "path", json_text(path), "file", json_text(file),
                              "error", error_to_json(failure), "status", (int)failure->kind));
    return true;
}

/* Adds to `files` the Jupyter path of a file, or those of the reports in a folder. */
static bool expand_path(const Library *library, const char *path, GPtrArray *files, Error **error)
{
    g_autofree char *found =
        library->config.local_contents ? root_find_file(&library->root, path, NULL) : NULL;
    if (found == NULL || !g_file_test(found, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return true;
    }
    g_auto(GStrv) reports = set_files_in_folder(found, error);
    for (char **report = reports; report != NULL && *report != NULL; report++) {
        g_autofree char *name = g_path_get_basename(*report);
        g_ptr_array_add(files, g_build_filename(path, name, NULL));
    }
    return reports != NULL;
}

static bool add_members(Library *library, char *const *paths, char *const *ids, GPtrArray *members,
                        Error **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char *const *path = paths; *path != NULL && files->len <= LIMIT_SET_FILES; path++) {
        if (!expand_path(library, *path, files, error)) {
            return false;
        }
    }
    if (!set_files_check_count(files->len + g_strv_length((char **)ids), error)) {
        return false;
    }
    for (char *const *id = ids; *id != NULL; id++) {
        g_autoptr(json_t) report = library_get(library, *id, error);
        if (report == NULL) {
            return false;
        }
        g_ptr_array_add(members, describe_listed(report));
    }
    for (guint i = 0; i < files->len; i++) {
        if (!add_file(library, files->pdata[i], members, error)) {
            return false;
        }
    }
    return true;
}

static int compare_members(const void *left, const void *right)
{
    return set_files_compare(json_get_text(*(json_t *const *)left, "file"),
                             json_get_text(*(json_t *const *)right, "file"));
}

static SetFile *list_files(const json_t *members)
{
    SetFile *files = g_new0(SetFile, json_array_size(members));
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        files[i] = (SetFile){json_get_text(member, "file"), json_get_text(member, "report_id")};
    }
    return files;
}

static json_t *describe_set(GPtrArray *given)
{
    g_ptr_array_sort(given, compare_members);
    json_t *members = json_array();
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < given->len; i++) {
        if (i == 0 ||
            compare_members((void *)&given->pdata[i - 1], (void *)&given->pdata[i]) != 0) {
            const char *file = json_get_text(given->pdata[i], "file");
            g_checksum_update(hash, (const guchar *)file, (gssize)strlen(file) + 1);
            json_array_append(members, given->pdata[i]);
        }
    }
    g_autofree SetFile *files = list_files(members);
    g_autofree char *name = set_name_of(files, json_array_size(members));
    return json_pack("{s:s#, s:o, s:o}", "id", g_checksum_get_string(hash), ID_CHARACTERS, "name",
                     json_text(name), "members", members);
}

/* Takes `description`, which may be NULL. */
static json_t *show(json_t *description)
{
    const json_t *members = json_object_get(description, "members");
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_object_del(json_array_get(members, i), "file");
        json_object_del(json_array_get(members, i), "error");
        json_object_del(json_array_get(members, i), "status");
    }
    return description;
}

static bool fail_as(const json_t *member, Error **error)
{
    return error_set_from_json(error, (ErrorKind)json_get_int(member, "status"),
                               json_object_get(member, "error"));
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *library_add_set(Library *library, char *const *paths, char *const *ids, Error **error)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(release_json);
    if (!add_members(library, paths, ids, members, error)) {
        return NULL;
    }
    bool any = false;
    for (guint i = 0; i < members->len; i++) {
        any |= json_get_text(members->pdata[i], "report_id") != NULL;
    }
    if (!any) {
        fail_as(members->pdata[0], error);
        return NULL;
    }
    json_t *description = describe_set(members);
    set_shelf_put(library->sets, json_get_text(description, "id"), description);
    return show(description);
}

static json_t *find_set(Library *library, const char *id, Error **error)
{
    json_t *description = set_shelf_describe(library->sets, id);
    if (description == NULL) {
        error_set(error, ERROR_NOT_FOUND, "set_not_found",
                  "Open its files again: sets are forgotten when Jupyter stops.",
                  "There is no set %.100s.", id);
    }
    return description;
}

json_t *library_get_set(Library *library, const char *id, Error **error)
{
    return show(find_set(library, id, error));
}

typedef struct {
    Library *library;
    const json_t *members;
} Listed;

static Report *open_member(void *data, size_t position, Error **error)
{
    const Listed *listed = data;
    const json_t *member = json_array_get(listed->members, position);
    const char *id = json_get_text(member, "report_id");
    if (id == NULL) {
        fail_as(member, error);
        return NULL;
    }
    return library_open(listed->library, id, error);
}

ReportSet *library_open_set(Library *library, const char *id, Error **error)
{
    ReportSet *set = set_shelf_take(library->sets, id);
    g_autoptr(json_t) description = set == NULL ? find_set(library, id, error) : NULL;
    if (description == NULL) {
        return set;
    }
    Listed listed = {library, json_object_get(description, "members")};
    g_autofree SetFile *files = list_files(listed.members);
    set = report_set_open(files, json_array_size(listed.members), open_member, &listed, error);
    if (set != NULL) {
        set_shelf_keep(library->sets, id, set);
    }
    return set;
}
