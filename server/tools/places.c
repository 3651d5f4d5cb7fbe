#include "tools/places.h"

#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* An installation also carries programs for remote targets; those for this processor go first. */
#ifdef __x86_64__
#define NATIVE_TARGET "target-linux-x64"
#else
#define NATIVE_TARGET "target-linux-*arm*"
#endif

/* Patterns below an installation, a CUDA toolkit or a conda environment. */
static const char *const nsys_layouts[] = {
    NATIVE_TARGET "/nsys",
    "target-linux-*/nsys",
    "bin/nsys",
    "nsys",
    "nsight-systems*/" NATIVE_TARGET "/nsys",
    "*/" NATIVE_TARGET "/nsys",
    "nsight-compute*/host/" NATIVE_TARGET "/nsys",
    NULL,
};
static const char *const ncu_layouts[] = {"ncu", "bin/ncu", "nsight-compute*/ncu", "*/ncu", NULL};

/* From the folder of ncu's script, of its binary, and of a toolkit's wrapper. */
static const char *const nsys_beside_ncu[] = {
    "host/" NATIVE_TARGET "/nsys",
    "../../host/" NATIVE_TARGET "/nsys",
    "../nsight-compute*/host/" NATIVE_TARGET "/nsys",
    NULL,
};

/* From the folder of nsys, or of a toolkit's wrapper. */
static const char *const importer_beside_nsys[] = {
    "QdstrmImporter",
    "../host-linux-*/QdstrmImporter",
    "../linux-*/QdstrmImporter",
    "../nsight-systems*/host-linux-*/QdstrmImporter",
    "../lib/nsight-systems/host-linux-*/QdstrmImporter",
    "../../../nsight-systems/host-linux-*/QdstrmImporter",
    NULL,
};

static const char *const root_variables[] = {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", NULL};

static const char *const usual_roots[] = {
    "/usr/local/cuda",
    "/opt/nvidia/nsight-*",
    "/usr/local/cuda-*",
    "/opt/cuda",
    "/usr/local/NVIDIA-Nsight-Compute*",
    "/opt/nvidia/hpc_sdk/Linux_*/*/profilers/Nsight_*",
    "/usr/lib/nsight-*",
    NULL,
};

static int newest_first(const void *left, const void *right)
{
    return strverscmp(*(char *const *)right, *(char *const *)left);
}

static void add_program(GPtrArray *found, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
        !g_ptr_array_find_with_equal_func(found, path, g_str_equal, NULL)) {
        g_ptr_array_add(found, g_strdup(path));
    }
}

static void add_matches(GPtrArray *found, const char *root_pattern, const char *const *layouts)
{
    for (; *layouts != NULL; layouts++) {
        g_autofree char *pattern = g_build_filename(root_pattern, *layouts, NULL);
        glob_t matches = {0};
        if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0) {
            qsort((void *)matches.gl_pathv, matches.gl_pathc, sizeof(char *), newest_first);
            for (size_t i = 0; i < matches.gl_pathc; i++) {
                g_autofree char *path = g_canonicalize_filename(matches.gl_pathv[i], NULL);
                add_program(found, path);
            }
        }
        globfree(&matches);
    }
}

static void add_below(GPtrArray *found, const char *folder, const char *const *layouts)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *c = folder; *c != '\0'; c++) {
        if (strchr("*?[\\", *c) != NULL) {
            g_string_append_c(literal, '\\');
        }
        g_string_append_c(literal, *c);
    }
    add_matches(found, literal->str, layouts);
}

static void add_beside(GPtrArray *found, const char *program, const char *const *layouts)
{
    g_autofree char *real = realpath(program, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : program);
    add_below(found, folder, layouts);
}

static const char *const *layouts_of(ToolKind kind)
{
    return kind == TOOL_NSYS ? nsys_layouts : ncu_layouts;
}

static void add_nsys_of_ncu(GPtrArray *found, const GPtrArray *ncus)
{
    for (unsigned i = 0; i < ncus->len; i++) {
        add_beside(found, ncus->pdata[i], nsys_beside_ncu);
    }
}

GPtrArray *places_installed(ToolKind kind, const char *installation_path)
{
    g_autofree char *typed = g_strstrip(g_strdup(installation_path));
    g_autofree char *root = g_str_has_prefix(typed, "~/")
                                ? g_build_filename(g_get_home_dir(), typed + 1, NULL)
                                : g_canonicalize_filename(typed, NULL);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    add_program(found, root);
    add_below(found, root, layouts_of(kind));
    if (kind == TOOL_NSYS) {
        add_below(found, root, (const char *const[]){nsys_beside_ncu[0], NULL});
    }
    return found;
}

static GPtrArray *search_machine(ToolKind kind)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *on_path = g_find_program_in_path(tool_name(kind));
    if (on_path != NULL) {
        g_autofree char *absolute = g_canonicalize_filename(on_path, NULL);
        add_program(found, absolute);
    }
    for (const char *const *name = root_variables; *name != NULL; name++) {
        const char *root = g_getenv(*name);
        if (root != NULL && g_path_is_absolute(root)) {
            add_below(found, root, layouts_of(kind));
        }
    }
    for (const char *const *root = usual_roots; *root != NULL; root++) {
        add_matches(found, *root, layouts_of(kind));
    }
    return found;
}

GPtrArray *places_usual(ToolKind kind, const char *ncu_path)
{
    GPtrArray *found = search_machine(kind);
    if (kind == TOOL_NSYS) {
        g_autoptr(GPtrArray) ncus =
            ncu_path ? places_installed(TOOL_NCU, ncu_path) : search_machine(TOOL_NCU);
        add_nsys_of_ncu(found, ncus);
    }
    return found;
}

GPtrArray *places_importer(const char *nsys_path)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    add_beside(found, nsys_path, importer_beside_nsys);
    return found;
}
