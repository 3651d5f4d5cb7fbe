/* A server's private folder in TMPDIR. It outlives a killed daemon, and even a killed Jupyter. */
#pragma once

#include <glib.h>

/* Notes in `scratch` that it belongs to the server `owner`, whose database is in `data_folder`. */
void scratch_claim(const char *scratch, const char *owner, const char *data_folder);

/* Takes over the folders beside it that dead servers with the same database left, and returns
 * their paths. They are ours to remove. */
GStrv scratch_take_abandoned(const char *scratch, const char *owner, const char *data_folder);
