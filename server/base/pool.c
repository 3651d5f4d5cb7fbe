#include "base/pool.h"

#define TEXT_BLOCK_BYTES 1024

typedef struct {
    void *thing;
    GDestroyNotify destroy;
} Kept;

struct Pool {
    GStringChunk *texts;
    GArray *kept;
};

Pool *pool_create(void)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){g_string_chunk_new(TEXT_BLOCK_BYTES), g_array_new(FALSE, FALSE, sizeof(Kept))};
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (pool == NULL) {
        return;
    }
    for (guint i = pool->kept->len; i-- > 0;) {
        const Kept *kept = &g_array_index(pool->kept, Kept, i);
        kept->destroy(kept->thing);
    }
    g_array_unref(pool->kept);
    g_string_chunk_free(pool->texts);
    g_free(pool);
}

void *pool_keep(Pool *pool, void *thing, GDestroyNotify destroy)
{
    if (thing != NULL) {
        g_array_append_vals(pool->kept, &(Kept){thing, destroy}, 1);
    }
    return thing;
}

const char *pool_text(Pool *pool, const char *text)
{
    return text ? g_string_chunk_insert(pool->texts, text) : NULL;
}

const char *pool_printf(Pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pool_text(pool, text);
}

GArray *pool_list(Pool *pool, size_t item_size)
{
    return pool_keep(pool, g_array_new(FALSE, TRUE, (guint)item_size),
                     (GDestroyNotify)g_array_unref);
}
