#include "program/mpi_library.h"

#include <unistd.h>

#include "base/files.h"
#include "base/process.h"

#define PLAIN_NAME "libmpi.so"
#define LOADER_MS 30000

/* The file that the dynamic loader would take for a name, or NULL. Nothing of it is run. */
static char *ask_loader(const char *name)
{
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", name, NULL);
    const ProcessSpec spec = {.argv = (const char *[]){"/bin/sh", NULL},
                              .env = (const char *[]){"LD_TRACE_LOADED_OBJECTS=1", preload, NULL},
                              .timeout_ms = LOADER_MS};
    g_auto(ProcessResult) result = {0};
    g_autofree char *lead = g_strconcat("\t", name, " => ", NULL);
    const char *line = process_run(&spec, &result, NULL) ? strstr(result.out, lead) : NULL;
    const char *end = line != NULL ? strstr(line, " (0x") : NULL;
    return end != NULL ? g_strndup(line + strlen(lead), (size_t)(end - line) - strlen(lead)) : NULL;
}

/* An MPI in a prefix of its own, such as conda's, is known by its launcher. */
static char *find_beside_launcher(void)
{
    g_autofree char *launcher = g_find_program_in_path("mpiexec");
    g_autofree char *folder = launcher != NULL ? g_path_get_dirname(launcher) : NULL;
    g_autofree char *file =
        folder != NULL ? g_build_filename(folder, "..", "lib", PLAIN_NAME, NULL) : NULL;
    return file != NULL ? realpath(file, NULL) : NULL;
}

static char *find_library(const char *whose)
{
    static const struct {
        const char *whose;
        const char *name;
    } libraries[] = {
        {"openmpi", "libmpi.so.40"}, {"mpich", "libmpi.so.12"}, {"mpich", "libmpich.so.12"}};
    char *file = find_beside_launcher();
    for (size_t i = 0; file == NULL && i < G_N_ELEMENTS(libraries); i++) {
        if (whose == NULL || g_str_equal(whose, libraries[i].whose)) {
            file = ask_loader(libraries[i].name);
        }
    }
    return file;
}

bool mpi_library_exists(const char *whose)
{
    g_autofree char *plain = ask_loader(PLAIN_NAME);
    g_autofree char *other = plain == NULL ? find_library(whose) : NULL;
    return plain != NULL || other != NULL;
}

GStrv mpi_library_lend(GStrv environment, const char *whose, const char *folder)
{
    g_autofree char *plain = ask_loader(PLAIN_NAME);
    g_autofree char *file = plain == NULL ? find_library(whose) : NULL;
    g_autofree char *lent = g_build_filename(folder, "lib", NULL);
    g_autofree char *link = g_build_filename(lent, PLAIN_NAME, NULL);
    if (file == NULL || !folder_make(lent, NULL) || symlink(file, link) != 0) {
        return environment;
    }
    const char *own = g_environ_getenv(environment, "LD_LIBRARY_PATH");
    g_autofree char *path =
        own != NULL && *own != '\0' ? g_strjoin(":", own, lent, NULL) : g_strdup(lent);
    return g_environ_setenv(environment, "LD_LIBRARY_PATH", path, true);
}
