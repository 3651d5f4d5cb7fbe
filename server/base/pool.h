/* A pool owns many small things that end together, such as the parts of one answer. Whatever these
 * functions return lives until the pool is destroyed. One thread at a time may add to a pool. */
#pragma once

#include <glib.h>

typedef struct Pool Pool;

Pool *pool_create(void);
void pool_destroy(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_destroy)

/* Takes `thing` and returns it. Things are destroyed in the reverse of this order. */
void *pool_keep(Pool *pool, void *thing, GDestroyNotify destroy);

/* A zeroed struct. */
#define pool_new(pool, Type) ((Type *)pool_keep(pool, g_new0(Type, 1), g_free))

/* A copy of `text`; NULL for NULL. */
const char *pool_text(Pool *pool, const char *text);
const char *pool_printf(Pool *pool, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An empty array, whose new items are zeroed. */
GArray *pool_list(Pool *pool, size_t item_size);
