/* Parts: the frames of a kernel's messages, seven for each. */
#include "capture/wire/outputs.h"
#include "fuzz.h"

#define FRAMES_PER_MESSAGE 7

static void receive(Outputs *outputs, const GPtrArray *frames)
{
    g_auto(Message) forged = {0};
    bool believed = message_decode(&forged, &(Signer){"key", G_CHECKSUM_SHA256}, frames);
    g_assert(!believed);

    /* With no key nothing is signed, which lets the fuzzer in. */
    g_auto(Message) message = {0};
    if (message_decode(&message, &(Signer){"", G_CHECKSUM_SHA256}, frames)) {
        g_assert(message.parent_id != NULL && message.parent_type != NULL);
        outputs_add(outputs, &message);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, 1);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    Outputs *outputs = outputs_create();
    for (unsigned i = 0; i < parts->len; i++) {
        g_ptr_array_add(frames, parts->pdata[i]);
        if (frames->len == FRAMES_PER_MESSAGE || i + 1 == parts->len) {
            receive(outputs, frames);
            g_ptr_array_set_size(frames, 0);
        }
    }
    g_autoptr(json_t) list = outputs_to_json(outputs);
    outputs_destroy(outputs);
    fuzz_check_json(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *output = json_array_get(list, i);
        bool is_stream = g_str_equal(json_get_text(output, "output_type"), "stream");
        g_assert(is_stream == json_is_string(json_object_get(output, "text")));
    }
    return 0;
}
