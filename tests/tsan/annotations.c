/* Tells ThreadSanitizer what GLib and jansson do, which it cannot see: they were compiled without
 * it, and GLib's locks are bare futexes. The linker sends our calls of each function here
 * (`--wrap`, in meson.build), and the real function still does the work. */
#include <glib.h>
#include <jansson.h>
#include <sanitizer/tsan_interface.h>
#include <stdbool.h>

const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    /* libzmq hands messages between its threads through lock-free queues, so its own calls of
     * memcpy, free and the like look unordered. None of our code runs inside it. */
    return "called_from_lib:libzmq.so\n"
           /* Only libzmq calls these two. */
           "called_from_lib:libpgm-\n"
           "called_from_lib:libsodium.so\n"
           /* Before its atomic step, each reads the count plainly, only to tell a constant. */
           "race_top:^json_incref$\n"
           "race_top:^json_decref$\n";
}

#define WRAP(function, result, ...)                                                                \
    result __real_##function(__VA_ARGS__);                                                         \
    result __wrap_##function(__VA_ARGS__);                                                         \
    result __wrap_##function(__VA_ARGS__)

WRAP(g_mutex_lock, void, GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __real_g_mutex_lock(mutex);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(g_mutex_trylock, gboolean, GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, __tsan_mutex_try_lock);
    gboolean locked = __real_g_mutex_trylock(mutex);
    __tsan_mutex_post_lock(mutex,
                           __tsan_mutex_try_lock | (locked ? 0 : __tsan_mutex_try_lock_failed), 0);
    return locked;
}

WRAP(g_mutex_unlock, void, GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __real_g_mutex_unlock(mutex);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(g_mutex_clear, void, GMutex *mutex)
{
    __tsan_mutex_destroy(mutex, 0);
    __real_g_mutex_clear(mutex);
}

/* A condition orders nothing by itself: waiting unlocks the mutex, and locks it again. */
static void begin_wait(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

static void end_wait(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(g_cond_wait, void, GCond *condition, GMutex *mutex)
{
    begin_wait(mutex);
    __real_g_cond_wait(condition, mutex);
    end_wait(mutex);
}

WRAP(g_cond_wait_until, gboolean, GCond *condition, GMutex *mutex, gint64 end_us)
{
    begin_wait(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end_us);
    end_wait(mutex);
    return signalled;
}

/* Whoever drops the last reference to an object comes after all who dropped theirs. */

WRAP(g_atomic_ref_count_dec, gboolean, gatomicrefcount *count)
{
    __tsan_release(count);
    gboolean last = __real_g_atomic_ref_count_dec(count);
    if (last) {
        __tsan_acquire(count);
    }
    return last;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    if (clear_box != NULL) {
        clear_box(box);
    }
}

WRAP(g_atomic_rc_box_release_full, void, void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

/* GBytes does not say which reference was the last. A lock that the sanitizer cannot see keeps
 * the drops in the order in which it was told of them. */
WRAP(g_bytes_unref, void, GBytes *bytes)
{
    static GMutex unseen;
    static _Thread_local int depth;
    if (bytes == NULL) {
        return;
    }
    if (depth++ == 0) {
        __real_g_mutex_lock(&unseen);
    }
    __tsan_release(bytes);
    __tsan_acquire(bytes);
    __real_g_bytes_unref(bytes);
    if (--depth == 0) {
        __real_g_mutex_unlock(&unseen);
    }
}

/* json_decref is inline, so its release is seen. */
WRAP(json_delete, void, json_t *value)
{
    __tsan_acquire((void *)&value->refcount);
    __real_json_delete(value);
}
