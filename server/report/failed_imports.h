/* Imports that failed, so that one is not tried again until its file or its tool has changed. Safe
 * on any thread. */
#pragma once

#include "base/error.h"

typedef struct FailedImports FailedImports;

FailedImports *failed_imports_create(void);
void failed_imports_destroy(FailedImports *failed);

/* Notes why the import of a cache entry failed, unless the cause may pass by itself, as a full disk
 * or a killed process does. `tool` is any text that changes when the tool does. */
void failed_imports_note(FailedImports *failed, const char *entry, const char *tool,
                         const Error *failure);

/* True to carry on; false, with the error that was noted, if this import has failed before. */
bool failed_imports_check(FailedImports *failed, const char *entry, const char *tool,
                          Error **error);

/* Forgets the entries whose names start with `prefix`. */
void failed_imports_forget(FailedImports *failed, const char *prefix);
