/* Work on the catalogue that must outlast a locked or full database. */
#pragma once

#include "library/library_config.h"

/* False if it is to be tried again. */
typedef bool LibraryAttempt(Library *library, json_t *subject);

/* Makes an attempt, and says whether it succeeded. If not, it is repeated in the background, on a
 * copy of `subject`, until it does or we stop. */
bool library_persist(Library *library, LibraryAttempt *attempt, json_t *subject);

/* Whether library_stop has been called. */
bool library_is_stopping(Library *library);
