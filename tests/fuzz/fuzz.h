/* What the fuzz targets share. Beside surviving, each checks what its parser promises. */
#pragma once

#include "base/error.h"
#include "base/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An input cut at each line that is "~", as an array of GBytes with at least `count_min` items.
 * Each is a copy, so that ASan sees a read past its end. */
GPtrArray *fuzz_split(const uint8_t *data, size_t size, unsigned count_min);

/* A part up to its first NUL. */
char *fuzz_text(GBytes *part);

/* Aborts unless there is an error exactly if the call failed, and a client could be sent it. */
void fuzz_check_outcome(bool succeeded, const Error *error);

/* Aborts unless `value` can be written as JSON and read back. */
void fuzz_check_json(const json_t *value);
