/* Finding the tools, in installations made of scripts that only tell their version. */
#include <glib/gstdio.h>
#include <string.h>

#include "../unit.h"
#include "base/files.h"
#include "tools/tool.h"

#ifdef __x86_64__
#define TARGET "target-linux-x64"
#else
#define TARGET "target-linux-sbsa-armv8"
#endif

static int make_root(void **state)
{
    *state = g_dir_make_tmp("cellsight [odd] name-XXXXXX", NULL);
    g_setenv("PATH", "/nonexistent", true);
    g_unsetenv("CONDA_PREFIX");
    g_unsetenv("CUDA_HOME");
    g_unsetenv("CUDA_PATH");
    return 0;
}

static int remove_root(void **state)
{
    folder_remove(*state);
    g_free(*state);
    return 0;
}

static void install(const char *root, const char *below, const char *version)
{
    g_autofree char *path = g_build_filename(root, below, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\necho 'NVIDIA Nsight %s %s.0'\n",
        g_str_has_suffix(path, "ncu") ? "Compute\nVersion" : "Systems version", version);
    assert_true(folder_make(folder, NULL) && file_replace(path, script, NULL));
    assert_int_equal(g_chmod(path, 0700), 0);
}

static void expect_found(ToolKind kind, const ToolPaths *paths, const char *path_end)
{
    g_autoptr(Tool) tool = tool_find(kind, paths, NULL);
    if (tool == NULL || !g_str_has_suffix(tool->path, path_end)) {
        fail_msg("found %s, not %s", tool ? tool->path : "nothing", path_end);
    }
}

static void every_layout_is_found(void **state)
{
    static const char *const layouts[] = {
        "target-linux-x64/nsys",
        "target-linux-sbsa-armv8/nsys",
        "bin/nsys",
        "nsys",
        "ncu",
        "bin/ncu",
        ("nsight-systems-2025.1/" TARGET "/nsys"),
        "nsight-compute-2025.1/ncu",
        ("nsight-compute-2025.1/host/" TARGET "/nsys"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *root = g_strdup_printf("%s/%zu/", (char *)*state, i);
        g_autofree char *program = g_strconcat(root, layouts[i], NULL);
        ToolKind kind = g_str_has_suffix(program, "ncu") ? TOOL_NCU : TOOL_NSYS;
        install(root, layouts[i], "2025.1.3");
        expect_found(kind, &(ToolPaths){root, root}, program);
        expect_found(kind, &(ToolPaths){program, program}, program);
    }
}

static void the_environment_is_searched(void **state)
{
    const char *root = *state;
    install(root, "nsight-compute-2025.9/ncu", "2025.9.0");
    install(root, "nsight-compute-2025.10/ncu", "2025.10.0");
    g_setenv("CONDA_PREFIX", root, true);
    expect_found(TOOL_NCU, &(ToolPaths){"", " "}, "2025.10/ncu");

    g_autofree char *bin = g_build_filename(root, "bin", NULL);
    g_setenv("PATH", bin, true);
    install(bin, "ncu", "2022.1.0");
    expect_found(TOOL_NCU, NULL, "2025.10/ncu");
    install(bin, "ncu", "2024.3.0");
    expect_found(TOOL_NCU, NULL, "bin/ncu");
}

static void a_path_without_the_tool_is_an_error(void **state)
{
    install(*state, "nsys", "2025.1.3");
    g_setenv("PATH", *state, true);
    g_autoptr(Error) error = NULL;
    assert_null(tool_find(TOOL_NSYS, &(ToolPaths){.nsys = "/nonexistent/nsight"}, &error));
    assert_string_equal(error->reason, "tool_not_found");
    assert_non_null(strstr(error->message, "/nonexistent/nsight"));
    assert_null(tool_find(TOOL_NSYS, &(ToolPaths){.nsys = "/bin/true"}, NULL));
}

static void an_old_tool_is_found_but_cannot_capture(void **state)
{
    install(*state, TARGET "/nsys", "2023.4.4");
    g_autoptr(Tool) nsys = tool_find(TOOL_NSYS, &(ToolPaths){.nsys = *state}, NULL);
    assert_string_equal(nsys->version, "2023.4.4");
    g_autoptr(Error) error = NULL;
    assert_false(tool_check_version(nsys, &error));
    assert_string_equal(error->reason, "tool_too_old");

    assert_null(tool_find_importer(nsys, NULL));
    install(*state, "host-linux-x64/QdstrmImporter", "");
    g_autofree char *importer = tool_find_importer(nsys, NULL);
    assert_true(g_str_has_suffix(importer, "/host-linux-x64/QdstrmImporter"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_layout_is_found, make_root, remove_root),
        cmocka_unit_test_setup_teardown(the_environment_is_searched, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_path_without_the_tool_is_an_error, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(an_old_tool_is_found_but_cannot_capture, make_root,
                                        remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
