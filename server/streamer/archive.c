#include "streamer/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <tar.h>
#include <unistd.h>

#include "base/files.h"

#define BLOCK_BYTES 512
#define TRAILER_BYTES (2 * BLOCK_BYTES)
/* Eleven octal digits end here; larger sizes are written in base 256, as GNU tar and Go read. */
#define OCTAL_SIZE_LIMIT (INT64_C(1) << 33)

typedef struct {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type;
    char link[100], magic[TMAGLEN], version[TVERSLEN], unused[247];
} Header;
G_STATIC_ASSERT(sizeof(Header) == BLOCK_BYTES);

typedef struct {
    Header header;
    char *path;
    Fd fd;
    int64_t size;
} Member;

struct Archive {
    GArray *members;
    guint current;
    int64_t offset; /* In the current member, from the start of its header. */
    Error *failure;
};

static void member_finish(void *data)
{
    Member *member = data;
    fd_close(&member->fd);
    g_free(member->path);
}

static int64_t member_span(const Member *member)
{
    return BLOCK_BYTES + (member->size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static void write_number(char *field, size_t width, int64_t value)
{
    if (value < OCTAL_SIZE_LIMIT) {
        g_snprintf(field, width, "%0*" G_GINT64_MODIFIER "o", (int)width - 1, value);
        return;
    }
    for (size_t i = width - 1; i > 0; i--, value >>= 8) {
        field[i] = (char)(value & 0xff);
    }
    field[0] = (char)0x80;
}

static void header_fill(Header *header, const char *name, int64_t size)
{
    *header = (Header){.mode = "0000644", .uid = "0000000", .gid = "0000000", .type = REGTYPE};
    g_strlcpy(header->name, name, sizeof header->name);
    write_number(header->size, sizeof header->size, size);
    write_number(header->mtime, sizeof header->mtime, g_get_real_time() / G_USEC_PER_SEC);
    memcpy(header->magic, TMAGIC, TMAGLEN);
    memcpy(header->version, TVERSION, TVERSLEN);
    memset(header->checksum, ' ', sizeof header->checksum);
    int64_t sum = 0;
    for (size_t i = 0; i < sizeof *header; i++) {
        sum += ((const unsigned char *)header)[i];
    }
    write_number(header->checksum, sizeof header->checksum - 1, sum);
}

Archive *archive_create(void)
{
    Archive *archive = g_new0(Archive, 1);
    archive->members = g_array_new(false, false, sizeof(Member));
    g_array_set_clear_func(archive->members, member_finish);
    return archive;
}

void archive_destroy(Archive *archive)
{
    g_array_unref(archive->members);
    g_clear_pointer(&archive->failure, error_destroy);
    g_free(archive);
}

bool archive_add(Archive *archive, const char *path, const char *name, Error **error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (fd < 0 || fstat(fd, &about) != 0) {
        return error_set_errno(error, errno, "Cannot read %s", path);
    }
    if (!S_ISREG(about.st_mode)) {
        return error_set_errno(error, EINVAL, "Cannot read %s, which is not a file", path);
    }
    Member member = {.path = g_strdup(path), .fd = fd, .size = about.st_size};
    fd = -1;
    header_fill(&member.header, name, member.size);
    g_array_append_val(archive->members, member);
    return true;
}

static ssize_t member_read(const Member *member, int64_t offset, char *bytes, int64_t room,
                           Error **error)
{
    if (offset < BLOCK_BYTES) {
        int64_t size = MIN(room, BLOCK_BYTES - offset);
        memcpy(bytes, (const char *)&member->header + offset, (size_t)size);
        return size;
    }
    int64_t position = offset - BLOCK_BYTES;
    if (position >= member->size) {
        int64_t size = MIN(room, member_span(member) - offset);
        memset(bytes, 0, (size_t)size);
        return size;
    }
    ssize_t size = pread(member->fd, bytes, (size_t)MIN(room, member->size - position), position);
    if (size <= 0) {
        error_set_errno(error, size < 0 ? errno : ENODATA, "Cannot read all of %s", member->path);
        return -1;
    }
    return size;
}

static ssize_t archive_read(void *data, char *bytes, size_t room)
{
    Archive *archive = data;
    if (archive->current == archive->members->len) {
        int64_t size = MIN((int64_t)room, TRAILER_BYTES - archive->offset);
        memset(bytes, 0, (size_t)size);
        archive->offset += size;
        return size;
    }
    const Member *member = &g_array_index(archive->members, Member, archive->current);
    ssize_t size = member_read(member, archive->offset, bytes, (int64_t)room, &archive->failure);
    archive->offset += MAX(size, 0);
    if (archive->offset == member_span(member)) {
        archive->current++;
        archive->offset = 0;
    }
    return size;
}

FetchUpload archive_upload(Archive *archive)
{
    FetchUpload upload = {"application/x-tar", TRAILER_BYTES, archive_read, archive};
    for (guint i = 0; i < archive->members->len; i++) {
        upload.size += member_span(&g_array_index(archive->members, Member, i));
    }
    return upload;
}

bool archive_check(const Archive *archive, Error **error)
{
    return archive->failure == NULL || error_propagate(error, archive->failure);
}
