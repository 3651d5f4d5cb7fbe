#include <unistd.h>

#include "base/files.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/ncu/launch_source.h"
#include "report/import/ncu/ncu_pages.h"
#include "tests/unit/report/as_json.h"
#include "tests/unit/report/expect.h"
#include "tools/ncu_framing.h"

#define PRED_ON(unit, operation, rate)                                                             \
    "'" unit "__sass_thread_inst_executed_op_" operation "_pred_on.sum." rate "',"

/* Pages are written with apostrophes for quotes. */
static const char raw_page[] =
    "==WARNING== Something about \"quotes\n"
    "'ID','Kernel "
    "Name','Device','CC','gpu__time_duration.sum','launch__registers_per_thread'," PRED_ON(
        "sm", "ffma", "peak_sustained") PRED_ON("smsp", "ffma", "per_cycle_elapsed")
        PRED_ON("smsp", "fadd", "per_cycle_elapsed")
            PRED_ON("smsp", "fmul",
                    "per_cycle_elapsed") "'sm__cycles_elapsed.avg.per_second','smsp__cycles_"
                                         "elapsed.avg.per_second',"
                                         "'dram__bytes.sum.peak_sustained','dram__cycles_elapsed."
                                         "avg.per_second',"
                                         "'dram__bytes.sum.per_second'\n"
                                         "'','','','','ns','register/thread'\n"
                                         "'0','void small<int>(int)','0','8.6','2,000','nan'\r\n"
                                         "'1','big(float "
                                         "*)','0','8.6','1,000,000','32','100','10','3','1','1e9','"
                                         "1e9','80','5e9','6e9'\n"
                                         "'2','untimed','1','8.6','n/a'\n";

static const char details_page[] =
    "'ID','CC','Section Name','Body Item Label','Metric Name','Metric Unit','Metric Value',"
    "'Rule Name','Rule Type','Rule Description','Estimated Speedup Type','Estimated Speedup'\n"
    "'0','8.6','Occ','','','','','LowOccupancy','OPT','Tiny.','global','90'\n"
    "'1','8.6','Speed','','Compute (SM) Use (sm__use)','%','1,085.25',\n"
    "'1','8.6','Speed','Chart','cache__config','','PreferNone',\n"
    "'1','8.6','Speed','Chart','Gap (gap)','','n/a',\n"
    "'1','8.6','SpeedId','','','','','Broken','ERR','No metric.','',''\n"
    "'1','8.6','SpeedId','','','','','Broken','ERR','Traceback\n  line 3','',''\n"
    "'1','8.6','SpeedId','','','','','Note','INF','Say ''so''.','',''\n"
    "    The system has no links.\n\n"
    "'1','8.6','Memory','','Reads (reads)','byte','64',\n"
    "'1','8.6','MemoryId','','','','','Old','WRN','No estimate.','',''\n"
    "'1','8.6','MemoryId','','','','','BadL2Access','OPT','Stores.','global','10'\n"
    "'1','8.6','MemoryId','','','','','BadL2Access','OPT','Loads.','global','25.5'\n"
    "'1','8.6','MemoryId','','','','','OneUnit','OPT','Idle.','local','60'\n";

static const char source_page[] =
    "'File Path','/src/a.cu'\n"
    "'Function Name','big(float *)'\n"
    "'Line No','Source','Address','Source','Warp Stall Sampling (All Samples)',"
    "'Instructions Executed','stall_wait','stall_long_sb','stall_wait (Not Issued)'\n"
    "'9','printf('a','b');\r','-','-','1,200','64','200','1000','150'\n"
    "'','','0x70','      MOV R1, R2','1200','64','200','1000','150'\n"
    "'4','<Unable to open source file>','-','-'\n"
    "'File Path','/src/hot.h'\n"
    "'2','x++;','-','-','5000','1','0','0','0'\n";

static GBytes *page_of(const char *text, size_t size)
{
    return g_bytes_new_take(g_strdelimit(g_strndup(text, size), "'", '"'), size);
}

static int write_index(size_t raw_size, size_t details_size, char **path)
{
    g_autoptr(GBytes) raw = page_of(raw_page, raw_size);
    g_autoptr(GBytes) details = page_of(details_page, details_size);
    int fd = g_file_open_tmp(NULL, path, NULL);
    assert_true(ncu_write_index(raw, details, fd));
    return fd;
}

static NcuIndex *index_of(size_t raw_size, size_t details_size)
{
    g_autofree char *path = NULL;
    G_GNUC_UNUSED g_auto(Fd) fd = write_index(raw_size, details_size, &path);
    NcuIndex *index = ncu_open(path);
    unlink(path);
    assert_non_null(index);
    return index;
}

static NcuIndex *whole_index(void)
{
    return index_of(strlen(raw_page), strlen(details_page));
}

static json_t *launch_json(const NcuIndex *index, int64_t id, Error **error)
{
    g_autoptr(Pool) pool = pool_create();
    const LaunchDetails *details = launch_details(pool, index, id, error);
    return details ? struct_json(&launch_details_shape, details) : NULL;
}

static void launches_come_longest_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(NcuIndex) index = whole_index();
    g_autoptr(json_t) launches = table_json((Subject){.ncu = index}, "launches", REPORT_WHOLE, -1);
    assert_holds(launches,
                 "[{'id': 1, 'short_name': 'big', 'duration_ns': 1000000, 'registers': 32},"
                 " {'id': 0, 'duration_ns': 2000, 'registers': null, 'compute_percent': null},"
                 " {'id': 2, 'duration_ns': null, 'device': 1}]");
    g_autoptr(json_t) first = table_json((Subject){.ncu = index}, "launches", REPORT_WHOLE, 1);
    assert_holds(first, "[{'id': 1}]");
}

static void a_launch_has_sections_advice_and_a_roofline(void **state G_GNUC_UNUSED)
{
    g_autoptr(NcuIndex) index = whole_index();
    g_autoptr(json_t) launch = launch_json(index, 1, NULL);
    assert_holds(
        json_object_get(launch, "sections"),
        "[{'name': 'Speed', 'metrics': ["
        "   {'name': 'Compute (SM) Use', 'metric': 'sm__use', 'value': 1085.25, 'group': null},"
        "   {'name': 'cache__config', 'value': 'PreferNone', 'group': 'Chart'},"
        "   {'name': 'Gap', 'value': null}]},"
        " {'name': 'Memory', 'metrics': [{'value': 64, 'unit': 'byte'}]}]");
    assert_holds(
        json_object_get(launch, "advice"),
        "[{'title': 'One unit', 'speedup_percent': 60.0, 'speedup_scope': 'local'},"
        " {'title': 'Bad L2 access', 'message': 'Loads.', 'section': 'Memory'},"
        " {'message': 'Stores.'}, {'kind': 'warning', 'speedup_percent': null},"
        " {'message': 'Say \\u0022so\\u0022.'}, {'kind': 'error', 'message': 'No metric.'}]");
    assert_holds(
        json_object_get(launch, "roofline"),
        "{'peaks': [{'name': 'FP32', 'flops': 2e11}], 'bandwidths': [{'bytes_per_s': 4e11}],"
        " 'points': [{'flops': 24e9, 'intensity': 4.0}]}");

    g_autoptr(json_t) bare = launch_json(index, 2, NULL);
    assert_holds(bare, "{'name': 'untimed', 'advice': [], 'sections': [], 'roofline': null}");
    g_autoptr(Error) error = NULL;
    assert_null(launch_json(index, 3, &error));
    assert_string_equal(error->reason, "launch_not_found");
}

static void findings_keep_only_material_advice(void **state G_GNUC_UNUSED)
{
    g_autoptr(NcuIndex) index = whole_index();
    g_autoptr(json_t) summary = summary_json((Subject){.ncu = index}, REPORT_WHOLE);
    assert_holds(summary, "{'duration_ns': 1002000, 'launches': 3,"
                          " 'gpus': [{'device': 0, 'busy_ns': 1002000}, {'device': 1}],"
                          " 'findings': [{'id': 'BadL2Access', 'cost_ns': 255000, 'launch': 1},"
                          "  {'id': 'OneUnit', 'cost_ns': 0}, {'id': 'Old', 'cost_ns': 0}]}");
    assert_holds(json_array_get(json_object_get(summary, "warnings"), 0),
                 "'ncu recorded no duration for 1 of 3 launches.'");
}

static json_t *source_of(const char *text, size_t size)
{
    g_autoptr(GBytes) page = page_of(text, size);
    g_autoptr(Pool) pool = pool_create();
    LaunchCode code = ncu_parse_source(pool, page);
    return struct_json(&launch_source_shape, launch_source(pool, &code));
}

static void source_lines_keep_their_quotes_and_stalls(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) source = source_of(source_page, strlen(source_page));
    assert_holds(source,
                 "{'kind': 'cuda', 'note': null, 'samples': 6200, 'files': [{'file': '/src/hot.h'},"
                 " {'samples': 1200, 'lines': [{'line': 4, 'text': null, 'samples': null},"
                 "  {'text': 'printf(\\u0022a\\u0022,\\u0022b\\u0022);', 'instructions': 64,"
                 "   'stalls': [{'reason': 'long scoreboard', 'samples': 1000},"
                 "              {'reason': 'wait', 'samples': 200}]}]}]}");

    const char *sass = "'Kernel Name','k',\n'Address','Source'\n'0x70','   MOV R1, R2'\n";
    g_autoptr(json_t) code = source_of(sass, strlen(sass));
    assert_holds(code,
                 "{'kind': 'sass', 'files': [{'lines': [{'line': 1, 'text': 'MOV R1, R2'}]}]}");
    assert_non_null(strstr(json_get_text(code, "note"), "-lineinfo"));
}

static void a_page_may_end_anywhere(void **state G_GNUC_UNUSED)
{
    for (size_t size = 0; size < sizeof details_page; size++) {
        g_autoptr(NcuIndex) index = index_of(strlen(raw_page), size);
        g_autoptr(json_t) launch = launch_json(index, 1, NULL);
        assert_holds(launch, "{'duration_ns': 1000000}");
    }
    for (size_t size = 0; size < sizeof raw_page; size++) {
        g_autoptr(NcuIndex) index = index_of(size, strlen(details_page));
        g_autoptr(json_t) summary = summary_json((Subject){.ncu = index}, REPORT_WHOLE);
        assert_in_range(json_get_int(summary, "launches"), 0, 3);
    }
    for (size_t size = 0; size < sizeof source_page; size++) {
        g_autoptr(json_t) source = source_of(source_page, size);
        assert_in_range(json_get_int(source, "samples"), 0, 6200);
    }
}

static void a_change_to_any_byte_of_an_index_is_noticed(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = NULL;
    g_auto(Fd) fd = write_index(strlen(raw_page), strlen(details_page), &path);
    char byte = 0;
    for (off_t at = 0; pread(fd, &byte, 1, at) == 1; at++) {
        assert_int_equal(pwrite(fd, &(char){(char)(byte ^ 1)}, 1, at), 1);
        g_autoptr(NcuIndex) damaged = ncu_open(path);
        assert_false(damaged != NULL && ncu_verify(damaged));
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
    }
    g_autoptr(NcuIndex) index = ncu_open(path);
    unlink(path);
    assert_true(index != NULL && ncu_verify(index));
}

static void only_a_cut_report_is_truncated(void **state G_GNUC_UNUSED)
{
    /* A header of 2 bytes, then a block whose header has a nested message and a payload size of 3.
     */
    static const char report[] = "NVR\0\2\0\0\0\x08\x07\5\0\0\0\x1a\1x\x28\3abc";
    const size_t header_size = 10;
    for (size_t size = sizeof "NVR"; size < sizeof report; size++) {
        g_autoptr(GBytes) bytes = g_bytes_new(report, size);
        assert_int_equal(ncu_report_whole_bytes(bytes) < size,
                         size != header_size && size != sizeof report - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_come_longest_first),
        cmocka_unit_test(a_launch_has_sections_advice_and_a_roofline),
        cmocka_unit_test(findings_keep_only_material_advice),
        cmocka_unit_test(source_lines_keep_their_quotes_and_stalls),
        cmocka_unit_test(a_page_may_end_anywhere),
        cmocka_unit_test(a_change_to_any_byte_of_an_index_is_noticed),
        cmocka_unit_test(only_a_cut_report_is_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
