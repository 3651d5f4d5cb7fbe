/* Parts: a cell's source, two names of kernels or ranges, and ncu's log. The names are also a
 * search and what it searches, and texts that an export of that cell would quote. */
#include "base/needle.h"
#include "capture/ncu_log.h"
#include "fuzz.h"
#include "report/analysis/gpu/range_names.h"
#include "report/import/nsys/cell_text.h"
#include "report/names.h"
#include "report/present/share/censor.h"
#include "report/short_names.h"

enum {
    SOURCE,
    NAME,
    OTHER_NAME,
    LOG,
    PART_COUNT
};

#define LINES_TRIED 4

static void read_cell(const char *source)
{
    CellText text;
    cell_text_init(&text, source);
    for (uint32_t line = 0; line < LINES_TRIED; line++) {
        cell_text_is_magic(&text, line, "nsys");
        uint32_t above = MIN(line, text.count);
        g_assert(cell_text_number(&text, above, line) >= above + line);
    }
    cell_text_finish(&text);
}

static void read_names(const char *name, const char *other)
{
    const char *const names[] = {name, other, name};
    g_auto(GStrv) labels = short_names_as_written(names, G_N_ELEMENTS(names));
    g_assert(g_str_equal(labels[0], labels[2]));
    g_assert(g_str_equal(labels[0], labels[1]) == g_str_equal(name, other));
    g_free(name_function(name));
    g_free(range_name_fold(name));
    range_is_operator(name);
    g_autoptr(Needle) needle = needle_create(name);
    g_assert(needle_match(needle, name) == MATCH_PHRASE);
    needle_match(needle, other);
}

static void read_log(const char *log)
{
    ncu_log_count_profiled(log);
    ncu_log_count_exported(log);
    g_free(ncu_log_cause(log));
}

static void quote(const char *source, const char *text)
{
    g_autoptr(json_t) cells = json_pack("[{s:o}]", "source", json_text(source));
    const Subject subject = {.manifest = &(Manifest){.cells = cells}};
    const Subject *const subjects[] = {&subject};
    g_autoptr(Pool) pool = pool_create();
    g_autofree char *allowed = censor_text(censor_create(pool, subjects, 1, false), text);
    g_assert(g_utf8_validate(allowed, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, PART_COUNT);
    g_autofree char *source = fuzz_text(parts->pdata[SOURCE]);
    g_autofree char *name = fuzz_text(parts->pdata[NAME]);
    g_autofree char *other = fuzz_text(parts->pdata[OTHER_NAME]);
    g_autofree char *log = fuzz_text(parts->pdata[LOG]);
    read_cell(source);
    read_names(name, other);
    read_log(log);
    quote(source, other);
    return 0;
}
