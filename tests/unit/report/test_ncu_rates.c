/* What no report at hand has: FP16, tensor cores, and launches that were too short to sample. */
#include <unistd.h>

#include "base/files.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/ncu/launch_source.h"
#include "report/import/ncu/ncu_pages.h"
#include "tests/unit/report/as_json.h"
#include "tests/unit/report/expect.h"

#define HALF(unit, operation, rate)                                                                \
    unit "__sass_thread_inst_executed_op_h" operation "_pred_on.sum." rate
#define TENSOR(path, rate) "sm__ops_path_tensor_" path ".sum." rate

static const char *const metrics[][2] = {
    {"ID", "0"},
    {"CC", "9.0"},
    {"sm__cycles_elapsed.avg.per_second", "1e9"},
    {"smsp__cycles_elapsed.avg.per_second", "1e9"},
    {"dram__cycles_elapsed.avg.per_second", "1e9"},
    {"dram__bytes.sum.peak_sustained", "500"},
    {"dram__bytes.sum.per_second", "1e11"},
    {HALF("sm", "fma", "peak_sustained"), "100"},
    {HALF("smsp", "fma", "per_cycle_elapsed"), "10"},
    {HALF("smsp", "add", "per_cycle_elapsed"), "3"},
    {HALF("smsp", "mul", "per_cycle_elapsed"), "2"},
    {TENSOR("src_fp16_dst_fp32", "peak_sustained"), "8000"},
    {TENSOR("src_fp16_dst_fp32", "per_cycle_elapsed"), "1000"},
    {TENSOR("src_fp16_dst_fp32_sparsity_off", "peak_sustained"), "4000"},
    {TENSOR("src_fp16_dst_fp32_sparsity_off", "per_cycle_elapsed"), "1000"},
    {TENSOR("src_int8_sparsity_on", "peak_sustained"), "16000"},
    {TENSOR("src_int8_sparsity_on", "per_cycle_elapsed"), "0"},
};

static GBytes *page_of(const char *text)
{
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
}

static json_t *launch_with(const char *details_page)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < 2; row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
            g_string_append_printf(text, "'%s'%c", metrics[i][row],
                                   i + 1 < G_N_ELEMENTS(metrics) ? ',' : '\n');
        }
    }
    g_autoptr(GBytes) raw = page_of(text->str);
    g_autoptr(GBytes) details = page_of(details_page);
    g_autofree char *path = NULL;
    g_auto(Fd) fd = g_file_open_tmp(NULL, &path, NULL);
    assert_true(ncu_write_index(raw, details, fd));
    g_autoptr(NcuIndex) index = ncu_open(path);
    unlink(path);
    g_autoptr(Pool) pool = pool_create();
    return struct_json(&launch_details_shape, launch_details(pool, index, 0, NULL));
}

static void the_roofline_has_each_used_path_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) launch = launch_with("");
    assert_holds(json_object_get(launch, "roofline"),
                 "{'peaks': [{'name': 'FP16', 'flops': 4e11},"
                 "           {'name': 'Tensor FP16 to FP32', 'flops': 4e12}],"
                 " 'points': [{'flops': 5e10, 'intensity': 0.5}, {'intensity': 10.0}]}");
}

static void advice_on_the_profiler_is_left_out(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) launch = launch_with("'ID','CC','Rule Name','Rule Type','Rule Description'\n"
                                           "'0','9.0','PMSamplingData','WRN','Sample faster.'\n"
                                           "'0','9.0','Pipes','OPT','It is well-utilized.'\n");
    assert_holds(json_object_get(launch, "advice"), "[{'rule': 'Pipes', 'kind': 'info'}]");
}

static void a_launch_with_no_samples_says_so(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pool) pool = pool_create();
    g_autoptr(GBytes) page =
        page_of("'File Path','a.cu'\n"
                "'Line No','Source','Address','Source','Instructions Executed'\n"
                "'2','x++;','-','-','64'\n");
    LaunchCode code = ncu_parse_source(pool, page);
    const char *note = launch_source(pool, &code)->note;
    assert_non_null(strstr(note, "took no samples"));
    assert_null(strstr(note, "--"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_roofline_has_each_used_path_once),
        cmocka_unit_test(advice_on_the_profiler_is_left_out),
        cmocka_unit_test(a_launch_with_no_samples_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
