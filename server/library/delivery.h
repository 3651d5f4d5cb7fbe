/* How a capture becomes a listed report: reserve, collect, deliver. */
#pragma once

#include "library/library.h"
#include "library/pending.h"

typedef struct {
    ToolKind tool;
    const char *kernel_id;     /* NULL for a program. */
    const char *kernel_folder; /* Its current directory, or NULL. */
    const char *origin;
    char *const *args;
    /* Each of these may be NULL. */
    const char *name;
    const char *notebook;
    const char *cell_id;
    const char *source;
    const char *folder; /* Absolute. The report goes there, whatever the settings say. */
    const char *key;    /* Equal for captures of the same work, where that is no cell. */
} Reservation;

/* Chooses a free name in the output folder and lists the report as `working`. Returns its entry,
 * `{id, fields}`: all that library_deliver needs, even in a later daemon. */
json_t *library_reserve(Library *library, const Reservation *reservation, Error **error);

/* Takes back the reservation of a capture that did not start. */
void library_withdraw(Library *library, const char *id);

/* Moves `file`, and the files beside it that share its stem, to the report's place, or to a safe
 * one if that cannot be; writes its manifest, lists it as `ready` and indexes it in the background.
 * With no file, lists it as `failed` for `failure`. `fields` are more columns to set, and
 * in `for_manifest`, fields that the manifest alone gets. */
void library_deliver(Library *library, const json_t *entry, const char *file, const Error *failure,
                     json_t *fields);

/* For a resumed capture that has no file: whether the last daemon got as far as moving it to its
 * place. If so, it is listed there. */
bool library_finish_delivery(Library *library, const json_t *entry, json_t *fields);

/* Keeps `{status, outputs}` of the cell that `profile` ran. */
void library_keep_outputs(Library *library, const char *id, json_t *result);
