/* The folder that new reports go to. */
#pragma once

#include "library/library_config.h"

/* The absolute name, with ~ and variables expanded but no link resolved, that a value of
 * `outputDirectory` gives (NULL: the root). A relative one is under the root. */
char *library_output_folder(Library *library, const char *configured, Error **error);

/* Fails with "output_folder_unusable" or "disk_full" unless reports can be written to `folder`. A
 * missing one is judged by the nearest one above it. */
bool output_folder_check(const char *folder, Error **error);

/* Makes it if it is missing, then checks it. */
bool output_folder_prepare(const char *folder, Error **error);
