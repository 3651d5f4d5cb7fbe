/* Starts the Python of our own installation, for the subcommands that need Python's packages.
 * `cellsight-python MODULE ARGUMENTS...` calls `main` of the module `cellsight.MODULE`. The
 * installer writes that script, so its first line names the right interpreter. */
#pragma once

#include "base/error.h"

/* The path of `cellsight-python`: beside our executable, or else on PATH. */
char *python_launcher(Error **error);

/* Replaces this process with that module's `main`, which gets all of `argv` but the subcommand's
 * own word. Returns an exit status, having said why, only if it cannot. */
int python_exec(const char *module, int argc, char **argv);
