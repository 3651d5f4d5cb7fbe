/* The source of a reply that is sent piece by piece, so that it is never whole in memory. */
#pragma once

#include "base/files.h"

/* A good size for a piece. */
#define PRODUCER_PIECE_BYTES 65536

typedef struct {
    /* Appends the next bytes to `piece`, which is empty; appending none ends the reply. It is
     * called on the request's thread, only as fast as the client reads, and may block. */
    bool (*next)(void *data, GString *piece, Error **error);
    /* Frees `data`, whether the reply ended, failed or lost its client. May be NULL. */
    void (*destroy)(void *data);
    void *data;
} Producer;

/* Produces the first `size` bytes of the file at `fd`, which it takes. Fails if there are fewer. */
Producer producer_of_file(Fd fd, int64_t size);

/* Frees what it holds. Harmless on one that is zeroed or already finished. */
void producer_finish(Producer *producer);
