#include "library/output_folder.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "library/library_state.h"

char *library_output_folder(Library *library, const char *configured, Error **error)
{
    g_autofree char *expanded = path_expand(configured != NULL ? configured : ".", error);
    if (expanded == NULL) {
        error_prefix(error, "In the setting outputDirectory: ");
        return NULL;
    }
    return g_canonicalize_filename(expanded, library->root.folder);
}

static bool refuse(const char *folder, const char *cause, Error **error)
{
    return error_set(
        error, ERROR_UNPROCESSABLE, "output_folder_unusable",
        "Make it a writable folder, or choose another with the setting outputDirectory.",
        "Reports cannot be written to %s: %s.", folder, cause);
}

bool output_folder_check(const char *folder, Error **error)
{
    g_autofree char *existing = g_strdup(folder);
    struct stat status;
    while (lstat(existing, &status) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
        g_autofree char *missing = existing;
        existing = g_path_get_dirname(missing);
    }
    if (stat(existing, &status) == 0 && !S_ISDIR(status.st_mode)) {
        g_autofree char *cause = g_strdup_printf("%s is a file, not a folder",
                                                 g_str_equal(existing, folder) ? "it" : existing);
        return refuse(folder, cause, error);
    }
    if (access(existing, W_OK | X_OK) != 0) {
        return refuse(folder, g_strerror(errno), error);
    }
    if (!g_utf8_validate(folder, -1, NULL)) {
        return error_set(error, ERROR_UNPROCESSABLE, "output_folder_unusable",
                         "Rename it, or choose another with the setting outputDirectory.",
                         "The name of the folder %s is not UTF-8.", folder);
    }
    int64_t free_bytes = folder_free_bytes(existing);
    return free_bytes < 0 || free_bytes >= LIMIT_OUTPUT_FREE_BYTES ||
           error_set(error, ERROR_NO_SPACE, "disk_full",
                     "Free some space, or choose another folder with the setting outputDirectory.",
                     "There is no room for a report in %s.", folder);
}

bool output_folder_prepare(const char *folder, Error **error)
{
    int code = g_mkdir_with_parents(folder, FOLDER_MODE_USUAL) == 0 ? 0 : errno;
    return output_folder_check(folder, error) &&
           (code == 0 || refuse(folder, g_strerror(code), error));
}
