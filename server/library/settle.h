/* What earlier daemons left undone in the catalogue. */
#pragma once

#include "library/library_config.h"

/* Settles the `working` reports that nobody will finish: ours that were not resumed, and those of
 * dead servers that are not keys of `finishing`. A locked database is tried again in the
 * background, where captures that never had a manifest also get theirs. */
void library_settle(Library *library, json_t *finishing);
