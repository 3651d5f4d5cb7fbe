#include "net/producer.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    Fd fd;
    int64_t offset;
    int64_t size;
} OpenFile;

static bool file_next(void *data, GString *piece, Error **error)
{
    OpenFile *file = data;
    if (file->offset == file->size) {
        return true;
    }
    g_string_set_size(piece, (size_t)MIN(file->size - file->offset, PRODUCER_PIECE_BYTES));
    ssize_t count = TEMP_FAILURE_RETRY(pread(file->fd, piece->str, piece->len, file->offset));
    if (count < 0) {
        return error_set_errno(error, errno, "Cannot read the file");
    }
    if (count == 0) {
        return error_set(error, ERROR_CONFLICT, "file_changed", "Ask for it again.",
                         "The file became shorter while it was being sent.");
    }
    g_string_truncate(piece, (size_t)count);
    file->offset += count;
    return true;
}

static void file_destroy(void *data)
{
    g_autofree OpenFile *file = data;
    fd_close(&file->fd);
}

Producer producer_of_file(Fd fd, int64_t size)
{
    OpenFile *file = g_new(OpenFile, 1);
    *file = (OpenFile){.fd = fd, .size = size};
    return (Producer){.next = file_next, .destroy = file_destroy, .data = file};
}

void producer_finish(Producer *producer)
{
    if (producer->destroy != NULL) {
        producer->destroy(producer->data);
    }
    *producer = (Producer){0};
}
