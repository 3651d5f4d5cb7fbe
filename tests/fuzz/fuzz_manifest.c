/* The text of a manifest. */
#include "fuzz.h"
#include "report/manifest.h"

static void read_lines(const Manifest *manifest)
{
    const char *path = NULL;
    json_t *text = NULL;
    json_object_foreach ((json_t *)manifest->files, path, text) {
        for (int64_t number = -1; number < 4; number++) {
            g_autofree char *line = manifest_source_line(manifest, path, number);
            g_assert(line == NULL || (g_utf8_validate(line, -1, NULL) && !strchr(line, '\n')));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(Manifest) manifest = manifest_parse((const char *)data, size, &error);
    fuzz_check_outcome(manifest != NULL, error);
    if (manifest == NULL) {
        return 0;
    }
    read_lines(manifest);
    /* What was accepted can be written and read again, with the same cells. */
    g_autoptr(Manifest) copy = manifest_create(manifest, NULL);
    g_assert(copy != NULL);
    g_autofree char *text = manifest_to_text(copy);
    g_autoptr(Manifest) again = manifest_parse(text, strlen(text), NULL);
    g_assert(again != NULL && json_equal(again->cells, manifest->cells));
    return 0;
}
