#include "capture/wire/message.h"
#include "tests/unit/report/expect.h"

enum {
    TOPIC,
    DELIMITER,
    SIGNATURE,
    HEADER,
    PARENT,
    METADATA,
    CONTENT,
    FRAME_COUNT
};

static const Signer signer = {"key", G_CHECKSUM_SHA256};
static const Signer no_key = {"", G_CHECKSUM_SHA256};

/* Signed by Python's hmac module. */
static const char *const genuine[FRAME_COUNT] = {
    "topic",
    "<IDS|MSG>",
    "1166f64c2e6cb4fba7f8b9d4a45155258c3286213aca3188aaeebc4b71de7245",
    "{\"msg_type\":\"stream\"}",
    "{\"msg_id\":\"p\",\"msg_type\":\"execute_request\"}",
    "{}",
    "{\"text\":\"a\"}",
};

/* The genuine frames, but for one. */
static GPtrArray *frames_with(int changed, const char *text)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < FRAME_COUNT; i++) {
        const char *frame = i == changed ? text : genuine[i];
        g_ptr_array_add(frames, g_bytes_new(frame, strlen(frame)));
    }
    return frames;
}

static bool decodes(const Signer *by, const GPtrArray *frames)
{
    g_auto(Message) message = {0};
    return message_decode(&message, by, frames);
}

static bool decodes_with(const Signer *by, int changed, const char *text)
{
    g_autoptr(GPtrArray) frames = frames_with(changed, text);
    return decodes(by, frames);
}

static void a_genuine_message_is_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) frames = frames_with(TOPIC, "");
    g_ptr_array_add(frames, g_bytes_new_static("buffer", 6));
    g_auto(Message) message = {0};
    assert_true(message_decode(&message, &signer, frames));
    assert_string_equal(message.type, "stream");
    assert_string_equal(message.parent_id, "p");
    assert_string_equal(message.parent_type, "execute_request");
    g_autoptr(json_t) content = message_content(&message);
    assert_holds(content, "{'text': 'a'}");
}

static void a_forged_frame_is_refused(void **state G_GNUC_UNUSED)
{
    for (int frame = DELIMITER; frame < FRAME_COUNT; frame++) {
        g_autofree char *longer = g_strconcat(genuine[frame], " ", NULL);
        g_autofree char *shorter = g_strndup(genuine[frame], strlen(genuine[frame]) - 1);
        assert_false(decodes_with(&signer, frame, longer));
        assert_false(decodes_with(&signer, frame, shorter));
        assert_false(decodes_with(&signer, frame, ""));
    }
}

static void a_message_cut_short_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) frames = frames_with(TOPIC, "");
    while (frames->len > 0) {
        g_ptr_array_remove_index(frames, frames->len - 1);
        assert_false(decodes(&no_key, frames));
    }
}

static void a_request_is_signed_with_its_key_and_scheme(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) content = parse("{'code': '1'}");
    g_autoptr(GPtrArray) frames = message_encode(&signer, "id", "execute_request", content);
    assert_true(decodes(&signer, frames));
    assert_false(decodes(&(Signer){"other", G_CHECKSUM_SHA256}, frames));
    assert_false(decodes(&(Signer){"key", G_CHECKSUM_SHA512}, frames));
    g_autoptr(GPtrArray) bare = message_encode(&no_key, "id", "execute_request", content);
    assert_true(decodes(&no_key, bare));
    assert_false(decodes(&signer, bare));
}

static void a_header_needs_a_type_but_a_parent_needs_nothing(void **state G_GNUC_UNUSED)
{
    const char *const texts[] = {"", "[]", "{", "{}", "{\"msg_type\": 7}"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_false(decodes_with(&no_key, HEADER, texts[i]));
        assert_true(decodes_with(&no_key, PARENT, texts[i]));
    }
}

static void what_python_sends_beyond_json_is_mended(void **state G_GNUC_UNUSED)
{
    const char text[] = "{\"text\": \"a\xff\", \"number\": 100000000000000000000}";
    g_auto(Message) message = {.content = g_bytes_new_static(text, strlen(text))};
    g_autoptr(json_t) content = message_content(&message);
    assert_holds(content, "{'text': 'a\\ufffd', 'number': 1e20}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_genuine_message_is_read),
        cmocka_unit_test(a_forged_frame_is_refused),
        cmocka_unit_test(a_message_cut_short_is_refused),
        cmocka_unit_test(a_request_is_signed_with_its_key_and_scheme),
        cmocka_unit_test(a_header_needs_a_type_but_a_parent_needs_nothing),
        cmocka_unit_test(what_python_sends_beyond_json_is_mended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
