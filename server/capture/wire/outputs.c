#include "capture/wire/outputs.h"

#include "base/json.h"
#include "base/limits.h"

/* Counted for each output beside its text, so that a flood of empty ones meets the limit too. */
#define OUTPUT_OVERHEAD_BYTES 512

struct Outputs {
    json_t *list;
    json_t *displays; /* From a display id to {outputs, update_bytes}. */
    GString *text;    /* Of the last output, while it is a stream that may go on. */
    size_t kept_bytes;
    size_t dropped_bytes;
    bool clear_before_next;
};

Outputs *outputs_create(void)
{
    Outputs *outputs = g_new0(Outputs, 1);
    outputs->list = json_array();
    outputs->displays = json_object();
    outputs->text = g_string_new(NULL);
    return outputs;
}

void outputs_destroy(Outputs *outputs)
{
    json_decref(outputs->list);
    json_decref(outputs->displays);
    g_string_free(outputs->text, true);
    g_free(outputs);
}

static json_t *last_output(const Outputs *outputs)
{
    return json_array_get(outputs->list, json_array_size(outputs->list) - 1);
}

static void end_stream(Outputs *outputs)
{
    if (outputs->text->len > 0) {
        json_object_set_new(last_output(outputs), "text",
                            json_stringn(outputs->text->str, outputs->text->len));
        g_string_truncate(outputs->text, 0);
    }
}

static void clear(Outputs *outputs)
{
    g_string_truncate(outputs->text, 0);
    json_array_clear(outputs->list);
    json_object_clear(outputs->displays);
    outputs->kept_bytes = 0;
    outputs->dropped_bytes = 0;
    outputs->clear_before_next = false;
}

static void append(Outputs *outputs, json_t *output)
{
    end_stream(outputs);
    json_array_append_new(outputs->list, output);
    outputs->kept_bytes += OUTPUT_OVERHEAD_BYTES;
}

static void add_stream(Outputs *outputs, const json_t *content)
{
    const char *name = json_get_text(content, "name");
    const json_t *text = json_object_get(content, "text");
    if (name == NULL || json_string_length(text) == 0) {
        return;
    }
    if (outputs->text->len == 0 ||
        g_strcmp0(json_get_text(last_output(outputs), "name"), name) != 0) {
        append(outputs, json_pack("{s:s, s:s}", "output_type", "stream", "name", name));
    }
    g_string_append_len(outputs->text, json_string_value(text), (gssize)json_string_length(text));
}

static void copy_members(json_t *output, const json_t *content, const char *const *names)
{
    for (; *names != NULL; names++) {
        json_t *value = json_object_get(content, *names);
        if (value != NULL) {
            json_object_set(output, *names, value);
        }
    }
}

static const char *display_id(const json_t *content)
{
    return json_get_text(json_object_get(content, "transient"), "display_id");
}

static void add_display(Outputs *outputs, const char *type, const json_t *content)
{
    static const char *const members[] = {"data", "metadata", "execution_count", NULL};
    const char *id = display_id(content);
    json_t *output = json_pack("{s:s, s:{}, s:{}}", "output_type", type, "data", "metadata");
    copy_members(output, content, members);
    append(outputs, output);
    if (id != NULL && json_object_get(outputs->displays, id) == NULL) {
        json_object_set_new(outputs->displays, id, json_pack("{s:[]}", "outputs"));
    }
    json_array_append(json_object_get(json_object_get(outputs->displays, id), "outputs"), output);
}

/* An update costs its size in each place that shows it, in place of the update before. */
static void update_display(Outputs *outputs, const Message *message)
{
    size_t size = g_bytes_get_size(message->content);
    if (size > LIMIT_CELL_OUTPUT_BYTES) {
        outputs->dropped_bytes += size;
        return;
    }
    g_autoptr(json_t) content = message_content(message);
    json_t *display = json_object_get(outputs->displays, display_id(content));
    const json_t *shown = json_object_get(display, "outputs");
    json_t *data = json_object_get(content, "data");
    if (shown == NULL || data == NULL) {
        return;
    }
    size_t cost = size * json_array_size(shown);
    size_t kept_bytes = outputs->kept_bytes - (size_t)json_get_int(display, "update_bytes") + cost;
    if (kept_bytes > LIMIT_CELL_OUTPUT_BYTES) {
        outputs->dropped_bytes += size;
        return;
    }
    outputs->kept_bytes = kept_bytes;
    json_object_set_new(display, "update_bytes", json_integer((json_int_t)cost));
    json_t *metadata = json_object_get(content, "metadata");
    for (size_t i = 0; i < json_array_size(shown); i++) {
        json_object_set(json_array_get(shown, i), "data", data);
        json_object_set_new(json_array_get(shown, i), "metadata",
                            metadata != NULL ? json_incref(metadata) : json_object());
    }
}

static void add_error(Outputs *outputs, const json_t *content)
{
    static const char *const members[] = {"ename", "evalue", "traceback", NULL};
    json_t *output = json_pack("{s:s}", "output_type", "error");
    copy_members(output, content, members);
    append(outputs, output);
}

static bool has_room(Outputs *outputs, const Message *message)
{
    size_t size = g_bytes_get_size(message->content);
    /* An error ends the cell and says why, so it has an allowance of its own. */
    size_t limit = LIMIT_CELL_OUTPUT_BYTES + (g_str_equal(message->type, "error") ? MIB : 0);
    if (outputs->kept_bytes + size > limit) {
        outputs->dropped_bytes += size;
        return false;
    }
    outputs->kept_bytes += size;
    return true;
}

void outputs_add(Outputs *outputs, const Message *message)
{
    static const char *const types[] = {"stream", "error", "display_data", "execute_result", NULL};
    const char *type = message->type;
    if (g_str_equal(type, "clear_output")) {
        g_autoptr(json_t) content = message_content(message);
        outputs->clear_before_next = json_get_bool(content, "wait");
        if (!outputs->clear_before_next) {
            clear(outputs);
        }
    }
    if (g_str_equal(type, "update_display_data")) {
        update_display(outputs, message);
    }
    if (!g_strv_contains(types, type)) {
        return;
    }
    if (outputs->clear_before_next) {
        clear(outputs);
    }
    g_autoptr(json_t) content = has_room(outputs, message) ? message_content(message) : NULL;
    if (content == NULL) {
        return;
    }
    if (g_str_equal(type, "stream")) {
        add_stream(outputs, content);
    } else if (g_str_equal(type, "error")) {
        add_error(outputs, content);
    } else {
        add_display(outputs, type, content);
    }
}

json_t *outputs_to_json(Outputs *outputs)
{
    end_stream(outputs);
    json_t *list = json_copy(outputs->list);
    if (outputs->dropped_bytes > 0) {
        json_t *note = json_sprintf("[Cellsight keeps %d MiB of output, and left out %zu bytes.]\n",
                                    (int)(LIMIT_CELL_OUTPUT_BYTES / MIB), outputs->dropped_bytes);
        json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "output_type", "stream", "name",
                                              "stderr", "text", note));
    }
    return list;
}
