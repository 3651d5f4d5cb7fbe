/* Writing an index, and opening one. An open one never changes, so any number of threads may query
 * it. */
#pragma once

#include "base/error.h"

typedef struct NsysIndex NsysIndex;

/* Writes the index as a file. */
bool index_write(const NsysIndex *index, const char *path, Error **error);

/* Maps an index, in a time that does not grow with its events. Fails with "stale_index" if it is
 * damaged, cut short or of another version. Damage that goes unnoticed cannot make a query crash.
 */
NsysIndex *nsys_open(const char *index_file, Error **error);

/* The same for a copy of `size` bytes in memory, but with no checksums, so that a fuzzer gets in.
 */
NsysIndex *nsys_open_memory(const void *bytes, size_t size, Error **error);

/* nsys_open checks only the small sections. This reads all the file, so do it once for each file
 * rather than for each query. Fails with "stale_index". */
bool nsys_verify(const NsysIndex *index, Error **error);

void nsys_close(NsysIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsysIndex, nsys_close)
