/* A tar archive that is made as it is sent, so that a report of any size needs no copy. */
#pragma once

#include "streamer/fetch.h"

typedef struct Archive Archive;

Archive *archive_create(void);
void archive_destroy(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_destroy)

/* Adds the regular file at `path` under `name` (at most 99 bytes), readable by everyone: the user
 * inside an image is not known. */
bool archive_add(Archive *archive, const char *path, const char *name, Error **error);

/* The archive as a request body, which can be read once. */
FetchUpload archive_upload(Archive *archive);

/* Fails if a file could not be read to the size that it had when it was added. */
bool archive_check(const Archive *archive, Error **error);
