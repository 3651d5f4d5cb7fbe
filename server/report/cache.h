/* The folder of indexes, which threads and processes share.
 *
 * An entry is one file, named "<path>-<state>-<variant>" by three hashes: of the report's path, of
 * the state of its file, and of whatever else went into the entry. So a changed report never finds
 * an old entry. Entries appear by rename, and are never written again. */
#pragma once

#include <sys/stat.h>

#include "base/cancel.h"
#include "base/files.h"
#include "report/failed_imports.h"

typedef struct ReportCache ReportCache;

/* A cache in `folder`, or in the user's cache folder for NULL. Several processes may share it. */
ReportCache *report_cache_create(const char *folder);
void report_cache_destroy(ReportCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportCache, report_cache_destroy)

/* The imports that have failed in this process. */
FailedImports *report_cache_failures(ReportCache *cache);

/* Drops what is cached of `file`, failures included. */
void report_cache_forget(ReportCache *cache, const char *file);

typedef struct {
    ReportCache *cache;
    char *name;
    char *path;
    /* The time that the entry's file must show. Any write to it moves that time. */
    struct timespec seal;
    int64_t report_bytes;
    /* Set, perhaps later and by another thread, if somebody waits for the import; or NULL. */
    const int *awaited;
    Fd locks;      /* Holds this entry's locks until it is closed. */
    char *scratch; /* After cache_entry_begin, a private folder for the import. */
} CacheEntry;

#define CACHE_ENTRY_NONE {.locks = -1}

/* A text that changes whenever the file does. */
char *cache_describe_state(const struct stat *status);

void cache_entry_init(CacheEntry *entry, ReportCache *cache, const char *file,
                      const struct stat *status, const char *variant);

/* Removes the scratch folder and lets others have their turn. */
void cache_entry_finish(CacheEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CacheEntry, cache_entry_finish)

/* Whether the entry exists, untouched since it was made. If so, it counts as just used. */
bool cache_entry_use(const CacheEntry *entry);

/* Whether this process has made the entry, or has since called cache_entry_trust. A crash of the
 * machine can damage a file and leave its time alone, so any other entry deserves a full check. */
bool cache_entry_is_trusted(const CacheEntry *entry);
void cache_entry_trust(const CacheEntry *entry);

/* Waits until nobody else is making this entry. */
bool cache_entry_lock(CacheEntry *entry, const Cancel *cancel, Error **error);

/* With the entry locked, waits until few enough imports are running, and makes `scratch`. An
 * awaited import has places that no other can take. */
bool cache_entry_begin(CacheEntry *entry, const Cancel *cancel, Error **error);

/* Makes the file `draft` the entry. Then drops the entries of the report's earlier states, the
 * scratch folders of dead imports, and the least recently used entries beyond the cache's size. */
bool cache_entry_publish(CacheEntry *entry, const char *draft, Error **error);

/* Replaces LIMIT_CACHE_BYTES, before the cache is used. */
void cache_set_size(ReportCache *cache, int64_t bytes_max);
