#include "app/export_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#define STANDARD_OUTPUT "-"
#define FILE_MODE_USUAL 0666
#define PERMISSION_BITS 0777
#define KEPT_SUFFIXES "\\.(nsys-rep|ncu-rep|qdrep|qdstrm|sqlite|cellsight\\.json)$"

char *export_file_target(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    return path_resolve(absolute);
}

static bool is_among(const struct stat *status, char *const *paths)
{
    for (; *paths != NULL; paths++) {
        struct stat other;
        if (stat(*paths, &other) == 0 && other.st_dev == status->st_dev &&
            other.st_ino == status->st_ino) {
            return true;
        }
    }
    return false;
}

bool export_file_check(const char *path, char *const *reports, Error **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        return error_set(error, ERROR_INVALID, "invalid_output", "Name a file in it.",
                         "%s is a folder.", path);
    }
    if (g_str_equal(path, STANDARD_OUTPUT) || (exists && !S_ISREG(status.st_mode))) {
        return true;
    }
    g_autofree char *target = export_file_target(path);
    if (g_regex_match_simple(KEPT_SUFFIXES, target, G_REGEX_RAW, 0) ||
        (exists && (is_among(&status, reports) || report_identify(target, NULL) != TOOL_NONE))) {
        return error_set(error, ERROR_CONFLICT, "output_is_report",
                         "Name another file to write, as in --html run.html.",
                         "%s is, or is named like, a report or its manifest, which an export never "
                         "replaces.",
                         path);
    }
    g_autofree char *folder = g_path_get_dirname(target);
    if (*path == '\0' || g_str_has_suffix(path, "/")) {
        return error_set(error, ERROR_INVALID, "invalid_output", "Name one, as in --html run.html.",
                         "\"%s\" is not the name of a file.", path);
    }
    return (access(folder, W_OK) == 0 && (!exists || access(target, W_OK) == 0)) ||
           error_set_errno(error, errno, "Cannot write %s", path);
}

static bool is_ending(const sigset_t *held)
{
    sigset_t pending;
    return held != NULL && sigpending(&pending) == 0 && sigandset(&pending, &pending, held) == 0 &&
           !sigisemptyset(&pending);
}

/* False, with errno set, if it cannot write, or if one of the signals that are `held` has come. */
static bool copy_reply(Call *call, int fd, const sigset_t *held)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        call_read(call, g_string_truncate(piece, 0));
        if (is_ending(held)) {
            errno = EINTR;
            return false;
        }
        if (!fd_write_all(fd, piece->str, piece->len)) {
            return false;
        }
    } while (piece->len > 0);
    return true;
}

/* The signals that would end the process. They wait until it has removed its draft. */
static sigset_t ending_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&set, signals[i]);
        }
    }
    return set;
}

/* Returns 0, or an errno value. An earlier file's permissions are kept. */
static int replace_file(const char *target, Call *call, const struct stat *earlier)
{
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(folder, ".cellsight-export-XXXXXX", NULL);
    const sigset_t held = ending_signals();
    sigset_t before;
    (void)signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    g_auto(Fd) fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, FILE_MODE_USUAL);
    if (fd >= 0 && earlier != NULL) {
        (void)fchmod(fd, earlier->st_mode & PERMISSION_BITS);
    }
    /* Over a network, a full disk may only show at fsync. */
    bool is_whole =
        fd >= 0 && copy_reply(call, fd, &held) && fsync(fd) == 0 && rename(draft, target) == 0;
    int code = is_whole ? 0 : errno;
    if (fd >= 0 && !is_whole) {
        unlink(draft);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

bool export_file_write(const char *path, Call *call, Error **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int code = 0;
    if (g_str_equal(path, STANDARD_OUTPUT)) {
        code = copy_reply(call, STDOUT_FILENO, NULL) ? 0 : errno;
    } else if (exists && !S_ISREG(status.st_mode)) {
        g_auto(Fd) fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        code = fd >= 0 && copy_reply(call, fd, NULL) ? 0 : errno;
    } else {
        g_autofree char *target = export_file_target(path);
        code = replace_file(target, call, exists ? &status : NULL);
    }
    return code == 0 || error_set_errno(error, code, "Cannot write %s", path);
}
