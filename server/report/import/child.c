#include "report/import/child.h"

#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/process.h"

/* Some thirty times what a slow machine needs. */
#define TIMEOUT_BASE_MS 300000
#define TIMEOUT_MS_PER_MIB 10000

typedef struct {
    const ReportSource *source;
    GString *pending;
    Error *error;
} Listener;

int64_t import_timeout_ms(const char *file)
{
    int64_t mebibytes = MAX(file_size(file), 0) / MIB;
    return MIN(TIMEOUT_BASE_MS + mebibytes * TIMEOUT_MS_PER_MIB, INT32_MAX);
}

static void listener_take_line(Listener *listener, const char *line, size_t size)
{
    g_autoptr(json_t) message = json_loadb(line, size, 0, NULL);
    const json_t *error = json_object_get(message, "error");
    const char *stage = json_get_text(message, "stage");
    if (error != NULL) {
        error_set_from_json(&listener->error, (ErrorKind)json_get_int(message, "kind"), error);
    } else if (stage != NULL && listener->source->on_progress != NULL) {
        listener->source->on_progress(listener->source->data, stage,
                                      json_number_value(json_object_get(message, "fraction")));
    }
}

static void listener_take(void *data, const char *bytes, size_t size)
{
    Listener *listener = data;
    GString *pending = g_string_append_len(listener->pending, bytes, (gssize)size);
    for (const char *end = NULL; (end = memchr(pending->str, '\n', pending->len)) != NULL;) {
        listener_take_line(listener, pending->str, (size_t)(end - pending->str));
        g_string_erase(pending, 0, end - pending->str + 1);
    }
}

/* A path is bytes, which a JSON string could not always hold. */
static json_t *path_to_json(const char *path)
{
    g_autofree char *escaped = path ? g_uri_escape_string(path, "/", false) : NULL;
    return json_text(escaped);
}

/* Tools are found here, where the answer is remembered from one import to the next. */
static bool write_job(const Import *import, const char *scratch, Error **error)
{
    const ReportSource *source = import->source;
    bool needs_tool = import->format != FORMAT_NSYS_EXPORT;
    bool needs_importer = import->format == FORMAT_NSYS_STREAM;
    g_autoptr(Tool) tool =
        needs_tool ? tool_find(identify_tool(import->format), &source->tools, error) : NULL;
    g_autofree char *importer = needs_importer && tool ? tool_find_importer(tool, error) : NULL;
    if ((needs_tool && tool == NULL) || (needs_importer && importer == NULL)) {
        g_autofree char *name = g_path_get_basename(source->file);
        return error_prefix(error, "Cannot read %s. ", name);
    }
    g_autoptr(json_t) job = json_pack(
        "{s:i, s:i, s:I, s:o, s:o, s:o, s:o, s:o?, s:o?}", "parent", getpid(), "format",
        import->format, "launch", (json_int_t)import->launch, "file", path_to_json(source->file),
        "tool", path_to_json(tool ? tool->path : NULL), "version",
        json_text(tool ? tool->version : NULL), "importer", path_to_json(importer), "cells",
        json_deep_copy(source->cells), "sources", json_deep_copy(source->sources));
    g_autofree char *text = json_to_text(job);
    g_autofree char *path = g_build_filename(scratch, IMPORT_JOB_FILE, NULL);
    return file_replace(path, text, error);
}

static bool fail_crashed(const char *file, const ProcessResult *result, Error **error)
{
    g_autofree char *name = g_path_get_basename(file);
    g_warning("The import of %s ended with status %d. %s", name, result->status, result->err);
    return error_set(error, ERROR_UNPROCESSABLE, "import_failed",
                     "The file may be damaged, or the machine short of memory. Try again, or "
                     "record a shorter capture.",
                     "Reading %s ended abruptly, with status %d.", name, result->status);
}

bool import_run(const Import *import, const char *scratch, Error **error)
{
    if (!write_job(import, scratch, error)) {
        return false;
    }
    /* An upgrade removes the file of a running daemon, but this link still leads to it. */
    g_autofree char *own = process_own_executable();
    const char *executable = own != NULL && file_size(own) > 0 ? own : "/proc/self/exe";

    g_autoptr(GString) pending = g_string_new(NULL);
    Listener listener = {.source = import->source, .pending = pending};
    const ProcessSpec spec = {
        .argv = (const char *[]){executable, IMPORT_COMMAND, scratch, NULL},
        .timeout_ms = import_timeout_ms(import->source->file),
        .cancel = import->source->cancel,
        .on_output = listener_take,
        .data = &listener,
    };
    g_auto(ProcessResult) result = {0};
    bool ended = process_run(&spec, &result, error);
    g_autoptr(Error) reported = listener.error;
    if (!ended) {
        return false;
    }
    if (reported != NULL) {
        return error_propagate(error, reported);
    }
    return result.status == 0 || fail_crashed(import->source->file, &result, error);
}
