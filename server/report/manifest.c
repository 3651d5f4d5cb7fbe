#include "report/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"
#include "report/cell_status.h"

#define VERSION 1
#define FINGERPRINT_END_BYTES (64 * KIB)
#define LINE_BYTES_MAX 500

static const char *const cell_statuses[] = {CELL_OWN_STATUSES, CELL_STATUS_STOPPED, NULL};

char *manifest_path(const char *report_file)
{
    return g_strconcat(report_file, MANIFEST_SUFFIX, NULL);
}

char *manifest_fingerprint(const char *report_file)
{
    g_auto(Fd) fd = open(report_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return NULL;
    }
    ssize_t size = MIN(status.st_size, FINGERPRINT_END_BYTES);
    g_autofree guchar *ends = g_malloc(2 * (size_t)size + 1);
    if (pread(fd, ends, (size_t)size, 0) != size ||
        pread(fd, ends + size, (size_t)size, status.st_size - size) != size) {
        return NULL;
    }
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, ends, 2 * (size_t)size);
    return g_strdup_printf("%" PRId64 "-%s", (int64_t)status.st_size, hash);
}

static bool refuse(Error **error, const char *trouble)
{
    return error_set(error, ERROR_UNPROCESSABLE, "invalid_manifest",
                     "Copy it again with its report, or delete it.", "%s", trouble);
}

static bool refuse_field(Error **error, const char *field)
{
    g_autofree char *trouble = g_strdup_printf("is damaged: \"%s\" has a wrong value", field);
    return refuse(error, trouble);
}

/* NULL for an absent or null member. */
static json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool is_text(json_t *value)
{
    return json_is_string(value);
}

static bool is_time(json_t *value)
{
    int64_t epoch_ns = 0;
    return clock_parse(json_string_value(value), &epoch_ns);
}

static bool is_boolean(json_t *value)
{
    return json_is_boolean(value);
}

static bool is_count(json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= INT32_MAX;
}

static bool is_tool(json_t *value)
{
    return tool_from_name(json_string_value(value)) != TOOL_NONE;
}

static bool is_list_of(json_t *value, bool (*fits)(json_t *))
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!fits(json_array_get(value, i))) {
            return false;
        }
    }
    return json_is_array(value);
}

static bool is_text_list(json_t *value)
{
    return is_list_of(value, is_text);
}

static bool is_text_by_name(json_t *value)
{
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach (value, name, text) {
        if (!json_is_string(text)) {
            return false;
        }
    }
    return json_is_object(value);
}

static bool is_cell(json_t *cell)
{
    const json_t *count = member(cell, "execution_count");
    const json_t *id = member(cell, "cell_id");
    return is_text(member(cell, "source")) && is_time(member(cell, "started")) &&
           is_time(member(cell, "ended")) && (count == NULL || json_is_integer(count)) &&
           (id == NULL || json_is_string(id));
}

static bool is_cell_list(json_t *value)
{
    return is_list_of(value, is_cell);
}

static bool is_object(json_t *value)
{
    return json_is_object(value);
}

static bool is_earlier_capture(json_t *entry)
{
    return is_text(member(entry, "code")) && json_get_int(entry, "time_ns") > 0;
}

static bool is_history(json_t *value)
{
    return is_list_of(value, is_earlier_capture);
}

/* Every field but `version` and `cells` is optional, and unknown ones are kept but not read. So a
 * new field needs no new version. */
static bool check_document(const json_t *document, Error **error)
{
    static const struct {
        const char *name;
        bool (*fits)(json_t *value);
    } fields[] = {
        {"tool", is_tool},       {"fingerprint", is_text},  {"created", is_time},
        {"host", is_text},       {"synced", is_boolean},    {"args", is_text_list},
        {"cells", is_cell_list}, {"sources", is_text_list}, {"files", is_text_by_name},
        {"history", is_history}, {"scheduling", is_object}, {"world_size", is_count},
        {"job", is_text},        {"launcher", is_text},
    };
    int64_t version = json_get_int(document, "version");
    if (version > VERSION) {
        return refuse(error, "was written by a newer Cellsight; upgrade to use it");
    }
    if (version != VERSION || member(document, "cells") == NULL) {
        return refuse(error, "is not a Cellsight manifest");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        json_t *value = member(document, fields[i].name);
        if (value != NULL && !fields[i].fits(value)) {
            return refuse_field(error, fields[i].name);
        }
    }
    int64_t world_size = json_get_int(document, "world_size");
    json_t *rank = member(document, "rank");
    return world_size == 0 || (is_count(rank) && json_integer_value(rank) < world_size) ||
           refuse_field(error, "rank");
}

static void fill_in_cell(json_t *cell)
{
    json_object_update_missing_new(cell, json_pack("{s:n, s:n}", "execution_count", "cell_id"));
    const char *status = json_get_text(cell, "status");
    if (status == NULL || !g_strv_contains(cell_statuses, status)) {
        json_object_set_new(cell, "status", json_null());
    }
}

static Manifest *adopt(json_t *document, Error **error)
{
    if (!check_document(document, error)) {
        return NULL;
    }
    json_t *cells = member(document, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        fill_in_cell(json_array_get(cells, i));
    }
    Manifest *manifest = g_atomic_rc_box_new0(Manifest);
    *manifest = (Manifest){
        .tool = tool_from_name(json_get_text(document, "tool")),
        .fingerprint = json_get_text(document, "fingerprint"),
        .created = json_get_text(document, "created"),
        .host = json_get_text(document, "host"),
        .args = member(document, "args"),
        .cells = cells,
        .sources = member(document, "sources"),
        .files = member(document, "files"),
        .history = member(document, "history"),
        .scheduling = member(document, "scheduling"),
        .world_size = json_get_int(document, "world_size"),
        .job = json_get_text(document, "job"),
        .launcher = json_get_text(document, "launcher"),
        .document = json_incref(document),
    };
    manifest->rank = manifest->world_size > 0 ? json_get_int(document, "rank") : -1;
    if (member(document, "synced") != NULL) {
        manifest->synced = json_get_bool(document, "synced") ? SYNCED_YES : SYNCED_NO;
    }
    return manifest;
}

static json_t *copy_list(const json_t *list)
{
    return json_is_array(list) ? json_deep_copy(list) : json_array();
}

/* A manifest holds no environment variable, not even one that a flag sets. */
static json_t *copy_flags(const json_t *flags)
{
    json_t *copy = copy_list(flags);
    for (size_t i = 0; i < json_array_size(copy); i++) {
        const char *flag = json_string_value(json_array_get(copy, i));
        if (flag != NULL && g_str_has_prefix(flag, "--env-var=")) {
            json_array_set_new(copy, i, json_string("--env-var=(left out)"));
        }
    }
    return copy;
}

Manifest *manifest_create(const Manifest *facts, Error **error)
{
    g_autoptr(json_t) document = json_pack(
        "{s:i, s:s?, s:o, s:o, s:o, s:o, s:o?, s:o, s:o, s:o?}", "version", VERSION, "tool",
        tool_name(facts->tool), "fingerprint", json_text(facts->fingerprint), "created",
        json_text(facts->created), "host", json_text(facts->host), "args", copy_flags(facts->args),
        "synced",
        facts->synced != SYNCED_UNKNOWN ? json_boolean(facts->synced == SYNCED_YES) : NULL, "cells",
        copy_list(facts->cells), "sources", copy_list(facts->sources), "files",
        json_deep_copy(facts->files));
    json_object_update_missing(document, facts->document);
    json_object_update_missing_new(document, json_pack("{s:n}", "rank"));
    return adopt(document, error);
}

Manifest *manifest_parse(const char *bytes, size_t size, Error **error)
{
    JsonShape shape = json_measure(bytes, size);
    if (shape.depth > LIMIT_JSON_DEPTH || shape.values > LIMIT_MANIFEST_VALUES) {
        refuse(error, "holds more values, or nests deeper, than a manifest may");
        return NULL;
    }
    json_error_t failure;
    g_autoptr(json_t) document = json_load_saved(bytes, size, JSON_DECODE_ANY, &failure);
    if (document == NULL) {
        g_autofree char *trouble =
            g_strdup_printf("is damaged: line %d is not JSON in UTF-8", MAX(failure.line, 1));
        refuse(error, trouble);
        return NULL;
    }
    return adopt(document, error);
}

Manifest *manifest_with_warning(const Manifest *manifest, const char *warning)
{
    Manifest *copy = g_atomic_rc_box_new0(Manifest);
    if (manifest != NULL) {
        *copy = *manifest;
        json_incref(copy->document);
    }
    copy->warning = warning != NULL ? g_utf8_make_valid(warning, -1) : NULL;
    return copy;
}

static Manifest *set_aside(const char *path, const char *trouble)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *warning = g_strdup_printf(
        "The manifest %s was not used, so cells and sources may be missing. It %s.", name, trouble);
    return manifest_with_warning(NULL, warning);
}

static char *explain_unreadable(int code)
{
    if (code == EFBIG) {
        return g_strdup_printf("is larger than %d MiB", (int)(LIMIT_MANIFEST_BYTES / MIB));
    }
    return code == EINVAL ? g_strdup("is not a regular file")
                          : g_strconcat("cannot be read: ", g_strerror(code), NULL);
}

static bool belongs_to(const Manifest *manifest, const char *report_file, ToolKind tool)
{
    g_autofree char *fingerprint = manifest_fingerprint(report_file);
    return (manifest->tool == TOOL_NONE || manifest->tool == tool) &&
           (manifest->fingerprint == NULL || g_strcmp0(manifest->fingerprint, fingerprint) == 0);
}

Manifest *manifest_read(const char *report_file, ToolKind tool)
{
    g_autofree char *path = manifest_path(report_file);
    g_autoptr(GBytes) bytes = file_read(path, LIMIT_MANIFEST_BYTES);
    if (bytes == NULL) {
        bool is_absent = errno == ENOENT || errno == ENAMETOOLONG;
        g_autofree char *trouble = explain_unreadable(errno);
        return is_absent ? NULL : set_aside(path, trouble);
    }
    g_autoptr(Error) error = NULL;
    g_autoptr(Manifest) manifest =
        manifest_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error);
    if (manifest == NULL) {
        return set_aside(path, error->message);
    }
    if (!belongs_to(manifest, report_file, tool)) {
        Manifest *stale = set_aside(path, "was written for another report");
        stale->is_of_another = true;
        return stale;
    }
    return g_steal_pointer(&manifest);
}

char *manifest_to_text(const Manifest *manifest)
{
    g_autofree char *json = json_dumps(manifest->document, JSON_INDENT(1));
    return g_strconcat(json, "\n", NULL);
}

bool manifest_write(const Manifest *manifest, const char *report_file, Error **error)
{
    g_autofree char *path = manifest_path(report_file);
    g_autofree char *text = manifest_to_text(manifest);
    return file_replace(path, text, error);
}

char *manifest_source_line(const Manifest *manifest, const char *path, int64_t line)
{
    const char *text = path != NULL && line > 0 ? json_get_text(manifest->files, path) : NULL;
    for (int64_t number = 1; text != NULL && number < line; number++) {
        const char *end = strchr(text, '\n');
        text = end != NULL ? end + 1 : NULL;
    }
    if (text == NULL || *text == '\0') {
        return NULL;
    }
    text += strspn(text, " \t");
    return g_strchomp(g_utf8_make_valid(text, (gssize)MIN(strcspn(text, "\n"), LINE_BYTES_MAX)));
}

Manifest *manifest_share(const Manifest *manifest)
{
    return manifest != NULL ? (Manifest *)g_atomic_rc_box_acquire((void *)manifest) : NULL;
}

static void manifest_clear(void *data)
{
    Manifest *manifest = data;
    json_decref(manifest->document);
    g_free((char *)manifest->warning);
}

void manifest_release(Manifest *manifest)
{
    if (manifest != NULL) {
        g_atomic_rc_box_release_full(manifest, manifest_clear);
    }
}
