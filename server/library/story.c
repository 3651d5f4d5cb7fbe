#include "library/story.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"
#include "library/library_state.h"
#include "library/retry.h"
#include "report/index/index.h"
#include "tools/flags.h"

static Manifest *manifest_of_row(const CatalogRow *row, const char *fingerprint, const char *host,
                                 Error **error)
{
    Manifest facts = {
        .tool = tool_from_name(row->tool),
        .fingerprint = fingerprint,
        .created = row->created,
        .host = host,
        .args = row->args,
        .cells = row->cells,
        .sources = row->sources,
        .document = json_object_get(row->columns, "for_manifest"),
    };
    if (json_is_boolean(row->synced)) {
        facts.synced = json_is_true(row->synced) ? SYNCED_YES : SYNCED_NO;
    }
    return manifest_create(&facts, error);
}

bool story_begin(const CatalogRow *row, Error **error)
{
    g_autoptr(Manifest) manifest = manifest_of_row(row, row->fingerprint, g_get_host_name(), error);
    return manifest != NULL && manifest_write(manifest, row->file, error);
}

static bool save(Library *library, const CatalogRow *row, const Manifest *manifest)
{
    /* The report may have been moved or deleted while it was read. */
    if (file_size(row->file) < 0 || !manifest_write(manifest, row->file, NULL)) {
        return false;
    }
    if (!library->config.local_contents && row->contents_path != NULL) {
        const Host *host = &library->config.host;
        json_decref(host->call(
            host->data, "upload_manifest",
            json_pack("{s:s, s:s}", "file", row->file, "path", row->contents_path), NULL));
    }
    return true;
}

Manifest *story_recall(Library *library, const CatalogRow *row)
{
    g_autofree char *fingerprint = row->is_capture ? manifest_fingerprint(row->file) : NULL;
    if (fingerprint == NULL ||
        (row->fingerprint != NULL && !g_str_equal(row->fingerprint, fingerprint))) {
        return NULL;
    }
    Manifest *manifest = manifest_of_row(row, fingerprint, NULL, NULL);
    g_autofree char *path = manifest_path(row->file);
    struct stat status;
    bool has_file = lstat(path, &status) == 0 || (manifest != NULL && save(library, row, manifest));
    if (has_file && row->fingerprint == NULL) {
        catalog_set_fingerprint(library->config.database, row->id, fingerprint, NULL);
    }
    return manifest;
}

static bool recall_each(Library *library, json_t *subject G_GNUC_UNUSED)
{
    Database *database = library->config.database;
    g_autoptr(GPtrArray) rows = catalog_without_fingerprint(database, NULL);
    for (unsigned i = 0; rows != NULL && i < rows->len && !library_is_stopping(library); i++) {
        const CatalogRow *found = rows->pdata[i];
        g_autofree char *resolved = realpath(found->file, NULL);
        g_autoptr(CatalogRow) row = g_strcmp0(resolved, found->file) == 0
                                        ? catalog_get(database, found->id, STORY_DETAILS, NULL)
                                        : NULL;
        manifest_release(row != NULL ? story_recall(library, row) : NULL);
    }
    return rows != NULL;
}

static void recall_job(void *library)
{
    library_persist(library, recall_each, NULL);
}

void story_recall_all(Library *library)
{
    workers_run(library->workers, recall_job, library);
}

static int64_t find_end_ns(const Manifest *manifest)
{
    int64_t end_ns = 0;
    clock_parse(manifest->created, &end_ns);
    for (size_t i = 0; i < json_array_size(manifest->cells); i++) {
        int64_t ended_ns = 0;
        clock_parse(json_get_text(json_array_get(manifest->cells, i), "ended"), &ended_ns);
        end_ns = MAX(end_ns, ended_ns);
    }
    return end_ns;
}

/* NULL if the file has changed since `end_ns`: its lines would not be the ones that ran. */
static json_t *read_as_it_was(const char *path, int64_t end_ns, int64_t bytes_max)
{
    bool is_python = g_path_is_absolute(path) && g_str_has_suffix(path, ".py");
    g_autoptr(GBytes) bytes = is_python ? file_read(path, bytes_max) : NULL;
    struct stat status;
    if (bytes == NULL || g_bytes_get_size(bytes) == 0 || stat(path, &status) != 0 ||
        status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec > end_ns) {
        return NULL;
    }
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return json_text(text +
                     (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

static json_t *gather_files(const Manifest *manifest, GStrv paths)
{
    json_t *files = json_object();
    int64_t end_ns = find_end_ns(manifest);
    int64_t room = LIMIT_MANIFEST_FILES_BYTES;
    for (char **path = paths; path != NULL && *path != NULL; path++) {
        json_t *text = read_as_it_was(*path, end_ns, room);
        room -= (int64_t)json_string_length(text);
        json_object_set_new(files, *path, text);
    }
    return files;
}

static bool cannot_have_stacks(const Manifest *manifest)
{
    g_auto(GStrv) args = json_to_strv(manifest->args);
    return manifest->tool == TOOL_NCU ||
           (g_strcmp0(flags_value(args, "--python-sampling"), "false") == 0 &&
            flags_value(args, "--python-backtrace") == NULL);
}

bool story_complete(Library *library, const CatalogRow *row, const Report *report)
{
    const Manifest *manifest = report_manifest(report);
    if (manifest->files != NULL || manifest->warning != NULL) {
        return false;
    }
    /* An import that saw no stacks proves nothing: another nsys may export them. */
    g_auto(GStrv) paths = report_sampled_files(report);
    if (paths == NULL && !cannot_have_stacks(manifest)) {
        return false;
    }
    g_autoptr(json_t) sources = report_used_sources(report);
    g_autoptr(json_t) files = gather_files(manifest, paths);
    Manifest facts = *manifest;
    facts.sources = sources;
    facts.files = files;
    g_autoptr(Manifest) complete = manifest_create(&facts, NULL);
    if (complete == NULL || !save(library, row, complete)) {
        return false;
    }
    if (json_array_size(sources) < json_array_size(row->sources)) {
        catalog_set_sources(library->config.database, row->id, sources, NULL);
    }
    return true;
}

static bool is_same(const json_t *one, const json_t *other)
{
    return one == other || json_equal(one, other);
}

/* An ncu report does not say, so without a manifest its file's own time must do. */
static int64_t find_recorded_ns(const CatalogRow *row, const Report *report)
{
    const NsysIndex *index = report_nsys(report);
    int64_t epoch_ns = index != NULL ? index->overview.recording.epoch_ns : 0;
    struct stat status;
    if (epoch_ns <= 0 && !clock_parse(report_manifest(report)->created, &epoch_ns) &&
        stat(row->file, &status) == 0) {
        epoch_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
    }
    return MAX(epoch_ns, 0);
}

static bool adopt_time(Library *library, const CatalogRow *row, const Report *report)
{
    g_autofree char *recorded = clock_format(find_recorded_ns(row, report));
    return g_strcmp0(recorded, row->recorded) != 0 &&
           catalog_set_recorded(library->config.database, row->id, recorded, NULL);
}

bool story_adopt(Library *library, const CatalogRow *row, const Report *report)
{
    const Manifest *manifest = report_manifest(report);
    CatalogStory story = {.args = manifest->args, .cells = manifest->cells};
    if (manifest->synced != SYNCED_UNKNOWN) {
        story.synced = json_boolean(manifest->synced == SYNCED_YES);
    }
    if (json_array_size(manifest->cells) == 1) {
        story.source = json_get_text(json_array_get(manifest->cells, 0), "source");
    }
    bool is_news = !is_same(story.cells, row->cells) || !is_same(story.args, row->args) ||
                   !is_same(story.synced, row->synced);
    bool is_timed = adopt_time(library, row, report);
    return (is_news && catalog_set_story(library->config.database, row->id, &story, NULL)) ||
           is_timed;
}
