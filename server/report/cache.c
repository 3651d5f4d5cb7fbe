#include "report/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"

#define HASH_DIGITS 15
#define NAME_LENGTH (3 * HASH_DIGITS + 2)
#define HEXADECIMAL 16
#define SCRATCH_SUFFIX ".scratch-"
/* Forgetting only costs another check. */
#define TRUSTED_MAX 256

/* Every lock is one byte of this file, so none is ever left behind: the first bytes are the places
 * for imports, and each entry has the byte that its name hashes to. */
#define LOCKS_FILE "locks"
#define LOCK_RETRY_MS 20
/* Large reports, and imports that nobody waits for, get only some of the places. So they hold up no
 * summary, and memory stays bounded. */
#define IMPORT_PLACES 32
#define LARGE_IMPORT_PLACES 8
#define BACKGROUND_PLACES 4
#define LARGE_BACKGROUND_PLACES 2
#define LARGE_REPORT_BYTES (16 * MIB)

struct ReportCache {
    char *folder;
    int64_t bytes_max;
    FailedImports *failures;
    GMutex mutex;
    GHashTable *trusted; /* The names of entries that this process has made or checked. */
};

typedef struct {
    char name[NAME_LENGTH + 1];
    int64_t bytes;
    struct timespec used;
} Stored;

static char *hash(const char *text)
{
    char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digits[HASH_DIGITS] = '\0';
    return digits;
}

static void cache_remove(const ReportCache *cache, const char *name)
{
    g_autofree char *path = g_build_filename(cache->folder, name, NULL);
    folder_remove(path);
}

ReportCache *report_cache_create(const char *folder)
{
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "cellsight", "indexes", NULL);
    ReportCache *cache = g_new(ReportCache, 1);
    cache->folder = g_canonicalize_filename(folder ? folder : usual, NULL);
    cache->bytes_max = LIMIT_CACHE_BYTES;
    cache->trusted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cache->failures = failed_imports_create();
    g_mutex_init(&cache->mutex);
    return cache;
}

void report_cache_destroy(ReportCache *cache)
{
    if (cache != NULL) {
        g_mutex_clear(&cache->mutex);
        g_hash_table_unref(cache->trusted);
        failed_imports_destroy(cache->failures);
        g_free(cache->folder);
        g_free(cache);
    }
}

void cache_set_size(ReportCache *cache, int64_t bytes_max)
{
    cache->bytes_max = bytes_max;
}

FailedImports *report_cache_failures(ReportCache *cache)
{
    return cache->failures;
}

void report_cache_forget(ReportCache *cache, const char *file)
{
    g_autofree char *prefix = hash(file);
    failed_imports_forget(cache->failures, prefix);
    g_autoptr(GDir) folder = g_dir_open(cache->folder, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        if (strlen(name) == NAME_LENGTH && g_str_has_prefix(name, prefix)) {
            cache_remove(cache, name);
        }
    }
}

char *cache_describe_state(const struct stat *status)
{
    /* The change time catches a copy in place that keeps the size and the modification time. */
    return g_strdup_printf(
        CELLSIGHT_VERSION " %" PRIu64 " %" PRId64 " %" PRId64 ".%ld %" PRId64 ".%ld",
        (uint64_t)status->st_ino, (int64_t)status->st_size, (int64_t)status->st_mtim.tv_sec,
        status->st_mtim.tv_nsec, (int64_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

void cache_entry_init(CacheEntry *entry, ReportCache *cache, const char *file,
                      const struct stat *status, const char *variant)
{
    g_autofree char *state = cache_describe_state(status);
    g_autofree char *file_hash = hash(file);
    g_autofree char *state_hash = hash(state);
    g_autofree char *variant_hash = hash(variant);
    *entry = (CacheEntry){
        .cache = cache,
        .name = g_strjoin("-", file_hash, state_hash, variant_hash, NULL),
        .seal = {.tv_sec = status->st_ctim.tv_sec - 1},
        .report_bytes = status->st_size,
        .locks = -1,
    };
    entry->path = g_build_filename(cache->folder, entry->name, NULL);
}

void cache_entry_finish(CacheEntry *entry)
{
    if (entry->scratch != NULL) {
        folder_remove(entry->scratch);
    }
    fd_close(&entry->locks);
    g_clear_pointer(&entry->scratch, g_free);
    g_clear_pointer(&entry->name, g_free);
    g_clear_pointer(&entry->path, g_free);
}

bool cache_entry_use(const CacheEntry *entry)
{
    struct stat status;
    if (stat(entry->path, &status) != 0 || status.st_mtim.tv_sec != entry->seal.tv_sec) {
        return false;
    }
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    utimensat(AT_FDCWD, entry->path, times, 0);
    return true;
}

bool cache_entry_is_trusted(const CacheEntry *entry)
{
    g_mutex_lock(&entry->cache->mutex);
    bool is_trusted = g_hash_table_contains(entry->cache->trusted, entry->name);
    g_mutex_unlock(&entry->cache->mutex);
    return is_trusted;
}

void cache_entry_trust(const CacheEntry *entry)
{
    g_mutex_lock(&entry->cache->mutex);
    if (g_hash_table_size(entry->cache->trusted) >= TRUSTED_MAX) {
        g_hash_table_remove_all(entry->cache->trusted);
    }
    g_hash_table_add(entry->cache->trusted, g_strdup(entry->name));
    g_mutex_unlock(&entry->cache->mutex);
}

/* The byte that guards an entry and its scratch folders, from a name that starts with its own. */
static struct flock entry_lock(const char *name)
{
    g_autofree char *entry_name = g_strndup(name, NAME_LENGTH);
    g_autofree char *digits = hash(entry_name);
    off_t byte = IMPORT_PLACES + g_ascii_strtoll(digits, NULL, HEXADECIMAL);
    return (struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
}

static int count_one(const CacheEntry *entry G_GNUC_UNUSED)
{
    return 1;
}

static int count_places(const CacheEntry *entry)
{
    bool is_large = entry->report_bytes >= LARGE_REPORT_BYTES;
    if (entry->awaited != NULL && g_atomic_int_get(entry->awaited)) {
        return is_large ? LARGE_IMPORT_PLACES : IMPORT_PLACES;
    }
    return is_large ? LARGE_BACKGROUND_PLACES : BACKGROUND_PLACES;
}

/* Takes any one of `count` bytes from `lock` on. Where the file system has no locks it succeeds
 * at once: work may then be done twice, and is still right. */
static bool lock_any(const CacheEntry *entry, struct flock lock, int (*count)(const CacheEntry *),
                     const Cancel *cancel, Error **error)
{
    while (cancel_check(cancel, error)) {
        int choices = count(entry);
        for (int i = 0; i < choices; i++) {
            struct flock choice = lock;
            /* From the top, so that small imports leave the large ones' places for last. */
            choice.l_start += choices - 1 - i;
            if (fcntl(entry->locks, F_OFD_SETLK, &choice) == 0 ||
                (errno != EAGAIN && errno != EACCES)) {
                return true;
            }
        }
        struct pollfd cancelled = {.fd = cancel_fd(cancel), .events = POLLIN};
        poll(&cancelled, 1, LOCK_RETRY_MS);
    }
    return false;
}

static bool fail_to_write(const ReportCache *cache, Error **error)
{
    return error_set_errno(error, errno,
                           "Cannot write to the cache in %s, which XDG_CACHE_HOME can move",
                           cache->folder);
}

bool cache_entry_lock(CacheEntry *entry, const Cancel *cancel, Error **error)
{
    g_autofree char *path = g_build_filename(entry->cache->folder, LOCKS_FILE, NULL);
    if (g_mkdir_with_parents(entry->cache->folder, FOLDER_MODE_PRIVATE) == 0) {
        entry->locks = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE);
    }
    if (entry->locks < 0) {
        return fail_to_write(entry->cache, error);
    }
    return lock_any(entry, entry_lock(entry->name), count_one, cancel, error);
}

bool cache_entry_begin(CacheEntry *entry, const Cancel *cancel, Error **error)
{
    const struct flock first_place = {.l_type = F_WRLCK, .l_len = 1};
    if (!lock_any(entry, first_place, count_places, cancel, error)) {
        return false;
    }
    g_autofree char *scratch = g_strconcat(entry->path, SCRATCH_SUFFIX "XXXXXX", NULL);
    if (g_mkdtemp(scratch) == NULL) {
        return fail_to_write(entry->cache, error);
    }
    entry->scratch = g_steal_pointer(&scratch);
    return true;
}

/* Whether a scratch folder's import has ended. Our own lock does not count as another's. */
static bool scratch_is_dead(const CacheEntry *ours, const char *name)
{
    struct flock lock = entry_lock(name);
    return fcntl(ours->locks, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

static bool is_earlier_state(const CacheEntry *ours, const char *name)
{
    return strncmp(name, ours->name, HASH_DIGITS) == 0 &&
           strncmp(name, ours->name, 2 * HASH_DIGITS + 1) != 0;
}

/* Removes what nobody can use any more, and lists the entries that are left. */
static GArray *cache_sweep(const CacheEntry *ours)
{
    GArray *entries = g_array_new(false, false, sizeof(Stored));
    g_autoptr(GDir) folder = g_dir_open(ours->cache->folder, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *path = g_build_filename(ours->cache->folder, name, NULL);
        bool is_entry = strlen(name) == NAME_LENGTH;
        bool is_scratch = strstr(name, SCRATCH_SUFFIX) != NULL;
        struct stat status;
        if (is_entry ? is_earlier_state(ours, name) : is_scratch && scratch_is_dead(ours, name)) {
            folder_remove(path);
        } else if (is_entry && stat(path, &status) == 0) {
            Stored stored = {.bytes = status.st_size, .used = status.st_atim};
            g_strlcpy(stored.name, name, sizeof stored.name);
            g_array_append_val(entries, stored);
        }
    }
    return entries;
}

static int compare_newest_first(const void *a, const void *b)
{
    struct timespec first = ((const Stored *)a)->used;
    struct timespec second = ((const Stored *)b)->used;
    if (first.tv_sec != second.tv_sec) {
        return first.tv_sec < second.tv_sec ? 1 : -1;
    }
    return (first.tv_nsec < second.tv_nsec) - (first.tv_nsec > second.tv_nsec);
}

static void cache_trim(const CacheEntry *ours)
{
    g_autoptr(GArray) entries = cache_sweep(ours);
    g_array_sort(entries, compare_newest_first);
    int64_t bytes = file_size(ours->path);
    for (size_t i = 0; i < entries->len; i++) {
        const Stored *stored = &g_array_index(entries, Stored, i);
        if (g_str_equal(stored->name, ours->name)) {
            continue;
        }
        bytes += stored->bytes;
        if (bytes > ours->cache->bytes_max) {
            cache_remove(ours->cache, stored->name);
        }
    }
}

bool cache_entry_publish(CacheEntry *entry, const char *draft, Error **error)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, entry->seal};
    if (chmod(draft, FILE_MODE_PRIVATE) != 0 || utimensat(AT_FDCWD, draft, times, 0) != 0 ||
        rename(draft, entry->path) != 0) {
        return fail_to_write(entry->cache, error);
    }
    cache_entry_trust(entry);
    cache_trim(entry);
    return true;
}
