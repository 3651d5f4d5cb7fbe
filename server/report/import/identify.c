#include "report/import/identify.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/files.h"

#define HEAD_BYTES 100
#define HINT_FORMATS "Open a .nsys-rep, .qdrep, .qdstrm or .ncu-rep file, or nsys's .sqlite export."

/* Big-endian fields of SQLite's file header. */
#define SQLITE_PAGE_SIZE_AT 16
#define SQLITE_CHANGE_COUNT_AT 24
#define SQLITE_PAGE_COUNT_AT 28
#define SQLITE_VALID_FOR_AT 92
#define SQLITE_PAGE_SIZE_MAX 65536

typedef struct {
    const char *magic;
    size_t size;
    FileFormat format;
    const char *extension; /* Required too, for a magic that other files share. */
} Signature;

#define MAGIC(text) (text), sizeof(text) - 1

static const Signature signatures[] = {
    {MAGIC("NVIDIA Tegra Profiler Report"), FORMAT_NSYS_REPORT, ""},
    {MAGIC("U3w[END]"), FORMAT_NSYS_STREAM, ""},
    {MAGIC("SQLite format 3\0"), FORMAT_NSYS_EXPORT, ""},
    {MAGIC("NVR\0"), FORMAT_NCU_REPORT, ""},
    {MAGIC("\x28\xb5\x2f\xfd"), FORMAT_NCU_REPORT, ".ncu-repz"},
};

static int64_t read_big_endian(const uint8_t *bytes, size_t size)
{
    int64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << CHAR_BIT | bytes[i];
    }
    return value;
}

static bool export_is_truncated(const uint8_t *head, int64_t size)
{
    int64_t page_bytes = read_big_endian(head + SQLITE_PAGE_SIZE_AT, 2);
    int64_t pages = read_big_endian(head + SQLITE_PAGE_COUNT_AT, 4);
    bool count_is_valid = memcmp(head + SQLITE_CHANGE_COUNT_AT, head + SQLITE_VALID_FOR_AT, 4) == 0;
    return count_is_valid && size < pages * (page_bytes == 1 ? SQLITE_PAGE_SIZE_MAX : page_bytes);
}

static FileFormat match_signature(const char *file, const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        const Signature *signature = &signatures[i];
        if (memcmp(head, signature->magic, MIN(size, signature->size)) == 0 &&
            g_str_has_suffix(file, signature->extension)) {
            return signature->format;
        }
    }
    /* The first bytes of a stream are not documented, so its name gets the benefit of the doubt. */
    bool names_nvidia = memmem(head, size, MAGIC("NVIDIA")) != NULL;
    return names_nvidia && g_str_has_suffix(file, ".qdstrm") ? FORMAT_NSYS_STREAM : FORMAT_NONE;
}

static bool fail_foreign(const char *name, const char *head, Error **error)
{
    if (g_str_has_prefix(head, "version https://git-lfs")) {
        return error_set(error, ERROR_UNPROCESSABLE, "not_a_report", "Run `git lfs pull`.",
                         "%s is a Git LFS pointer, not the report itself.", name);
    }
    return error_set(error, ERROR_UNPROCESSABLE, "not_a_report", HINT_FORMATS,
                     "%s is not a Nsight Systems or Nsight Compute report.", name);
}

FileFormat identify_file(const char *file, struct stat *status, Error **error)
{
    g_autofree char *name = g_path_get_basename(file);
    /* Without O_NONBLOCK, a named pipe would hold us for ever. */
    g_auto(Fd) fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, status) != 0) {
        error_set_errno(error, errno, "Cannot read %s", name);
        return FORMAT_NONE;
    }
    if (!S_ISREG(status->st_mode)) {
        error_set(error, ERROR_UNPROCESSABLE, "not_a_report", HINT_FORMATS, "%s is %s.", name,
                  S_ISDIR(status->st_mode) ? "a folder, not a report" : "not a regular file");
        return FORMAT_NONE;
    }
    uint8_t head[HEAD_BYTES + 1] = {0};
    ssize_t size = read(fd, head, HEAD_BYTES);
    if (size < 0) {
        error_set_errno(error, errno, "Cannot read %s", name);
        return FORMAT_NONE;
    }
    if (size == 0) {
        error_set(error, ERROR_UNPROCESSABLE, "empty_report",
                  "If it is still being written or copied, wait and open it again. Otherwise "
                  "check that the disk has room, and record it again.",
                  "%s is empty.", name);
        return FORMAT_NONE;
    }
    FileFormat format = match_signature(file, head, (size_t)size);
    if (format == FORMAT_NONE) {
        fail_foreign(name, (const char *)head, error);
    } else if (size < HEAD_BYTES ||
               (format == FORMAT_NSYS_EXPORT && export_is_truncated(head, status->st_size))) {
        identify_fail_truncated(file, error);
        return FORMAT_NONE;
    }
    return format;
}

ToolKind identify_tool(FileFormat format)
{
    if (format == FORMAT_NONE) {
        return TOOL_NONE;
    }
    return format == FORMAT_NCU_REPORT ? TOOL_NCU : TOOL_NSYS;
}

bool identify_fail_truncated(const char *file, Error **error)
{
    g_autofree char *name = g_path_get_basename(file);
    return error_set(error, ERROR_UNPROCESSABLE, "truncated_report",
                     "If it is still being written or copied, wait and open it again. Otherwise "
                     "copy or record it again.",
                     "%s is truncated: its end is missing or damaged.", name);
}
