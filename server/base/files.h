/* Files and folders. What we write is for its owner alone: reports hold environment variables. */
#pragma once

#include "base/error.h"

#define FILE_MODE_PRIVATE 0600
#define FOLDER_MODE_PRIVATE 0700
#define FOLDER_MODE_USUAL 0777

/* A descriptor that `g_auto(Fd)` closes at the end of its scope; -1 for none. */
typedef int Fd;
void fd_close(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_close)

/* Writes all of `data`. False, with errno set, if it cannot. */
bool fd_write_all(int fd, const void *data, size_t size);

/* Replaces the file at `path` in one step. */
bool file_replace(const char *path, const char *text, Error **error);

/* All of a regular file. NULL, with errno set, if it cannot be read: EFBIG if it has more than
 * `bytes_max` bytes, EINVAL if it is a folder, a pipe or the like. */
GBytes *file_read(const char *path, int64_t bytes_max);

/* The last `bytes_max` bytes of a file, or fewer; "" if it cannot be read. */
char *file_read_tail(const char *path, int64_t bytes_max);

/* The size of the regular file at `path`, or -1 if there is none. */
int64_t file_size(const char *path);

/* Moves a file, across file systems too, and never over another: a taken `to` fails with EEXIST.
 * `to` appears whole or not at all. Returns 0, or an errno value with `from` left as it was. */
int file_move(const char *from, const char *to);

/* Makes a private folder and its parents, if they are missing. */
bool folder_make(const char *path, Error **error);

/* The paths in a folder whose names match a glob, sorted. Empty if it cannot be read. */
GStrv folder_list(const char *path, const char *pattern);

/* Removes a file, or a folder with all in it. Follows no link. */
void folder_remove(const char *path);

/* The bytes that we may still write on the file system of `path`, or -1 if unknown. */
int64_t folder_free_bytes(const char *path);

/* The bytes that a file, or all in a folder, takes on its disk. Follows no link. */
int64_t folder_used_bytes(const char *path);

/* What follows `folder` in `path` ("" for the folder itself), or NULL if `path` is outside it.
 * Both must be canonical; the result points into `path`. */
const char *path_below(const char *folder, const char *path);

/* Like realpath for an absolute path, with the part that does not exist yet kept as it is. */
char *path_resolve(const char *path);

/* A path as a user typed it, without the blanks around it, and with a leading ~ or ~user, $NAME and
 * ${NAME} expanded; $$ is a dollar sign. Fails with "unknown_variable" or "unknown_user". */
char *path_expand(const char *typed, Error **error);
