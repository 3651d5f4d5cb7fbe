#include "report/import/ncu/flop_rates.h"

#include <math.h>

#include "report/index/ncu/gpu_launch.h"

/* A fused multiply-add is two operations, and an FP16 instruction works on two numbers. */
#define FMA_OPERATIONS 2
#define HALF_LANES 2

#define SM_CYCLES "sm__cycles_elapsed.avg.per_second"
#define TENSOR_PREFIX "sm__ops_path_tensor_"
#define TENSOR_PEAK ".sum.peak_sustained"

static double metric(const CsvRows *raw, const char *name)
{
    return field_number(rows_text(raw, name));
}

static double instructions_per_cycle(const CsvRows *raw, const char *unit, char precision,
                                     const char *operation, const char *rate)
{
    g_autofree char *name = g_strdup_printf("%s__sass_thread_inst_executed_op_%c%s_pred_on.sum.%s",
                                            unit, precision, operation, rate);
    return metric(raw, name);
}

static FlopRate scalar_rate(const CsvRows *raw, const char *name, char precision, int lanes)
{
    const char *rate = "per_cycle_elapsed";
    double peak =
        FMA_OPERATIONS * instructions_per_cycle(raw, "sm", precision, "fma", "peak_sustained");
    double achieved =
        instructions_per_cycle(raw, "smsp", precision, "add", rate) +
        instructions_per_cycle(raw, "smsp", precision, "mul", rate) +
        (instructions_per_cycle(raw, "smsp", precision, "fma", rate) * FMA_OPERATIONS);
    return (FlopRate){name, lanes * peak * metric(raw, SM_CYCLES),
                      lanes * achieved * metric(raw, "smsp__cycles_elapsed.avg.per_second")};
}

static double path_metric(const CsvRows *raw, const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(TENSOR_PREFIX, path, suffix, NULL);
    return metric(raw, name);
}

static double path_flops(const CsvRows *raw, const char *path)
{
    double flops = path_metric(raw, path, ".sum.per_cycle_elapsed") * metric(raw, SM_CYCLES);
    return isnan(flops) ? path_metric(raw, path, ".sum.per_second") : flops;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Such as "op_hmma_src_fp16_dst_fp32_sparsity_off". Each GPU has its own. */
static GPtrArray *used_paths(const CsvRows *raw)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter columns;
    g_hash_table_iter_init(&columns, raw->columns);
    for (void *key = NULL; g_hash_table_iter_next(&columns, &key, NULL);) {
        const char *name = key;
        if (g_str_has_prefix(name, TENSOR_PREFIX) && g_str_has_suffix(name, TENSOR_PEAK)) {
            name += strlen(TENSOR_PREFIX);
            g_autofree char *path = g_strndup(name, strlen(name) - strlen(TENSOR_PEAK));
            if (path_flops(raw, path) > 0) {
                g_ptr_array_add(paths, g_steal_pointer(&path));
            }
        }
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

/* A path such as "src_fp16" is the sum of the longer ones that hold its name. */
static bool is_sum_of_others(const GPtrArray *paths, const char *path)
{
    for (guint i = 0; i < paths->len; i++) {
        if (paths->pdata[i] != path && strstr(paths->pdata[i], path)) {
            return true;
        }
    }
    return false;
}

/* "Tensor HMMA FP16 to FP32". */
static const char *path_title(Pool *pool, const char *path)
{
    static const char *const words[][2] = {{"OP_", ""},
                                           {"SRC_", ""},
                                           {"DST_", "to "},
                                           {"_SPARSITY_OFF", ""},
                                           {"_SPARSITY_ON", ", sparse"},
                                           {"_", " "}};
    g_autoptr(GString) title = g_string_ascii_up(g_string_new(path));
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_string_replace(title, words[i][0], words[i][1], 0);
    }
    return pool_printf(pool, "Tensor %s", title->str);
}

GArray *flop_rates_read(Pool *pool, const CsvRows *raw)
{
    const FlopRate scalars[] = {scalar_rate(raw, "FP32", 'f', 1), scalar_rate(raw, "FP64", 'd', 1)};
    GArray *rates =
        g_array_append_vals(pool_list(pool, sizeof(FlopRate)), scalars, G_N_ELEMENTS(scalars));
    FlopRate half = scalar_rate(raw, "FP16", 'h', HALF_LANES);
    if (half.flops > 0) {
        g_array_append_val(rates, half);
    }
    g_autoptr(GPtrArray) paths = used_paths(raw);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!is_sum_of_others(paths, path)) {
            FlopRate rate = {path_title(pool, path),
                             path_metric(raw, path, TENSOR_PEAK) * metric(raw, SM_CYCLES),
                             path_flops(raw, path)};
            g_array_append_val(rates, rate);
        }
    }
    return rates;
}
