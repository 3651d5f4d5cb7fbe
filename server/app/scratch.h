/* A server's private folder in TMPDIR. It outlives a killed daemon, and even a killed Jupyter. A
 * daemon holds a lock on each such folder that it works in, until it exits. */
#pragma once

#include "base/json.h"

/* Notes in `scratch` that it belongs to the server `owner`, whose database is in `data_folder`. */
void scratch_claim(const char *scratch, const char *owner, const char *data_folder);

/* Takes over the folders beside it that dead servers with the same database left, and returns
 * their paths. They are ours to remove. A dead server whose daemon is still writing its reports
 * keeps its folder, and its name becomes a key of `finishing`. */
GStrv scratch_take_abandoned(const char *scratch, const char *owner, const char *data_folder,
                             json_t *finishing);
