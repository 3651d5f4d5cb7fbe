#include "report/import/nsys/memo.h"

#include <string.h>

#include "report/index/hash.h"
#include "report/index/layout.h"

typedef struct {
    const void *key; /* In a stored entry, the bytes that follow it. */
    uint32_t size;
    uint32_t id;
} Entry;

static guint entry_hash(gconstpointer data)
{
    const Entry *entry = data;
    return (guint)hash_bytes(entry->key, entry->size);
}

static gboolean entry_equal(gconstpointer left, gconstpointer right)
{
    const Entry *a = left;
    const Entry *b = right;
    return a->size == b->size && memcmp(a->key, b->key, a->size) == 0;
}

Memo *memo_create(void)
{
    return g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
}

uint32_t *memo_slot(Memo *memo, const void *key, size_t size)
{
    Entry *entry = g_hash_table_lookup(memo, &(Entry){key, (uint32_t)size, NO_ID});
    if (!entry) {
        entry = g_malloc(sizeof *entry + size);
        *entry = (Entry){memcpy(entry + 1, key, size), (uint32_t)size, NO_ID};
        g_hash_table_add(memo, entry);
    }
    return &entry->id;
}

uint32_t *memo_pair(Memo *memo, int64_t first, int64_t second)
{
    int64_t key[] = {first, second};
    return memo_slot(memo, key, sizeof key);
}
