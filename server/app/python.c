#include "app/python.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/process.h"

#define LAUNCHER "cellsight-python"
#define EXIT_TROUBLE 2

char *python_launcher(Error **error)
{
    g_autofree char *own = process_own_executable();
    g_autofree char *folder = g_path_get_dirname(own != NULL ? own : "/");
    g_autofree char *beside = g_build_filename(folder, LAUNCHER, NULL);
    char *found = g_find_program_in_path(access(beside, X_OK) == 0 ? beside : LAUNCHER);
    if (found == NULL) {
        error_set(error, ERROR_UNAVAILABLE, "python_missing", "Install Cellsight with pip.",
                  "This command needs Cellsight's Python package, but " LAUNCHER
                  " is neither in %s nor on PATH.",
                  folder);
    }
    return found;
}

int python_exec(const char *module, int argc, char **argv)
{
    g_autoptr(Error) error = NULL;
    g_autofree char *launcher = python_launcher(&error);
    if (launcher != NULL) {
        g_autofree const char **words = g_new0(const char *, argc + 2);
        words[0] = launcher;
        words[1] = module;
        for (int i = 1; i < argc; i++) {
            words[i + 1] = argv[i];
        }
        execv(launcher, (char *const *)words);
        error_set(&error, ERROR_UNAVAILABLE, "python_missing",
                  "If its environment was moved or removed, install Cellsight again.",
                  "Cannot start %s: %s.", launcher, g_strerror(errno));
    }
    (void)fprintf(stderr, "cellsight: %s\n%s\n", error->message, error->hint);
    return EXIT_TROUBLE;
}
