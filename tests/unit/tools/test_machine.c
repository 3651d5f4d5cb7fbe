#include "../unit.h"
#include "base/files.h"
#include "tools/machine.h"

static void counters_need_an_open_driver_or_an_administrator(void **state G_GNUC_UNUSED)
{
    const char *restricted = "ResmanDebugLevel: 4294967295\nRmProfilingAdminOnly: 1\n";
    const char *user = "Name:\tcellsight\nCapEff:\t0000000000000000\nCapBnd:\t000001ffffffffff\n";
    const char *root_in_docker = "CapEff:\t00000000a80425fb\n";
    const char *with_sys_admin = "CapEff:\t00000000a82425fb\n";
    const char *with_perfmon = "CapEff:\t0000004000000000\n";
    assert_false(machine_counters_allowed(restricted, user));
    assert_false(machine_counters_allowed(restricted, root_in_docker));
    assert_true(machine_counters_allowed(restricted, with_sys_admin));
    assert_true(machine_counters_allowed(restricted, with_perfmon));
    assert_true(machine_counters_allowed("RmProfilingAdminOnly: 0\n", user));
    assert_true(machine_counters_allowed("", user));
}

static void a_blocked_lock_folder_is_noticed(void **state G_GNUC_UNUSED)
{
    g_autofree char *temp = g_dir_make_tmp(NULL, NULL);
    g_autofree char *vendor = g_build_filename(temp, "nvidia", NULL);
    assert_true(machine_ncu_lock_usable(temp));
    assert_true(file_replace(vendor, "", NULL));
    assert_false(machine_ncu_lock_usable(temp));
    folder_remove(temp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_need_an_open_driver_or_an_administrator),
        cmocka_unit_test(a_blocked_lock_folder_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
