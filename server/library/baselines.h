/* What a capture is compared with: its cell's pinned report, or else the last whole capture. */
#pragma once

#include "library/library_config.h"
#include "store/catalog.h"

/* The id of the newest whole capture of a cell before the position `before`; or NULL. `cell_key`
 * may be NULL, here and below. */
char *baselines_last(Library *library, const char *cell_key, int64_t before);

/* The id of a report's baseline, and whether that is pinned; or NULL. */
char *baselines_find(Library *library, const CatalogRow *row, bool *is_pinned);

/* A manifest's `history` for the next capture of a cell. */
json_t *baselines_history(Library *library, const char *cell_key);

/* Pins a report as its cell's baseline, in place of any other, or takes its pin off. Fails with
 * "no_cell" or "incomplete" for one that cannot be a baseline. */
bool baselines_pin(Library *library, const char *id, bool pinned, Error **error);
