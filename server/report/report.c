#include "report/report.h"

#include <inttypes.h>

#include "base/json.h"
#include "report/cache.h"
#include "report/import/child.h"
#include "report/ncu/ncu.h"
#include "report/nsys.h"

/* A file that keeps changing under its import is still being written. */
#define IMPORT_ATTEMPTS 3

struct Report {
    ReportCache *cache;
    char *file;
    char *ncu_path;
    /* One of the two is set. */
    NsysIndex *nsys;
    NcuIndex *ncu;
};

/* Loads a cache entry into `target`. False if it is damaged or of another version. */
typedef bool Loader(void *target, FileFormat format, const CacheEntry *entry);

static char *describe_variant(const Import *import)
{
    /* `sources` is left out: callers later pass only those that the import used. */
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

static Fetch make_entry(CacheEntry *entry, const Import *import, Error **error)
{
    if (!cache_entry_begin(entry, import->source->cancel, error)) {
        return FETCH_FAILED;
    }
    g_autoptr(Error) failure = NULL;
    bool imported = import_run(import, entry->scratch, &failure);
    if (file_has_changed(entry, *import)) {
        return FETCH_AGAIN;
    }
    if (!imported) {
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
    report->ncu = g_steal_pointer(&ncu);
    report->nsys = g_steal_pointer(&nsys);
    return true;
}

static bool load_source(void *target, FileFormat format G_GNUC_UNUSED, const CacheEntry *entry)
{
    json_t **value = (json_t **)target;
    *value = ncu_read_source(entry->path);
    return *value != NULL;
}

ToolKind report_identify(const char *file, Error **error)
{
    struct stat status;
    return identify_tool(identify_file(file, &status, error));
}

Report *report_open(ReportCache *cache, const ReportSource *source, Error **error)
{
    g_autoptr(Report) report = g_new(Report, 1);
    *report = (Report){
        .cache = cache,
        .file = g_strdup(source->file),
        .ncu_path = g_strdup(source->tools.ncu),
    };
    const Import import = {.source = source, .launch = IMPORT_WHOLE_REPORT};
    return fetch(cache, import, load_index, report, error) ? g_steal_pointer(&report) : NULL;
}

void report_close(Report *report)
{
    if (report != NULL) {
        g_clear_pointer(&report->nsys, nsys_close);
        g_clear_pointer(&report->ncu, ncu_close);
        g_free(report->file);
        g_free(report->ncu_path);
        g_free(report);
    }
}

json_t *report_used_sources(const Report *report)
{
    return report->nsys ? nsys_used_sources(report->nsys) : json_array();
}

ToolKind report_tool(const Report *report)
{
    return report->nsys ? TOOL_NSYS : TOOL_NCU;
}

json_t *report_summary(const Report *report)
{
    g_autoptr(json_t) fields = report->nsys ? nsys_summary(report->nsys) : ncu_summary(report->ncu);
    json_t *summary = json_pack("{s:s}", "tool", tool_name(report_tool(report)));
    json_object_update(summary, fields);
    return summary;
}

const char *const *report_table_names(const Report *report)
{
    static const char *const ncu_names[] = {NCU_TABLE, NULL};
    return report->nsys ? nsys_table_names() : ncu_names;
}

json_t *report_table(const Report *report, const char *name, ReportWindow window, int64_t limit,
                     Error **error)
{
    if (!g_strv_contains(report_table_names(report), name)) {
        g_autofree char *names = g_strjoinv(", ", (char **)report_table_names(report));
        g_autofree char *hint = g_strdup_printf("Its tables are: %s.", names);
        error_set(error, ERROR_NOT_FOUND, "unknown_table", hint,
                  "A %s report has no table named \"%s\".", tool_title(report_tool(report)), name);
        return NULL;
    }
    if (window.start_ns > window.end_ns) {
        error_set(error, ERROR_INVALID, "invalid_window", "Swap start_ns and end_ns.",
                  "The window ends before it starts.");
        return NULL;
    }
    if (report->nsys != NULL) {
        return nsys_table(report->nsys, name, window, limit);
    }
    if (window.start_ns != REPORT_WHOLE.start_ns || window.end_ns != REPORT_WHOLE.end_ns) {
        error_set(error, ERROR_INVALID, "invalid_window", "Leave out start_ns and end_ns.",
                  "Nsight Compute replays launches one by one, so its reports have no windows.");
        return NULL;
    }
    return ncu_launches(report->ncu, limit);
}

static bool require_tool(const Report *report, ToolKind tool, const char *what, Error **error)
{
    if (report_tool(report) == tool) {
        return true;
    }
    g_autofree char *hint = g_strdup_printf("Profile the code with %s.", tool_title(tool));
    return error_set(error, ERROR_UNPROCESSABLE, "wrong_tool", hint, "A %s report has no %s.",
                     tool_title(report_tool(report)), what);
}

const NsysIndex *report_timeline(const Report *report, Error **error)
{
    return require_tool(report, TOOL_NSYS, "timeline", error) ? report->nsys : NULL;
}

json_t *report_launch(const Report *report, int64_t id, Error **error)
{
    bool is_ncu = require_tool(report, TOOL_NCU, "metrics of launches", error);
    return is_ncu ? ncu_launch(report->ncu, id, error) : NULL;
}

json_t *report_launch_source(const Report *report, int64_t id, Error **error)
{
    if (!require_tool(report, TOOL_NCU, "source of launches", error)) {
        return NULL;
    }
    const ReportSource source = {.file = report->file, .tools.ncu = report->ncu_path};
    const Import import = {.source = &source, .launch = ncu_position(report->ncu, id, error)};
    json_t *lines = NULL;
    if (import.launch >= 0) {
        fetch(report->cache, import, load_source, (void *)&lines, error);
    }
    return lines;
}
