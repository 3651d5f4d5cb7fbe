#include "library/delivery.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "library/baselines.h"
#include "library/library_state.h"
#include "library/output_folder.h"
#include "library/retry.h"
#include "library/story.h"
#include "library/view.h"
#include "report/workload.h"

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

/* Where a new report goes. */
typedef struct {
    char *folder;          /* Canonical. */
    char *link;            /* The name by which Jupyter reaches it through a link, or NULL. */
    char *contents_folder; /* Where a contents manager that is not the local disk gets it. */
} Destination;

static void destination_finish(Destination *destination)
{
    g_free(destination->folder);
    g_free(destination->link);
    g_free(destination->contents_folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_finish)

static bool destination_init(Destination *destination, Library *library,
                             const Reservation *reservation, Error **error)
{
    g_autoptr(json_t) settings = settings_get(library->config.settings, error);
    if (settings == NULL) {
        return false;
    }
    const char *configured = settings_text(settings, NULL, "outputDirectory");
    const char *chosen = reservation->folder != NULL || configured != NULL
                             ? reservation->folder
                             : reservation->kernel_folder;
    g_autofree char *named =
        chosen != NULL ? g_strdup(chosen) : library_output_folder(library, configured, error);
    if (named == NULL) {
        return false;
    }
    destination->folder = path_resolve(named);

    const char *notebook = reservation->notebook != NULL ? reservation->notebook : "";
    g_autofree char *beside = strchr(notebook, '/') ? g_path_get_dirname(notebook) : g_strdup("");
    const char *path =
        configured != NULL ? root_path_of(&library->root, destination->folder) : NULL;
    destination->contents_folder = g_strdup(path != NULL ? path : beside);

    /* A kernel's folder comes resolved, but its notebook's path shows the link that leads there. */
    g_autofree char *guess = root_join(&library->root, beside);
    g_autofree char *reached = path_resolve(guess);
    destination->link =
        root_find_link(&library->root, g_str_equal(reached, destination->folder) ? guess : named);
    return output_folder_prepare(destination->folder, error);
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
        g_autoptr(CatalogRow) row = NULL;
        if (!catalog_latest(library->config.database, "file", file, &row, error)) {
            return NULL;
        }
        if (row == NULL || row->state != REPORT_WORKING) {
            bool available = row == NULL || library_remove(library, row->id, error);
            return available ? g_steal_pointer(&file) : NULL;
        }
    }
}

/* A cell is known by its id in its notebook; without one, by its source. */
static char *cell_key(const Reservation *reservation)
{
    const char *cell = reservation->cell_id ? reservation->cell_id : reservation->source;
    cell = reservation->key != NULL ? reservation->key : cell;
    if (cell == NULL) {
        return NULL;
    }
    g_autofree char *text =
        g_strjoin("\n", tool_name(reservation->tool),
                  reservation->notebook ? reservation->notebook : "", cell, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* `link_folder` may be NULL. */
static void set_file(json_t *fields, const char *file, const char *link_folder)
{
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *link = link_folder != NULL ? g_build_filename(link_folder, name, NULL) : NULL;
    json_object_update_new(fields, catalog_place(&(CatalogPlace){.file = file, .link = link}));
}

static json_t *describe(Library *library, const Reservation *reservation)
{
    g_autofree char *now = clock_format(clock_epoch_ns());
    g_autofree char *key = cell_key(reservation);
    g_autofree char *previous_id = baselines_last(library, key, INT64_MAX);
    json_t *fields = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s?, s:s?, s:s?, s:s?, s:s?, s:o}", "tool",
        tool_name(reservation->tool), "created", now, "state", "working", "origin",
        reservation->origin, "owner", library->config.owner, "kernel_id", reservation->kernel_id,
        "notebook", reservation->notebook, "cell_id", reservation->cell_id, "cell_key", key,
        "previous_id", previous_id, "args", json_from_strv(reservation->args));
    json_object_update_new(fields, catalog_source(reservation->source));
    return fields;
}

json_t *library_reserve(Library *library, const Reservation *reservation, Error **error)
{
    g_autofree char *extension = g_strconcat(".", tool_name(reservation->tool), "-rep", NULL);
    g_autofree char *stem = choose_stem(reservation->name, extension, error);
    g_auto(Destination) destination = {0};
    if (stem == NULL || !destination_init(&destination, library, reservation, error)) {
        return NULL;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->naming);
    g_autofree char *file = choose_file(library, destination.folder, stem, extension, error);
    if (file == NULL) {
        return NULL;
    }
    g_autoptr(json_t) fields = describe(library, reservation);
    set_file(fields, file, destination.link);
    g_autofree char *id = g_uuid_string_random();
    library_set_collecting(library, id, true);
    if (!catalog_put(library->config.database, id, fields, error)) {
        library_forget_capture(library, id);
        return NULL;
    }
    library_announce(library, id);
    return json_pack("{s:s, s:O, s:o}", "id", id, "fields", fields, "contents_folder",
                     json_text(destination.contents_folder));
}

void library_withdraw(Library *library, const char *id)
{
    library_remove(library, id, NULL);
    library_forget_capture(library, id);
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
    const char *link = json_get_text(fields, "link");
    g_autofree char *link_folder = link != NULL ? g_path_get_dirname(link) : NULL;
    set_file(fields, placed, link_folder);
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
    library_forget_capture(library, id);
    return true;
}

static void note_ending(json_t *fields)
{
    g_autoptr(Pool) pool = pool_create();
    Ending ending = workload_read(pool, json_object_get(fields, "cells")).ending;
    json_object_set_new(fields, "unfinished", json_integer(ending != ENDING_WHOLE));
}

static void write_manifest(Library *library, const char *id, json_t *fields)
{
    json_object_set_new(json_object_get(fields, "for_manifest"), "history",
                        baselines_history(library, json_get_text(fields, "cell_key")));
    g_autofree char *fingerprint = manifest_fingerprint(json_get_text(fields, "file"));
    json_object_set_new(fields, "fingerprint", json_text(fingerprint));
    g_autoptr(json_t) columns = json_pack("{s:s}", "id", id);
    json_object_update(columns, fields);
    g_autoptr(CatalogRow) row = catalog_row_create(columns);
    g_autoptr(Error) error = NULL;
    if (row != NULL && !story_begin(row, &error)) {
        error_prefix(&error, "The report has no manifest: ");
        add_note(fields, error->message);
    }
}

/* `failure` is NULL for a report whose file is in place. */
static void list(Library *library, const json_t *entry, json_t *fields, const Error *failure)
{
    const char *id = json_get_text(entry, "id");
    if (failure == NULL) {
        note_ending(fields);
        write_manifest(library, id, fields);
    }
    json_object_del(fields, "for_manifest");
    if (failure == NULL && !library->config.local_contents) {
        upload(library, entry, fields);
    }
    json_object_update_new(fields, catalog_outcome(failure));
    /* A locked or full database delays the listing, but not the kernel's next capture. */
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
    g_autoptr(CatalogRow) row = catalog_get(library->config.database, id, NULL, NULL);
    if (row != NULL && row->state == REPORT_READY) {
        library_forget_capture(library, id);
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
    g_autoptr(CatalogRow) row =
        is_listed ? NULL : catalog_get(library->config.database, id, NULL, NULL);
    return is_listed || row != NULL;
}

void library_keep_outputs(Library *library, const char *id, json_t *result)
{
    g_autoptr(json_t) outputs = json_pack("{s:s, s:O}", "id", id, "fields", result);
    library_persist(library, write_outputs, outputs);
}
