#include "library/delivery.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "library/internal.h"
#include "store/catalog.h"

#define FOLDER_MODE_USUAL 0777

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && strchr(dot, '/') == NULL ? dot : path + strlen(path);
}

static char *stem_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_strndup(name, (size_t)(extension_of(name) - name));
}

static char *numbered_path(const char *folder, const char *stem, int number, const char *extension)
{
    g_autofree char *name = number == 1 ? g_strconcat(stem, extension, NULL)
                                        : g_strdup_printf("%s_%d%s", stem, number, extension);
    return g_build_filename(folder, name, NULL);
}

static char *choose_stem(const char *name, const char *extension, Error **error)
{
    if (name == NULL) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        return g_date_time_format(now, "report_%Y%m%d_%H%M%S");
    }
    size_t length = strlen(name) - (g_str_has_suffix(name, extension) ? strlen(extension) : 0);
    if (length == 0 || length > LIMIT_NAME_BYTES || name[0] == '.' ||
        g_regex_match_simple("[/\\x00-\\x1f\\x7f]", name, 0, 0)) {
        error_set(error, ERROR_INVALID, "invalid_name",
                  "Give a plain name such as `baseline`. The setting outputDirectory chooses the "
                  "folder.",
                  "A report's name has 1 to %d bytes, no slash, no control character and no dot in "
                  "front.",
                  LIMIT_NAME_BYTES);
        return NULL;
    }
    return g_strndup(name, length);
}

static bool prepare_folder(const char *folder, Error **error)
{
    const char *hint = "Make it writable, or choose another with the setting outputDirectory.";
    if (g_mkdir_with_parents(folder, FOLDER_MODE_USUAL) != 0 || access(folder, W_OK | X_OK) != 0) {
        return error_set(error, ERROR_UNPROCESSABLE, "output_folder_unusable", hint,
                         "Reports cannot be written to %s: %s.", folder, g_strerror(errno));
    }
    if (!g_utf8_validate(folder, -1, NULL)) {
        return error_set(error, ERROR_UNPROCESSABLE, "output_folder_unusable",
                         "Rename it, or choose another with the setting outputDirectory.",
                         "The name of the folder %s is not UTF-8.", folder);
    }
    int64_t free_bytes = folder_free_bytes(folder);
    return free_bytes < 0 || free_bytes >= LIMIT_OUTPUT_FREE_BYTES ||
           error_set(error, ERROR_NO_SPACE, "disk_full",
                     "Free some space, or choose another folder with the setting outputDirectory.",
                     "There is no room for a report in %s.", folder);
}

static char *choose_folder(Library *library, const char *configured, const char *kernel_folder,
                           Error **error)
{
    g_autofree char *folder = configured != NULL
                                  ? root_find_folder(&library->root, configured, error)
                                  : g_strdup(kernel_folder ? kernel_folder : library->root.folder);
    return folder != NULL && prepare_folder(folder, error) ? g_steal_pointer(&folder) : NULL;
}

/* With the naming lock held. A listed report whose file has gone gives up its name. */
static char *choose_file(Library *library, const char *folder, const char *stem,
                         const char *extension, Error **error)
{
    for (int number = 1;; number++) {
        g_autofree char *file = numbered_path(folder, stem, number, extension);
        struct stat status;
        if (lstat(file, &status) == 0) {
            continue;
        }
        g_autoptr(json_t) row = catalog_latest(library->config.database, "file", file, error);
        if (g_strcmp0(json_get_text(row, "state"), "working") != 0) {
            const char *stale = json_get_text(row, "id");
            bool available =
                row != NULL && (stale == NULL || library_remove(library, stale, error));
            return available ? g_steal_pointer(&file) : NULL;
        }
    }
}

/* A cell is known by its id in its notebook; without one, by its source. */
static char *cell_key(const Reservation *reservation)
{
    const char *cell = reservation->cell_id ? reservation->cell_id : reservation->source;
    if (cell == NULL) {
        return NULL;
    }
    g_autofree char *text =
        g_strjoin("\n", tool_name(reservation->tool),
                  reservation->notebook ? reservation->notebook : "", cell, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static void set_file(json_t *fields, const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    json_object_set_new(fields, "file", json_text(file));
    json_object_set_new(fields, "name", json_text(name));
}

static json_t *describe(Library *library, const Reservation *reservation, const char *file)
{
    const char *source = reservation->source;
    g_autofree char *now = clock_format(clock_epoch_ns());
    g_autofree char *key = cell_key(reservation);
    g_autofree char *excerpt =
        source
            ? g_utf8_substring(source, 0, MIN(g_utf8_strlen(source, -1), LIMIT_EXCERPT_CHARACTERS))
            : NULL;
    g_autoptr(json_t) previous =
        key != NULL ? catalog_latest(library->config.database, "cell_key", key, NULL) : NULL;
    json_t *fields = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:o}", "tool",
        tool_name(reservation->tool), "created", now, "state", "working", "origin",
        reservation->origin, "owner", library->config.owner, "kernel_id", reservation->kernel_id,
        "notebook", reservation->notebook, "cell_id", reservation->cell_id, "cell_key", key,
        "previous_id", json_get_text(previous, "id"), "source", source, "excerpt", excerpt, "args",
        json_from_strv(reservation->args));
    set_file(fields, file);
    return fields;
}

/* Where a contents manager that is not the local disk gets the report. */
static char *choose_contents_folder(Library *library, const char *configured, const char *folder,
                                    const char *notebook)
{
    const char *path = configured != NULL ? root_path_of(&library->root, folder) : NULL;
    if (path == NULL && notebook != NULL && strchr(notebook, '/') != NULL) {
        return g_path_get_dirname(notebook);
    }
    return g_strdup(path != NULL ? path : "");
}

static void forget_capture(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_hash_table_remove(library->captures, id);
    g_cond_broadcast(&library->changed);
}

json_t *library_reserve(Library *library, const Reservation *reservation, Error **error)
{
    g_autofree char *extension = g_strconcat(".", tool_name(reservation->tool), "-rep", NULL);
    g_autofree char *stem = choose_stem(reservation->name, extension, error);
    g_autoptr(json_t) settings = stem ? settings_get(library->config.settings, error) : NULL;
    const char *configured = settings_text(settings, NULL, "outputDirectory");
    g_autofree char *folder =
        settings ? choose_folder(library, configured, reservation->kernel_folder, error) : NULL;
    if (folder == NULL) {
        return NULL;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->naming);
    g_autofree char *file = choose_file(library, folder, stem, extension, error);
    g_autoptr(json_t) fields = file != NULL ? describe(library, reservation, file) : NULL;
    g_autofree char *id = g_uuid_string_random();
    library_set_collecting(library, id, true);
    if (fields == NULL || !catalog_put(library->config.database, id, fields, error)) {
        forget_capture(library, id);
        return NULL;
    }
    library_announce(library, id);
    g_autofree char *contents_folder =
        choose_contents_folder(library, configured, folder, reservation->notebook);
    return json_pack("{s:s, s:O, s:o}", "id", id, "fields", fields, "contents_folder",
                     json_text(contents_folder));
}

void library_set_collecting(Library *library, const char *id, bool collecting)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_hash_table_insert(library->captures, g_strdup(id), collecting ? library : NULL);
}

void library_withdraw(Library *library, const char *id)
{
    library_remove(library, id, NULL);
    forget_capture(library, id);
}

/* Moves a file into a folder under the first free name. NULL, with `*code` set, if it cannot. */
static char *move_into(const char *file, const char *folder, const char *stem, int *code)
{
    chmod(file, FILE_MODE_PRIVATE);
    for (int number = 1;; number++) {
        g_autofree char *target = numbered_path(folder, stem, number, extension_of(file));
        *code = file_move(file, target);
        if (*code != EEXIST) {
            return *code == 0 ? realpath(target, NULL) : NULL;
        }
    }
}

static char *rescue(Library *library, const char *file, const char *stem)
{
    int code = 0;
    char *placed = move_into(file, library->root.folder, stem, &code);
    if (placed != NULL) {
        return placed;
    }
    g_autofree char *spare = g_build_filename(library->config.data_folder, "rescued", NULL);
    placed = folder_make(spare, NULL) ? move_into(file, spare, stem, &code) : NULL;
    /* The file is in the temporary folder already, so this needs no more room. */
    g_autofree char *temporary = placed ? NULL : g_dir_make_tmp("cellsight.rescued-XXXXXX", NULL);
    return temporary != NULL ? move_into(file, temporary, stem, &code) : placed;
}

static void move_companions(const char *file, const char *placed)
{
    g_autofree char *from = g_path_get_dirname(file);
    g_autofree char *old_stem = stem_of(file);
    g_autofree char *pattern = g_strconcat(old_stem, ".*", NULL);
    g_autofree char *to = g_path_get_dirname(placed);
    g_autofree char *stem = stem_of(placed);
    g_auto(GStrv) companions = folder_list(from, pattern);
    for (char **companion = companions; *companion != NULL; companion++) {
        int code = 0;
        g_free(file_size(*companion) >= 0 ? move_into(*companion, to, stem, &code) : NULL);
    }
}

static void add_note(json_t *fields, const char *note)
{
    g_warning("%s", note);
    const char *output = json_get_text(fields, "tool_output");
    g_autofree char *joined = g_strjoin("\n", output != NULL ? output : "", note, NULL);
    json_object_set_new(fields, "tool_output", json_text(g_strstrip(joined)));
}

static bool place(Library *library, const char *file, json_t *fields, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(json_get_text(fields, "file"));
    g_autofree char *stem = stem_of(json_get_text(fields, "file"));
    g_mkdir_with_parents(folder, FOLDER_MODE_USUAL);
    g_autofree char *resolved = realpath(folder, NULL);
    int code = resolved != NULL ? ELOOP : errno;
    g_autofree char *placed =
        g_strcmp0(resolved, folder) == 0 ? move_into(file, folder, stem, &code) : NULL;
    if (placed == NULL) {
        placed = rescue(library, file, stem);
        if (placed == NULL) {
            return error_set_errno(error, code, "Cannot write the report to %s", folder);
        }
        g_autofree char *note =
            g_strdup_printf("The report could not be written to %s (%s), so it is at %s.", folder,
                            g_strerror(code), placed);
        add_note(fields, note);
    }
    move_companions(file, placed);
    set_file(fields, placed);
    return true;
}

static void upload(Library *library, const json_t *entry, json_t *fields)
{
    const Host *host = &library->config.host;
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) stored =
        host->call(host->data, "upload",
                   json_pack("{s:O, s:O}", "file", json_object_get(fields, "file"), "folder",
                             json_object_get(entry, "contents_folder")),
                   &error);
    if (stored != NULL) {
        json_object_set(fields, "contents_path", json_object_get(stored, "path"));
    } else {
        error_prefix(&error, "The report is only at %s: ", json_get_text(fields, "file"));
        add_note(fields, error->message);
    }
}

/* The row is missing if a spare has taken the database's place since the capture began. */
static bool write_listing(Library *library, json_t *listing)
{
    const char *id = json_get_text(listing, "id");
    json_t *fields = json_object_get(listing, "fields");
    if (!catalog_put(library->config.database, id, fields, NULL)) {
        return false;
    }
    library_announce(library, id);
    if (g_str_equal(json_get_text(fields, "state"), "ready")) {
        library_index_in_turn(library, id);
    }
    forget_capture(library, id);
    return true;
}

/* `failure` is NULL for a report whose file is in place. */
static void list(Library *library, const json_t *entry, json_t *fields, const Error *failure)
{
    if (failure == NULL && !library->config.local_contents) {
        upload(library, entry, fields);
    }
    json_object_update_new(fields,
                           json_pack("{s:s, s:n, s:o}", "state", failure ? "failed" : "ready",
                                     "owner", "error", library_store_error(failure)));
    /* A locked or full database delays the listing, but not the kernel's next capture. */
    const char *id = json_get_text(entry, "id");
    g_autoptr(json_t) listing = json_pack("{s:s, s:O}", "id", id, "fields", fields);
    if (!library_persist(library, write_listing, listing)) {
        g_warning("Report %s will be listed when the database can be written.", id);
    }
}

static json_t *merge_fields(const json_t *entry, json_t *fields)
{
    json_t *all = json_copy(json_object_get(entry, "fields"));
    json_object_update(all, fields);
    return all;
}

void library_deliver(Library *library, const json_t *entry, const char *file, const Error *failure,
                     json_t *fields)
{
    g_autoptr(json_t) all = merge_fields(entry, fields);
    g_autoptr(Error) error = NULL;
    if (file != NULL) {
        place(library, file, all, &error);
    }
    list(library, entry, all, file != NULL ? error : failure);
}

bool library_finish_delivery(Library *library, const json_t *entry, json_t *fields)
{
    const char *id = json_get_text(entry, "id");
    g_autoptr(json_t) row = catalog_get(library->config.database, id, NULL, NULL);
    if (g_strcmp0(json_get_text(row, "state"), "ready") == 0) {
        forget_capture(library, id);
        return true;
    }
    g_autoptr(json_t) all = merge_fields(entry, fields);
    bool placed = file_size(json_get_text(all, "file")) > 0;
    if (placed) {
        list(library, entry, all, NULL);
    }
    return placed;
}

/* In a spare database, they must wait for the report's row. */
static bool write_outputs(Library *library, json_t *outputs)
{
    const char *id = json_get_text(outputs, "id");
    bool is_listed = !library_is_delivering(library, id);
    if (!catalog_update(library->config.database, id, json_object_get(outputs, "fields"), NULL)) {
        return false;
    }
    g_autoptr(json_t) row =
        is_listed ? NULL : catalog_get(library->config.database, id, NULL, NULL);
    return is_listed || row != NULL;
}

void library_keep_outputs(Library *library, const char *id, json_t *result)
{
    g_autoptr(json_t) outputs = json_pack("{s:s, s:O}", "id", id, "fields", result);
    library_persist(library, write_outputs, outputs);
}
