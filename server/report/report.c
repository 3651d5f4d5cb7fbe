#include "report/report.h"

#include <inttypes.h>

#include "base/json.h"
#include "report/import/child.h"
#include "report/index/index_file.h"
#include "report/index/ncu/ncu_index.h"
#include "report/index/stacks.h"

/* A file that keeps changing under its import is still being written. */
#define IMPORT_ATTEMPTS 3

typedef struct {
    GMutex computing;
    bool is_computed;
    void *result;
    GDestroyNotify destroy;
} Memo;

typedef struct {
    GMutex lock;
    GHashTable *by_function;
} Memos;

struct Report {
    gatomicrefcount references;
    Memos *memos;
    ReportCache *cache;
    char *file;
    char *ncu_path;
    Manifest *manifest;
    char *index_file;
    struct stat index_status;
    /* One of the two is set. */
    NsysIndex *nsys;
    NcuIndex *ncu;
};

/* Loads a cache entry into `target`. False if it is damaged or of another version. */
typedef bool Loader(void *target, FileFormat format, const CacheEntry *entry);

static char *describe_variant(const Import *import)
{
    /* `sources` is left out: a manifest is narrowed to the sampled ones after its first import. */
    const json_t *cells = import->source->cells;
    g_autofree char *text =
        json_array_size(cells) > 0 ? json_dumps(cells, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    bool uses_cells = text != NULL && import->format != FORMAT_NCU_REPORT;
    return g_strdup_printf("%" PRId64 " %s", import->launch, uses_cells ? text : "");
}

/* Finds the entry for the file as it is now. */
static bool find_entry(CacheEntry *entry, ReportCache *cache, Import *import, Error **error)
{
    struct stat status;
    import->format = identify_file(import->source->file, &status, error);
    if (import->format == FORMAT_NONE) {
        return false;
    }
    g_autofree char *variant = describe_variant(import);
    cache_entry_init(entry, cache, import->source->file, &status, variant);
    static const int always = true;
    entry->awaited = import->source->awaited != NULL ? import->source->awaited : &always;
    return true;
}

static bool file_has_changed(const CacheEntry *entry, Import import)
{
    g_auto(CacheEntry) now = CACHE_ENTRY_NONE;
    return !find_entry(&now, entry->cache, &import, NULL) || !g_str_equal(now.name, entry->name);
}

typedef enum {
    FETCH_DONE,
    FETCH_FAILED,
    FETCH_AGAIN,
} Fetch;

static char *describe_file(const char *file)
{
    struct stat status;
    return stat(file, &status) == 0 ? cache_describe_state(&status) : g_strdup("none");
}

static char *describe_tool(const Import *import)
{
    g_autoptr(Tool) tool =
        import->format != FORMAT_NSYS_EXPORT
            ? tool_find(identify_tool(import->format), &import->source->tools, NULL)
            : NULL;
    return tool != NULL ? describe_file(tool->path) : g_strdup("none");
}

static Fetch make_entry(CacheEntry *entry, const Import *import, Error **error)
{
    FailedImports *failures = report_cache_failures(entry->cache);
    g_autofree char *tool = describe_tool(import);
    if (!failed_imports_check(failures, entry->name, tool, error) ||
        !cache_entry_begin(entry, import->source->cancel, error)) {
        return FETCH_FAILED;
    }
    g_autoptr(Error) failure = NULL;
    bool imported = import_run(import, entry->scratch, &failure);
    if (file_has_changed(entry, *import)) {
        return FETCH_AGAIN;
    }
    if (!imported) {
        failed_imports_note(failures, entry->name, tool, failure);
        error_propagate(error, failure);
        return FETCH_FAILED;
    }
    g_autofree char *draft = g_build_filename(entry->scratch, IMPORT_INDEX_FILE, NULL);
    return cache_entry_publish(entry, draft, error) ? FETCH_DONE : FETCH_FAILED;
}

static Fetch fetch_once(ReportCache *cache, Import import, Loader *load, void *target,
                        Error **error)
{
    g_auto(CacheEntry) entry = CACHE_ENTRY_NONE;
    if (!find_entry(&entry, cache, &import, error)) {
        return FETCH_FAILED;
    }
    if (cache_entry_use(&entry) && load(target, import.format, &entry)) {
        return FETCH_DONE;
    }
    if (import.source->indexed_only) {
        error_set(error, ERROR_CONFLICT, "not_indexed", "Open the report first.",
                  "%s has not been imported yet.", import.source->file);
        return FETCH_FAILED;
    }
    if (!cache_entry_lock(&entry, import.source->cancel, error)) {
        return FETCH_FAILED;
    }
    /* Whoever held the lock has probably made it. */
    if (cache_entry_use(&entry) && load(target, import.format, &entry)) {
        return FETCH_DONE;
    }
    Fetch made = make_entry(&entry, &import, error);
    return made == FETCH_DONE && !load(target, import.format, &entry) ? FETCH_AGAIN : made;
}

/* Loads the result of an import, running it first unless the cache has it. */
static bool fetch(ReportCache *cache, Import import, Loader *load, void *target, Error **error)
{
    for (int attempt = 0; attempt < IMPORT_ATTEMPTS; attempt++) {
        Fetch outcome = fetch_once(cache, import, load, target, error);
        if (outcome != FETCH_AGAIN) {
            return outcome == FETCH_DONE;
        }
    }
    g_autofree char *name = g_path_get_basename(import.source->file);
    return error_set(error, ERROR_CONFLICT, "report_changing",
                     "Wait until it has been written or copied, and open it again.",
                     "%s or its index keeps changing while it is read.", name);
}

static bool load_index(void *target, FileFormat format, const CacheEntry *entry)
{
    Report *report = target;
    if (stat(entry->path, &report->index_status) != 0) {
        return false;
    }
    bool is_ncu = format == FORMAT_NCU_REPORT;
    g_autoptr(NcuIndex) ncu = is_ncu ? ncu_open(entry->path) : NULL;
    g_autoptr(NsysIndex) nsys = is_ncu ? NULL : nsys_open(entry->path, NULL);
    if (ncu == NULL && nsys == NULL) {
        return false;
    }
    if (!cache_entry_is_trusted(entry)) {
        if (is_ncu ? !ncu_verify(ncu) : !nsys_verify(nsys, NULL)) {
            return false;
        }
        cache_entry_trust(entry);
    }
    report->index_file = g_strdup(entry->path);
    report->ncu = g_steal_pointer(&ncu);
    report->nsys = g_steal_pointer(&nsys);
    return true;
}

static bool load_source(void *target, FileFormat format G_GNUC_UNUSED, const CacheEntry *entry)
{
    GBytes **value = (GBytes **)target;
    *value = ncu_read_source(entry->path);
    return *value != NULL;
}

ToolKind report_identify(const char *file, Error **error)
{
    struct stat status;
    return identify_tool(identify_file(file, &status, error));
}

static void memo_destroy(void *data)
{
    Memo *memo = data;
    if (memo->result != NULL) {
        memo->destroy(memo->result);
    }
    g_mutex_clear(&memo->computing);
    g_free(memo);
}

static Manifest *find_manifest(const ReportSource *source, ToolKind tool)
{
    g_autoptr(Manifest) found = manifest_read(source->file, tool);
    if (found != NULL && (found->warning == NULL || found->is_of_another)) {
        return g_steal_pointer(&found);
    }
    return manifest_with_warning(source->fallback, found != NULL ? found->warning : NULL);
}

Report *report_open(ReportCache *cache, const ReportSource *source, Error **error)
{
    ToolKind tool = report_identify(source->file, error);
    if (tool == TOOL_NONE) {
        return NULL;
    }
    g_autoptr(Report) report = g_new(Report, 1);
    *report = (Report){
        .memos = g_new0(Memos, 1),
        .cache = cache,
        .manifest = find_manifest(source, tool),
        .file = g_strdup(source->file),
        .ncu_path = g_strdup(source->tools.ncu),
    };
    g_atomic_ref_count_init(&report->references);
    g_mutex_init(&report->memos->lock);
    report->memos->by_function = g_hash_table_new_full(NULL, NULL, NULL, memo_destroy);
    ReportSource told = *source;
    told.cells = report->manifest->cells;
    told.sources = report->manifest->sources;
    const Import import = {.source = &told, .launch = IMPORT_WHOLE_REPORT};
    return fetch(cache, import, load_index, report, error) ? g_steal_pointer(&report) : NULL;
}

Report *report_share(Report *report)
{
    g_atomic_ref_count_inc(&report->references);
    return report;
}

void report_close(Report *report)
{
    if (report != NULL && g_atomic_ref_count_dec(&report->references)) {
        g_hash_table_unref(report->memos->by_function);
        g_mutex_clear(&report->memos->lock);
        g_free(report->memos);
        g_clear_pointer(&report->nsys, nsys_close);
        g_clear_pointer(&report->ncu, ncu_close);
        manifest_release(report->manifest);
        g_free(report->index_file);
        g_free(report->file);
        g_free(report->ncu_path);
        g_free(report);
    }
}

const Manifest *report_manifest(const Report *report)
{
    return report->manifest;
}

char *report_describe_files(const char *file)
{
    g_autofree char *path = manifest_path(file);
    g_autofree char *of_report = describe_file(file);
    g_autofree char *of_manifest = describe_file(path);
    return g_strconcat(of_report, " ", of_manifest, NULL);
}

bool report_index_is_intact(const Report *report)
{
    /* Its change time is no sign: each use of an index moves it. */
    const struct stat *was = &report->index_status;
    struct stat now;
    return stat(report->index_file, &now) == 0 && now.st_ino == was->st_ino &&
           now.st_size == was->st_size && now.st_mtim.tv_sec == was->st_mtim.tv_sec;
}

json_t *report_used_sources(const Report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; report->nsys && i < index_count(report->nsys, SECTION_SOURCES); i++) {
        const Source *source = index_source(report->nsys, i);
        if (source->earlier) {
            json_array_append_new(list, json_text(index_text(report->nsys, source->text)));
        }
    }
    return list;
}

GStrv report_sampled_files(const Report *report)
{
    return report->nsys ? nsys_sampled_files(report->nsys) : NULL;
}

ToolKind report_tool(const Report *report)
{
    return report->nsys ? TOOL_NSYS : TOOL_NCU;
}

const NsysIndex *report_nsys(const Report *report)
{
    return report->nsys;
}

const NcuIndex *report_ncu(const Report *report)
{
    return report->ncu;
}

GBytes *report_import_source(const Report *report, int64_t position, Error **error)
{
    const ReportSource source = {.file = report->file, .tools.ncu = report->ncu_path};
    const Import import = {.source = &source, .launch = position};
    GBytes *lines = NULL;
    fetch(report->cache, import, load_source, (void *)&lines, error);
    return lines;
}

static Memo *find_memo(Memos *memos, ReportCompute *compute)
{
    void *key = GSIZE_TO_POINTER(compute);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memos->lock);
    Memo *memo = g_hash_table_lookup(memos->by_function, key);
    if (memo == NULL) {
        memo = g_new0(Memo, 1);
        g_mutex_init(&memo->computing);
        g_hash_table_insert(memos->by_function, key, memo);
    }
    return memo;
}

const void *report_memo(const Report *report, ReportCompute *compute, GDestroyNotify destroy)
{
    Memo *memo = find_memo(report->memos, compute);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memo->computing);
    if (!memo->is_computed) {
        memo->result = compute(report);
        memo->destroy = destroy;
        memo->is_computed = true;
    }
    return memo->result;
}
