#include "net/request.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/limits.h"

void request_init(Request *request)
{
    *request = (Request){
        .params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void request_finish(Request *request)
{
    g_clear_pointer(&request->params, g_hash_table_unref);
    g_clear_pointer(&request->query, g_hash_table_unref);
    g_clear_pointer(&request->body, json_decref);
    g_clear_pointer(&request->download_name, g_free);
    g_clear_pointer(&request->allowed_methods, g_free);
    g_clear_pointer(&request->content, g_bytes_unref);
    producer_finish(&request->producer);
}

static bool refuse_length(const char *name, int64_t bytes_max, Error **error)
{
    return error_set(error, ERROR_TOO_LARGE, "text_too_long", "Shorten it.",
                     "`%.100s` is longer than %" G_GINT64_FORMAT " bytes.", name, bytes_max);
}

static bool refuse_type(const char *name, const char *wanted, Error **error)
{
    g_autofree char *hint = g_strdup_printf("Give %s, or leave it out.", wanted);
    return error_set(error, ERROR_INVALID, "invalid_field", hint, "`%.100s` is not %s.", name,
                     wanted);
}

bool request_add_query(Request *request, const char *name, const char *value, size_t value_size,
                       Error **error)
{
    if (value_size > LIMIT_TEXT_BYTES) {
        return refuse_length(name, LIMIT_TEXT_BYTES, error);
    }
    if (value != NULL && !g_utf8_validate_len(value, value_size, NULL)) {
        return refuse_type(name, "UTF-8 text", error);
    }
    g_hash_table_insert(request->query, g_strdup(name), g_strndup(value ? value : "", value_size));
    return true;
}

/* Looked at before parsing, so that the parser neither recurses far nor builds a huge tree. */
static bool check_shape(const char *bytes, size_t size, Error **error)
{
    const char *hint = "No request needs that much.";
    JsonShape shape = json_measure(bytes, size);
    if (shape.depth > LIMIT_JSON_DEPTH) {
        return error_set(error, ERROR_INVALID, "json_too_deep", hint,
                         "The body nests deeper than %d levels.", LIMIT_JSON_DEPTH);
    }
    return shape.values <= LIMIT_JSON_VALUES ||
           error_set(error, ERROR_TOO_LARGE, "too_many_values", hint,
                     "The body holds more than %d JSON values.", LIMIT_JSON_VALUES);
}

bool request_set_body(Request *request, const char *bytes, size_t size, Error **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark_size = sizeof byte_order_mark - 1;
    if (size >= mark_size && memcmp(bytes, byte_order_mark, mark_size) == 0) {
        bytes += mark_size;
        size -= mark_size;
    }
    while (size > 0 && g_ascii_isspace(bytes[size - 1])) {
        size--;
    }
    if (!check_shape(bytes, size, error)) {
        return false;
    }
    json_error_t failure;
    request->body = size == 0 ? json_object() : json_loadb(bytes, size, JSON_DECODE_ANY, &failure);
    const char *hint = "Send a JSON object, such as {\"tool\": \"nsys\"}.";
    if (request->body == NULL) {
        /* jansson ends its message with the text near the fault, which may be a password. */
        g_auto(GStrv) parts = g_strsplit(failure.text, " near ", 2);
        return error_set(error, ERROR_INVALID, "invalid_json", hint,
                         "The body is not JSON: %s at line %d, column %d.", parts[0], failure.line,
                         failure.column);
    }
    return json_is_object(request->body) ||
           error_set(error, ERROR_INVALID, "invalid_json", hint, "The body is not a JSON object.");
}

const char *request_param(const Request *request, const char *name)
{
    return g_hash_table_lookup(request->params, name);
}

const char *request_query(const Request *request, const char *name)
{
    return g_hash_table_lookup(request->query, name);
}

bool request_query_int(const Request *request, const char *name, int64_t min, int64_t max,
                       int64_t *value, Error **error)
{
    const char *text = request_query(request, name);
    gint64 parsed = *value;
    if (text != NULL && !g_ascii_string_to_signed(text, 10, min, max, &parsed, NULL)) {
        g_autofree char *wanted = g_strdup_printf(
            "a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);
        return refuse_type(name, wanted, error);
    }
    *value = parsed;
    return true;
}

bool request_query_bool(const Request *request, const char *name, bool *value, Error **error)
{
    const char *text = request_query(request, name);
    if (text == NULL) {
        return true;
    }
    bool yes = g_ascii_strcasecmp(text, "true") == 0;
    if (!yes && g_ascii_strcasecmp(text, "false") != 0) {
        return refuse_type(name, "true or false", error);
    }
    *value = yes;
    return true;
}

static const json_t *body_field(const Request *request, const char *name)
{
    const json_t *field = json_object_get(request->body, name);
    return json_is_null(field) ? NULL : field;
}

bool request_body_text(const Request *request, const char *name, int64_t bytes_max,
                       const char **value, Error **error)
{
    const json_t *field = body_field(request, name);
    if (field == NULL) {
        return true;
    }
    if (!json_is_string(field)) {
        return refuse_type(name, "a string", error);
    }
    if ((int64_t)json_string_length(field) > bytes_max) {
        return refuse_length(name, bytes_max, error);
    }
    *value = json_string_value(field);
    return true;
}

bool request_body_bool(const Request *request, const char *name, bool *value, Error **error)
{
    const json_t *field = body_field(request, name);
    if (field == NULL) {
        return true;
    }
    if (!json_is_boolean(field)) {
        return refuse_type(name, "true or false", error);
    }
    *value = json_is_true(field);
    return true;
}

bool request_require(const char *name, const void *value, Error **error)
{
    return value != NULL || error_set(error, ERROR_INVALID, "missing_field",
                                      "Add it to the request.", "`%s` is missing.", name);
}

bool request_body_only(const Request *request, const char *const *names, Error **error)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (request->body, name, value) {
        if (!g_strv_contains(names, name)) {
            g_autofree char *known = g_strjoinv(", ", (char **)names);
            g_autofree char *hint = g_strdup_printf("The fields are: %s.", known);
            return error_set(error, ERROR_INVALID, "unknown_field", hint,
                             "This route has no field called `%.100s`.", name);
        }
    }
    return true;
}

static bool reply(Request *request, unsigned status, const char *content_type, GBytes *content)
{
    g_clear_pointer(&request->content, g_bytes_unref);
    g_clear_pointer(&request->download_name, g_free);
    producer_finish(&request->producer);
    request->status = status;
    request->content_type = content_type;
    request->content = content;
    return content != NULL;
}

bool request_reply(Request *request, unsigned status, json_t *value)
{
    g_autoptr(json_t) owned = value;
    char *text = owned != NULL ? json_to_text(owned) : NULL;
    return reply(request, status, "application/json",
                 text != NULL ? g_bytes_new_take(text, strlen(text)) : NULL);
}

bool request_reply_bytes(Request *request, const char *content_type, const char *name,
                         GBytes *bytes)
{
    if (!reply(request, STATUS_OK, content_type, bytes)) {
        return false;
    }
    request->download_name = g_strdup(name);
    return true;
}

bool request_reply_stream(Request *request, const char *content_type, const char *name,
                          Producer producer, Error **error)
{
    g_autoptr(GString) first = g_string_new(NULL);
    if (!producer.next(producer.data, first, error)) {
        producer_finish(&producer);
        return false;
    }
    if (first->len == 0) {
        producer_finish(&producer);
    }
    request_reply_bytes(request, content_type, name,
                        g_string_free_to_bytes(g_steal_pointer(&first)));
    request->producer = producer;
    request->streamed_size = -1;
    return true;
}

bool request_reply_fd(Request *request, const char *content_type, const char *name, Fd fd,
                      Error **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        error_set_errno(error, errno, "Cannot read the file");
        fd_close(&fd);
        return false;
    }
    if (!request_reply_stream(request, content_type, name, producer_of_file(fd, status.st_size),
                              error)) {
        return false;
    }
    request->streamed_size = status.st_size;
    return true;
}

bool request_reply_empty(Request *request)
{
    return reply(request, STATUS_NO_CONTENT, NULL, g_bytes_new(NULL, 0));
}
