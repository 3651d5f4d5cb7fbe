#include "report/workload.h"

#include <math.h>

#include "base/clock.h"
#include "report/cell_status.h"

#define CODE_DIGITS 16
/* Keeps the sums of absurd times from overflowing. */
#define PASS_NS_MAX (INT64_C(1) << 52)

static const struct {
    const char *status;
    const char *phrase;
} endings[] = {
    [ENDING_WHOLE] = {CELL_STATUS_OK, NULL},
    [ENDING_STOPPED] = {CELL_STATUS_STOPPED, "ran only partly inside the capture"},
    [ENDING_INTERRUPTED] = {CELL_STATUS_INTERRUPTED, "was interrupted"},
    [ENDING_ERROR] = {CELL_STATUS_ERROR, "raised an error"},
};

const char *ending_phrase(Ending ending, bool is_program)
{
    return is_program && ending == ENDING_ERROR ? "failed" : endings[ending].phrase;
}

bool cell_is_program(const json_t *cell)
{
    return json_get_bool(cell, "program");
}

static Ending ending_of(const json_t *cell)
{
    for (Ending ending = ENDING_WHOLE; ending <= ENDING_ERROR; ending++) {
        if (g_strcmp0(json_get_text(cell, "status"), endings[ending].status) == 0) {
            return ending;
        }
    }
    return ENDING_WHOLE;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(GArray *values)
{
    if (values->len == 0) {
        return 0;
    }
    g_array_sort(values, compare_doubles);
    return (g_array_index(values, double, (values->len - 1) / 2) +
            g_array_index(values, double, values->len / 2)) /
           2;
}

static int64_t read_clock(const json_t *cell, const char *key)
{
    int64_t epoch_ns = 0;
    clock_parse(json_get_text(cell, key), &epoch_ns);
    return MAX(epoch_ns, 0);
}

static void read_passes(Workload *workload, const json_t *cells)
{
    GArray *passes = workload->passes;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        int64_t start_ns = read_clock(cell, "started");
        if (i == 0 ||
            json_get_int(cell, "run") != json_get_int(json_array_get(cells, i - 1), "run")) {
            g_array_append_vals(passes, &(Pass){.clock.start_ns = start_ns, .first_cell = i}, 1);
        }
        Pass *pass = &g_array_index(passes, Pass, passes->len - 1);
        pass->clock.end_ns = read_clock(cell, "ended");
        int64_t cell_ns = CLAMP(pass->clock.end_ns - start_ns, 0, PASS_NS_MAX);
        pass->total_ns = MIN(pass->total_ns + cell_ns, PASS_NS_MAX);
        pass->cell_count++;
        workload->ending = MAX(workload->ending, ending_of(cell));
    }
    /* A capture that was stopped between two cells holds only a part of its last pass. */
    if (passes->len > 1 && g_array_index(passes, Pass, passes->len - 1).cell_count <
                               g_array_index(passes, Pass, 0).cell_count) {
        g_array_set_size(passes, passes->len - 1);
    }
}

/* Our own magics, comments and blank lines are no part of the work. */
static void read_code(Pool *pool, Workload *workload, const json_t *cells)
{
    g_autoptr(GRegex) idle = g_regex_new("^\\s*(%%?(nsys|ncu)\\b|#|$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) code = g_string_new(NULL);
    const GArray *passes = workload->passes;
    for (size_t i = 0; passes->len > 0 && i < g_array_index(passes, Pass, 0).cell_count; i++) {
        const char *source = json_get_text(json_array_get(cells, i), "source");
        g_auto(GStrv) lines = g_strsplit(source != NULL ? source : "", "\n", -1);
        size_t before = code->len;
        for (char **line = lines; *line != NULL; line++) {
            if (!g_regex_match(idle, *line, 0, NULL)) {
                g_string_append_printf(code, "%s\n", g_strchomp(*line));
            }
        }
        workload->cells += code->len > before;
    }
    g_string_append_printf(code, "%u", passes->len);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, code->str, -1);
    workload->code = pool_printf(pool, "%.*s", CODE_DIGITS, hash);
}

GArray *workload_times(Pool *pool, const Workload *workload)
{
    GArray *times = pool_list(pool, sizeof(double));
    for (guint i = workload->warm_up; i < workload->passes->len; i++) {
        double total_ns = (double)g_array_index(workload->passes, Pass, i).total_ns;
        g_array_append_val(times, total_ns);
    }
    g_array_sort(times, compare_doubles);
    return times;
}

Workload workload_read(Pool *pool, const json_t *cells)
{
    Workload workload = {.is_program = cell_is_program(json_array_get(cells, 0)),
                         .passes = pool_list(pool, sizeof(Pass))};
    read_passes(&workload, cells);
    read_code(pool, &workload, cells);
    workload.warm_up = workload.passes->len > 1;
    workload.typical_ns = llround(median_of(workload_times(pool, &workload)));
    return workload;
}
