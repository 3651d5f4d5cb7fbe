#include "report/failed_imports.h"

/* Forgetting only costs another try. */
#define REMEMBERED_MAX 256

struct FailedImports {
    GMutex lock;
    GHashTable *errors; /* By entry and tool. */
};

FailedImports *failed_imports_create(void)
{
    FailedImports *failed = g_new(FailedImports, 1);
    g_mutex_init(&failed->lock);
    failed->errors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)error_destroy);
    return failed;
}

void failed_imports_destroy(FailedImports *failed)
{
    g_hash_table_unref(failed->errors);
    g_mutex_clear(&failed->lock);
    g_free(failed);
}

static bool is_lasting(const Error *failure)
{
    static const char *const passing[] = {"import_failed", "tool_not_found", "importer_missing",
                                          NULL};
    return (failure->kind == ERROR_UNPROCESSABLE || failure->kind == ERROR_TOO_LARGE) &&
           !g_strv_contains(passing, failure->reason);
}

void failed_imports_note(FailedImports *failed, const char *entry, const char *tool,
                         const Error *failure)
{
    if (!is_lasting(failure)) {
        return;
    }
    Error *copy = NULL;
    error_propagate(&copy, failure);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&failed->lock);
    if (g_hash_table_size(failed->errors) >= REMEMBERED_MAX) {
        g_hash_table_remove_all(failed->errors);
    }
    g_hash_table_insert(failed->errors, g_strconcat(entry, " ", tool, NULL), copy);
}

bool failed_imports_check(FailedImports *failed, const char *entry, const char *tool, Error **error)
{
    g_autofree char *key = g_strconcat(entry, " ", tool, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&failed->lock);
    const Error *failure = g_hash_table_lookup(failed->errors, key);
    return failure == NULL || error_propagate(error, failure);
}

static gboolean has_prefix(void *key, void *value G_GNUC_UNUSED, void *prefix)
{
    return g_str_has_prefix(key, prefix);
}

void failed_imports_forget(FailedImports *failed, const char *prefix)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&failed->lock);
    g_hash_table_foreach_remove(failed->errors, has_prefix, (void *)prefix);
}
