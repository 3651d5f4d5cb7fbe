#include "capture/wire/message.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/limits.h"

#define DELIMITER "<IDS|MSG>"
#define PROTOCOL_VERSION "5.3"

/* The frames from the delimiter on. */
enum {
    FRAME_DELIMITER,
    FRAME_SIGNATURE,
    FRAME_HEADER,
    FRAME_PARENT,
    FRAME_METADATA,
    FRAME_CONTENT,
    FRAME_COUNT,
};

static char *sign(const Signer *signer, GBytes *const *frames)
{
    if (*signer->key == '\0') {
        return g_strdup("");
    }
    g_autoptr(GHmac) hmac =
        g_hmac_new(signer->digest, (const guchar *)signer->key, strlen(signer->key));
    for (int i = FRAME_HEADER; i < FRAME_COUNT; i++) {
        size_t size = 0;
        const guchar *data = g_bytes_get_data(frames[i], &size);
        g_hmac_update(hmac, data, (gssize)size);
    }
    return g_strdup(g_hmac_get_string(hmac));
}

static GBytes *frame_take(char *text)
{
    return g_bytes_new_take(text, strlen(text));
}

/* Takes as long whichever byte differs. */
static bool frame_equals(GBytes *frame, const char *text)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(frame, &size);
    if (size != strlen(text)) {
        return false;
    }
    int difference = 0;
    for (size_t i = 0; i < size; i++) {
        difference |= data[i] ^ text[i];
    }
    return difference == 0;
}

/* Python sends undecodable bytes on as they are, so broken UTF-8 is mended, not refused. */
static json_t *frame_parse(GBytes *frame)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(frame, &size);
    if (size == 0 || size > LIMIT_MESSAGE_BYTES) {
        return NULL;
    }
    g_autofree char *text = g_utf8_make_valid(data, (gssize)size);
    json_error_t failure;
    g_autoptr(json_t) value = json_loads(text, JSON_ALLOW_NUL, &failure);
    if (value == NULL && json_error_code(&failure) == json_error_numeric_overflow) {
        value = json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    }
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

GPtrArray *message_encode(const Signer *signer, const char *id, const char *type,
                          const json_t *content)
{
    g_autofree char *now = clock_format(clock_epoch_ns());
    g_autoptr(json_t) header =
        json_pack("{s:s, s:s, s:s, s:s, s:s, s:s}", "msg_id", id, "msg_type", type, "date", now,
                  "session", "cellsight", "username", "cellsight", "version", PROTOCOL_VERSION);
    GBytes *parts[FRAME_COUNT] = {
        [FRAME_DELIMITER] = frame_take(g_strdup(DELIMITER)),
        [FRAME_HEADER] = frame_take(json_to_text(header)),
        [FRAME_PARENT] = frame_take(g_strdup("{}")),
        [FRAME_METADATA] = frame_take(g_strdup("{}")),
        [FRAME_CONTENT] = frame_take(json_to_text(content)),
    };
    parts[FRAME_SIGNATURE] = frame_take(sign(signer, parts));
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < FRAME_COUNT; i++) {
        g_ptr_array_add(frames, parts[i]);
    }
    return frames;
}

static const char *text_or_empty(const json_t *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return text != NULL ? text : "";
}

bool message_decode(Message *message, const Signer *signer, const GPtrArray *frames)
{
    unsigned start = 0;
    while (start < frames->len && !frame_equals(frames->pdata[start], DELIMITER)) {
        start++;
    }
    if (frames->len - start < FRAME_COUNT) {
        return false;
    }
    GBytes *const *parts = (GBytes *const *)frames->pdata + start;
    bool huge = g_bytes_get_size(parts[FRAME_CONTENT]) > LIMIT_MESSAGE_BYTES;
    g_autofree char *signature = huge ? g_strdup("") : sign(signer, parts);
    if (*signature != '\0' && !frame_equals(parts[FRAME_SIGNATURE], signature)) {
        return false;
    }
    message->header = frame_parse(parts[FRAME_HEADER]);
    message->parent = frame_parse(parts[FRAME_PARENT]);
    message->content = g_bytes_ref(parts[FRAME_CONTENT]);
    message->type = text_or_empty(message->header, "msg_type");
    message->parent_id = text_or_empty(message->parent, "msg_id");
    message->parent_type = text_or_empty(message->parent, "msg_type");
    message->shell = text_or_empty(message->parent, "subshell_id");
    message->topic = start > 0 ? g_bytes_ref(frames->pdata[0]) : NULL;
    return *message->type != '\0';
}

json_t *message_content(const Message *message)
{
    return frame_parse(message->content);
}

bool message_says_idle(const Message *message)
{
    g_autoptr(json_t) content =
        g_str_equal(message->type, "status") ? message_content(message) : NULL;
    return g_strcmp0(json_get_text(content, "execution_state"), "idle") == 0;
}

void message_finish(Message *message)
{
    json_decref(message->header);
    json_decref(message->parent);
    g_bytes_unref(message->content);
    g_bytes_unref(message->topic);
    *message = (Message){0};
}
