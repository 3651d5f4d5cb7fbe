/* A map from byte strings to ids, for whatever an import must look up or make only once. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef GHashTable Memo;

/* Free it with g_hash_table_unref. */
Memo *memo_create(void);

/* Where the id for `key` is kept: NO_ID at first. The place lasts as long as its entry. */
uint32_t *memo_slot(Memo *memo, const void *key, size_t size);

/* The same for a key of two numbers. */
uint32_t *memo_pair(Memo *memo, int64_t first, int64_t second);
