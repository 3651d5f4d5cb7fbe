/* The input is a Python sample's blob, after the rows of its schemas and of their entries. A row is
 * a line of values with commas between them: a number, a text, or nothing for NULL. */
#include "fuzz.h"
#include "report/import/nsys/payload.h"

#define COLUMNS_MAX 8

static void visit_rows(GBytes *part, RowVisitor visit, PayloadSchemas *schemas)
{
    g_autofree char *text = fuzz_text(part);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, ",", COLUMNS_MAX);
        Value row[COLUMNS_MAX] = {0};
        for (size_t i = 0; words[i]; i++) {
            char *end = NULL;
            int64_t number = g_ascii_strtoll(words[i], &end, 10);
            if (*end != '\0') {
                row[i] = (Value){.bytes = words[i], .type = VALUE_TEXT};
            } else if (end != words[i]) {
                row[i] = (Value){.number = number, .type = VALUE_INTEGER};
            }
        }
        visit(schemas, row);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, 3);
    g_autoptr(PayloadSchemas) schemas = payload_schemas_create();
    visit_rows(parts->pdata[0], payload_visit_schema, schemas);
    visit_rows(parts->pdata[1], payload_visit_entry, schemas);
    size_t blob_size = 0;
    const void *blob = g_bytes_get_data(parts->pdata[2], &blob_size);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(PayloadFrame));
    if (payload_read_stack(schemas, blob, blob_size, frames)) {
        /* Each frame holds at least one string's id. */
        g_assert(frames->len <= blob_size / sizeof(int64_t));
    }
    return 0;
}
