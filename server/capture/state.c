#include "capture/state.h"

#include "base/files.h"
#include "base/json.h"
#include "tools/failure.h"

void capture_destroy(Capture *capture)
{
    if (capture->folder != NULL) {
        folder_remove(capture->folder);
    }
    g_free(capture->id);
    g_free(capture->folder);
    g_free(capture->shell);
    g_free(capture->magic_flags);
    g_free(capture->last_status);
    g_strfreev(capture->flags);
    g_string_free(capture->tool_output, true);
    json_decref(capture->entry);
    json_decref(capture->run_bounds);
    g_free(capture);
}

Capture *capture_create(GStrv flags)
{
    Capture *capture = g_new0(Capture, 1);
    capture->flags = flags;
    capture->tool_output = g_string_new(NULL);
    return capture;
}

void capture_set_entry(Capture *capture, const char *session_folder, json_t *entry)
{
    capture->entry = entry;
    capture->id = g_strdup(json_get_text(entry, "id"));
    capture->folder = g_build_filename(session_folder, capture->id, NULL);
}

void capture_tell(Capture *capture, const char *text)
{
    if (*text != '\0' && strstr(capture->tool_output->str, text) == NULL) {
        g_string_append(capture->tool_output, capture->tool_output->len > 0 ? "\n\n" : "");
        g_string_append(capture->tool_output, text);
    }
}

void capture_tell_error(Capture *capture, const Error *error)
{
    g_autofree char *text = g_strjoin("\n", error->message, error->hint, NULL);
    capture_tell(capture, text);
}

void capture_tell_warning(Capture *capture, const char *output)
{
    g_autoptr(Error) warning = NULL;
    if (failure_recognise(output, &warning)) {
        capture_tell_error(capture, warning);
    }
}

json_t *capture_to_json(const Capture *capture)
{
    if (capture->entry == NULL) {
        return NULL;
    }
    return json_pack("{s:O, s:o, s:i, s:I, s:I, s:b, s:s?, s:b, s:s?, s:i, s:O?}", "entry",
                     capture->entry, "flags", json_from_strv(capture->flags), "phase",
                     (int)capture->phase, "started", (json_int_t)capture->started_ns, "ended",
                     (json_int_t)capture->ended_ns, "synced", capture->synced, "shell",
                     capture->shell, "opened_by_cell", capture->opened_by_cell, "last_status",
                     capture->last_status, "repeat", capture->repeat, "run_bounds",
                     capture->run_bounds);
}

Capture *capture_from_json(const char *session_folder, const json_t *saved)
{
    Capture *capture = capture_create(json_to_strv(json_object_get(saved, "flags")));
    capture_set_entry(capture, session_folder, json_incref(json_object_get(saved, "entry")));
    capture->resumed = true;
    capture->started_ns = json_get_int(saved, "started");
    capture->ended_ns = json_get_int(saved, "ended");
    capture->synced = json_get_bool(saved, "synced");
    capture->shell = g_strdup(json_get_text(saved, "shell"));
    capture->opened_by_cell = json_get_bool(saved, "opened_by_cell");
    capture->last_status = g_strdup(json_get_text(saved, "last_status"));
    capture->repeat = (int)json_get_int(saved, "repeat");
    capture->run_bounds = json_incref(json_object_get(saved, "run_bounds"));
    return capture;
}
