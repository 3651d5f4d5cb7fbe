/* What the library remembers of sets. Those in use are kept open. Safe on any thread. */
#pragma once

#include "base/json.h"

typedef struct ReportSet ReportSet;

typedef struct SetShelf SetShelf;

/* A set is closed once nobody has asked for it for `open_ms`. */
SetShelf *set_shelf_create(int64_t open_ms);
void set_shelf_destroy(SetShelf *shelf);

/* Remembers a copy of a set's description, in place of another. */
void set_shelf_put(SetShelf *shelf, const char *id, const json_t *description);

/* A copy of that, or NULL. */
json_t *set_shelf_describe(SetShelf *shelf, const char *id);

/* The open set, to be closed; NULL if it is not kept, or any of its files has changed. */
ReportSet *set_shelf_take(SetShelf *shelf, const char *id);

/* Keeps a set open, if it is remembered. */
void set_shelf_keep(SetShelf *shelf, const char *id, ReportSet *set);

/* Closes all sets, which stay remembered. */
void set_shelf_close_all(SetShelf *shelf);
