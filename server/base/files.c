#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glib-unix.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define WALK_DESCRIPTORS 16
#define COPY_CHUNK_BYTES (1 << 24)

void fd_close(Fd *fd)
{
    if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
}

bool fd_write_all(int fd, const void *data, size_t size)
{
    const char *next = data;
    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
    return true;
}

bool file_replace(const char *path, const char *text, Error **error)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    g_auto(Fd) fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, FILE_MODE_PRIVATE);
    if (fd >= 0 && fd_write_all(fd, text, strlen(text)) && rename(draft, path) == 0) {
        return true;
    }
    int code = errno;
    unlink(draft);
    return error_set_errno(error, code, "Cannot write %s", path);
}

GBytes *file_read(const char *path, int64_t bytes_max)
{
    /* Without O_NONBLOCK, a named pipe would hold us for ever. */
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || status.st_size > bytes_max) {
        errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    g_autofree char *bytes = g_malloc((size_t)status.st_size + 1);
    ssize_t size = read(fd, bytes, (size_t)status.st_size);
    return size >= 0 ? g_bytes_new_take(g_steal_pointer(&bytes), (size_t)size) : NULL;
}

char *file_read_tail(const char *path, int64_t bytes_max)
{
    int64_t size = MAX(file_size(path), 0);
    size_t wanted = (size_t)MIN(size, bytes_max);
    char *text = g_malloc0(wanted + 1);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && pread(fd, text, wanted, size - (int64_t)wanted) < 0) {
        text[0] = '\0';
    }
    return text;
}

int64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

static int file_copy(const char *from, const char *to)
{
    g_auto(Fd) source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0) {
        return errno;
    }
    g_auto(Fd) target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_PRIVATE);
    if (target < 0) {
        return errno;
    }
    ssize_t copied = 0;
    do {
        copied = sendfile(target, source, NULL, COPY_CHUNK_BYTES);
    } while (copied > 0 || (copied < 0 && errno == EINTR));
    return copied == 0 && fsync(target) == 0 ? 0 : errno;
}

/* Unlike rename, link refuses a taken name, on NFS too. */
static int file_link(const char *from, const char *to)
{
    return link(from, to) == 0 ? 0 : errno;
}

/* For a file system that has no links. */
static int file_rename_if_free(const char *from, const char *to)
{
    struct stat status;
    if (lstat(to, &status) == 0) {
        return EEXIST;
    }
    return rename(from, to) == 0 ? 0 : errno;
}

/* The draft is named after `from`, so that a move that was killed is cleared up by its repeat. */
static int file_copy_whole(const char *from, const char *to)
{
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, from, -1);
    g_autofree char *draft = g_strdup_printf("%s/.cellsight-%.16s.part", folder, key);
    unlink(draft);
    int code = file_copy(from, draft);
    if (code == 0 && file_link(draft, to) != 0) {
        code = file_rename_if_free(draft, to);
    }
    unlink(draft);
    return code;
}

int file_move(const char *from, const char *to)
{
    int code = file_link(from, to);
    if (code != 0 && code != EEXIST) {
        code = file_copy_whole(from, to);
    }
    if (code == 0) {
        unlink(from);
    }
    return code;
}

bool folder_make(const char *path, Error **error)
{
    if (g_mkdir_with_parents(path, FOLDER_MODE_PRIVATE) != 0) {
        return error_set_errno(error, errno, "Cannot make the folder %s", path);
    }
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GStrv folder_list(const char *path, const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        if (g_pattern_match_simple(pattern, name)) {
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
        }
    }
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

int64_t folder_free_bytes(const char *path)
{
    struct statvfs status;
    return statvfs(path, &status) == 0 ? (int64_t)(status.f_bavail * status.f_frsize) : -1;
}

int64_t folder_used_bytes(const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (walk == NULL) {
        return 0;
    }
    int64_t bytes = 0;
    for (const FTSENT *entry = NULL; (entry = fts_read(walk)) != NULL;) {
        bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_blocks * S_BLKSIZE : 0;
    }
    fts_close(walk);
    return bytes;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    if (strncmp(folder, path, length) != 0) {
        return NULL;
    }
    if (path[length] == '/') {
        return path + length + 1;
    }
    return path[length] == '\0' ? path + length : NULL;
}

char *path_resolve(const char *path)
{
    g_autofree char *existing = g_strdup(path);
    g_autofree char *resolved = NULL;
    while ((resolved = realpath(existing, NULL)) == NULL && !g_str_equal(existing, "/")) {
        g_autofree char *child = existing;
        existing = g_path_get_dirname(child);
    }
    return g_build_filename(resolved ? resolved : "/", path + strlen(existing), NULL);
}

static bool append_home(GString *path, const char *user, Error **error)
{
    g_autofree struct passwd *entry = *user ? g_unix_get_passwd_entry(user, NULL) : NULL;
    if (*user != '\0' && entry == NULL) {
        return error_set(error, ERROR_UNPROCESSABLE, "unknown_user",
                         "Write ~/ for your own home folder, or ./~ for a name that starts with ~.",
                         "There is no user called %s.", user);
    }
    g_string_append(path, entry != NULL ? entry->pw_dir : g_get_home_dir());
    return true;
}

/* An empty variable counts as unset, or $SCRATCH/reports would become /reports. */
static bool append_variable(GString *path, const char *name, Error **error)
{
    const char *value = g_str_equal(name, "$") ? "$" : g_getenv(name);
    if (value == NULL || *value == '\0') {
        return error_set(
            error, ERROR_UNPROCESSABLE, "unknown_variable",
            "Set it before you start Jupyter, or write the path out. $$ is a dollar sign.",
            "The variable $%s is not set in Jupyter's environment.", name);
    }
    g_string_append(path, value);
    return true;
}

static gboolean expand_match(const GMatchInfo *match, GString *path, void *failure)
{
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    return !(whole[0] == '~' ? append_home : append_variable)(path, name, (Error **)failure);
}

char *path_expand(const char *typed, Error **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    g_autoptr(GRegex) pattern = g_regex_new(
        "(?|^~([^/]*)|\\$\\{(\\w+)\\}|\\$([A-Za-z_][A-Za-z0-9_]*|\\$))", G_REGEX_RAW, 0, NULL);
    g_autoptr(Error) failure = NULL;
    g_autofree char *path =
        g_regex_replace_eval(pattern, trimmed, -1, 0, 0, expand_match, (void *)&failure, NULL);
    if (failure != NULL) {
        error_propagate(error, failure);
        return NULL;
    }
    return g_steal_pointer(&path);
}
