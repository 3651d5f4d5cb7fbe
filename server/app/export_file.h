/* The file that `cellsight export` writes. It appears whole or not at all. "-" is standard output.
 */
#pragma once

#include "operations/operation.h"

/* The file that a path stands for, with its links followed. */
char *export_file_target(const char *path);

/* Refuses a path that cannot be written, or at which there is a report or a manifest. */
bool export_file_check(const char *path, char *const *reports, Error **error);

/* Writes the reply of a call that has run, in place of any file at `path`. A pipe or a device is
 * written to as it is. */
bool export_file_write(const char *path, Call *call, Error **error);
