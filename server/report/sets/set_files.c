#include "report/sets/set_files.h"

#include <glob.h>
#include <string.h>

#include "base/files.h"
#include "base/limits.h"

/* Of files that differ only in this, the one that comes first here is the original. */
static const char *const extensions[] = {".nsys-rep", ".qdrep", ".sqlite", ".qdstrm"};

static bool is_pattern(const char *path)
{
    return strpbrk(path, "*?[") != NULL && !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool set_files_are_set(const char *const *paths)
{
    return paths[0] != NULL &&
           (paths[1] != NULL || g_file_test(paths[0], G_FILE_TEST_IS_DIR) || is_pattern(paths[0]));
}

/* The position of a path's extension among those of reports; -1 if it has none of them. */
static int find_extension(const char *path)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(extensions); i++) {
        if (g_str_has_suffix(path, extensions[i])) {
            return i;
        }
    }
    return -1;
}

/* Whether `paths` holds the report that this file was made from, or was made into. */
static bool has_original(GHashTable *paths, const char *path)
{
    int own = find_extension(path);
    for (int i = 0; i < own; i++) {
        int stem = (int)(strlen(path) - strlen(extensions[own]));
        g_autofree char *other = g_strdup_printf("%.*s%s", stem, path, extensions[i]);
        if (g_hash_table_contains(paths, other)) {
            return true;
        }
    }
    return false;
}

int set_files_compare(const char *left, const char *right)
{
    return strverscmp(left, right);
}

static int compare_paths(const void *left, const void *right)
{
    return set_files_compare(*(char *const *)left, *(char *const *)right);
}

/* Each once, in order, without manifests and without the exports of others among them. */
static GStrv tidy(char *const *paths, bool only_reports)
{
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *const *path = paths; *path != NULL; path++) {
        g_hash_table_add(all, *path);
    }
    GPtrArray *kept = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, all);
    for (void *path = NULL; g_hash_table_iter_next(&iterator, &path, NULL);) {
        g_autofree char *name = g_path_get_basename(path);
        bool is_report = find_extension(path) >= 0 && name[0] != '.' && file_size(path) >= 0;
        if ((is_report || !only_reports) && !g_str_has_suffix(path, MANIFEST_SUFFIX) &&
            !has_original(all, path)) {
            g_ptr_array_add(kept, g_strdup(path));
        }
    }
    g_ptr_array_sort(kept, compare_paths);
    g_ptr_array_add(kept, NULL);
    return (GStrv)g_ptr_array_free(kept, false);
}

static GStrv require_reports(char *const *paths, const char *place, Error **error)
{
    g_auto(GStrv) reports = tidy(paths, true);
    if (reports[0] == NULL) {
        error_set(error, ERROR_NOT_FOUND, "no_reports",
                  "Name the files of the ranks, or the folder that they are directly in.",
                  "%s has no .nsys-rep, .qdrep, .qdstrm or .sqlite file.", place);
        return NULL;
    }
    return g_steal_pointer(&reports);
}

GStrv set_files_in_folder(const char *folder, Error **error)
{
    g_auto(GStrv) paths = folder_list(folder, "*");
    return require_reports(paths, folder, error);
}

static GStrv expand(const char *path, Error **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return set_files_in_folder(path, error);
    }
    if (!is_pattern(path)) {
        return g_strdupv((char *[]){(char *)path, NULL});
    }
    glob_t found = {0};
    bool any = glob(path, 0, NULL, &found) == 0; // NOLINT(concurrency-mt-unsafe): no GLOB_TILDE.
    GStrv reports = require_reports(any ? found.gl_pathv : (char *[]){NULL}, path, error);
    globfree(&found);
    return reports;
}

bool set_files_check_count(size_t count, Error **error)
{
    if (count == 0) {
        return error_set(error, ERROR_INVALID, "no_reports", "Name the files of the ranks.",
                         "A set needs at least one report.");
    }
    return count <= LIMIT_SET_FILES ||
           error_set(error, ERROR_TOO_LARGE, "too_many_files", "Open some of the ranks.",
                     "A set can have %d files, and this one has %zu.", LIMIT_SET_FILES, count);
}

static GStrv list_files(const char *const *paths, Error **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *path = paths; *path != NULL; path++) {
        g_auto(GStrv) files = expand(*path, error);
        if (files == NULL) {
            return NULL;
        }
        for (char **file = files; *file != NULL; file++) {
            g_autofree char *absolute = g_canonicalize_filename(*file, NULL);
            g_ptr_array_add(all, path_resolve(absolute));
        }
    }
    g_ptr_array_add(all, NULL);
    return tidy((char *const *)all->pdata, false);
}

typedef struct {
    ReportCache *cache;
    const ReportSource *like;
    GStrv files;
    guint count;
    GMutex reporting;
    guint done;
} Batch;

static Report *open_file(void *data, size_t position, Error **error)
{
    Batch *batch = data;
    ReportSource source = *batch->like;
    source.file = batch->files[position];
    source.on_progress = NULL;
    Report *report = report_open(batch->cache, &source, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->reporting);
    batch->done++;
    if (batch->like->on_progress != NULL) {
        batch->like->on_progress(source.data, "Reading the ranks",
                                 (double)batch->done / batch->count);
    }
    return report;
}

ReportSet *set_files_open(ReportCache *cache, const char *const *paths, const ReportSource *like,
                          Error **error)
{
    g_auto(GStrv) all = list_files(paths, error);
    if (all == NULL || !set_files_check_count(g_strv_length(all), error)) {
        return NULL;
    }
    Batch batch = {.cache = cache, .like = like, .files = all, .count = g_strv_length(all)};
    g_autofree SetFile *files = g_new0(SetFile, batch.count);
    for (guint i = 0; i < batch.count; i++) {
        files[i].file = all[i];
    }
    g_mutex_init(&batch.reporting);
    ReportSet *set = report_set_open(files, batch.count, open_file, &batch, error);
    g_mutex_clear(&batch.reporting);
    return set;
}
