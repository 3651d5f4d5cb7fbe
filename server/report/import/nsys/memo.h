/* A map from byte strings to ids, for whatever an import must look up or make only once. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Memo Memo;

Memo *memo_create(void);
void memo_destroy(Memo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Memo, memo_destroy)

/* Where the id for `key` is kept: NO_ID at first. The place lasts as long as its entry. */
uint32_t *memo_slot(Memo *memo, const void *key, size_t size);

/* The same for a key of two numbers, and quicker. */
uint32_t *memo_pair(Memo *memo, int64_t first, int64_t second);

/* Forgets everything, if it has more entries than `count`. */
void memo_limit(Memo *memo, size_t count);
