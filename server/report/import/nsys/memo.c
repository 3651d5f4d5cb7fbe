#include "report/import/nsys/memo.h"

#include <string.h>

#include "report/index/hash.h"
#include "report/index/layout.h"

#define RECENT_BITS 10
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    int64_t key[2];
    uint32_t *slot;
} Recent;

struct Memo {
    GHashTable *entries;
    /* Nearly every row of an export asks for a pair that an earlier one did. */
    Recent recent[1 << RECENT_BITS];
};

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
    Memo *memo = g_new0(Memo, 1);
    memo->entries = g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
    return memo;
}

void memo_destroy(Memo *memo)
{
    g_hash_table_unref(memo->entries);
    g_free(memo);
}

uint32_t *memo_slot(Memo *memo, const void *key, size_t size)
{
    Entry *entry = g_hash_table_lookup(memo->entries, &(Entry){key, (uint32_t)size, NO_ID});
    if (!entry) {
        entry = g_malloc(sizeof *entry + size);
        *entry = (Entry){memcpy(entry + 1, key, size), (uint32_t)size, NO_ID};
        g_hash_table_add(memo->entries, entry);
    }
    return &entry->id;
}

uint32_t *memo_pair(Memo *memo, int64_t first, int64_t second)
{
    uint64_t spread = (((uint64_t)first * GOLDEN_RATIO) + (uint64_t)second) * GOLDEN_RATIO;
    Recent *recent = &memo->recent[spread >> (64 - RECENT_BITS)];
    if (!recent->slot || recent->key[0] != first || recent->key[1] != second) {
        *recent = (Recent){{first, second}, NULL};
        recent->slot = memo_slot(memo, recent->key, sizeof recent->key);
    }
    return recent->slot;
}

void memo_limit(Memo *memo, size_t count)
{
    if (g_hash_table_size(memo->entries) > count) {
        g_hash_table_remove_all(memo->entries);
        memset(memo->recent, 0, sizeof memo->recent);
    }
}
