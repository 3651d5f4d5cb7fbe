#include "report/index/index_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "report/index/counters.h"
#include "report/index/hash.h"
#include "report/index/index.h"

#define SECTION_ALIGNMENT 8
/* Opening reads no section larger than this, so that it stays cheap. */
#define CHECKED_AT_OPEN_BYTES (128 * KIB)

static uint64_t header_checksum(const Header *header)
{
    size_t skipped = sizeof header->checksum;
    return hash_bytes((const char *)header + skipped, sizeof *header - skipped);
}

static size_t padding_after(uint64_t size)
{
    return (SECTION_ALIGNMENT - (size % SECTION_ALIGNMENT)) % SECTION_ALIGNMENT;
}

bool index_write(const NsysIndex *index, const char *path, Error **error)
{
    static const char zeros[SECTION_ALIGNMENT];
    Header header = {.magic = INDEX_MAGIC, .version = INDEX_VERSION, .overview = index->overview};
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        size_t size = index_count(index, id) * section_item_size(id);
        header.sections[id].size = size;
        header.sections[id].checksum = hash_bytes(index->sections[id].items, size);
    }
    header.checksum = header_checksum(&header);

    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE_PRIVATE);
    bool written = fd >= 0 && fd_write_all(fd, &header, sizeof header);
    for (SectionId id = 0; written && id < SECTION_COUNT; id++) {
        size_t size = header.sections[id].size;
        written = size == 0 || (fd_write_all(fd, index->sections[id].items, size) &&
                                fd_write_all(fd, zeros, padding_after(size)));
    }
    return written || error_set_errno(error, errno, "Cannot write the index %s", path);
}

static bool locate_sections(NsysIndex *index)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(index->bytes, &size);
    const Header *header = (const Header *)bytes;
    if (size < sizeof *header || header->magic != INDEX_MAGIC || header->version != INDEX_VERSION) {
        return false;
    }
    index->overview = header->overview;
    index->overview.start_ns = time_clamp(header->overview.start_ns);
    index->overview.end_ns = time_clamp(header->overview.end_ns);
    index->overview.duration_ns = time_clamp(header->overview.duration_ns);

    size_t offset = sizeof *header;
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        uint64_t length = header->sections[id].size;
        if (offset > size || length > size - offset || length % section_item_size(id) != 0) {
            return false;
        }
        index->sections[id] = (Section){bytes + offset, length / section_item_size(id)};
        offset += length + padding_after(length);
    }
    return offset == size;
}

static bool locate_columns(NsysIndex *index)
{
    for (ColumnId id = 0; id < COLUMN_ID_COUNT; id++) {
        const Section *packs = &index->sections[SECTION_PACKS + id];
        const Section *words = &index->sections[SECTION_WORDS + id];
        index->columns[id] =
            (Column){packs->items, words->items, words->count, index->overview.column_counts[id]};
        if (index->columns[id].count >= NO_ID ||
            !column_is_sound(&index->columns[id], packs->count)) {
            return false;
        }
    }
    return true;
}

static bool counts_agree(const NsysIndex *index)
{
    const Column *columns = index->columns;
    size_t intervals = columns[COLUMN_STARTS].count;
    size_t events = index_event_count(index);
    size_t projections = columns[COLUMN_PROJECTION_STARTS].count;
    size_t text_bytes = index_count(index, SECTION_TEXTS);
    return intervals == columns[COLUMN_DURATIONS].count && events <= intervals &&
           projections == columns[COLUMN_PROJECTION_ENDS].count &&
           projections == columns[COLUMN_PROJECTION_TIMES].count &&
           index_count(index, SECTION_BUSY_BEFORE) == (intervals / BLOCK_SIZE) + 1 &&
           index_count(index, SECTION_LONGEST) == index_longest_count(events) &&
           index_count(index, SECTION_NAMES) > 0 && text_bytes > 0 &&
           ((const char *)index->sections[SECTION_TEXTS].items)[text_bytes - 1] == '\0' &&
           index->overview.shown_lanes <= index_count(index, SECTION_LANES);
}

static bool run_fits(const NsysIndex *index, Run run, ColumnId id)
{
    return (uint64_t)run.first + run.count <= index->columns[id].count;
}

static bool lanes_are_sound(const NsysIndex *index)
{
    uint64_t events = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        bool graph = lane_is_graph(lane);
        if (lane->kind >= LANE_KIND_COUNT || lane->group >= index_count(index, SECTION_GROUPS) ||
            !run_fits(index, lane->run, graph ? COLUMN_STARTS : COLUMN_LABELS)) {
            return false;
        }
        events += graph ? 0 : lane->run.count;
    }
    return events == index_event_count(index);
}

static bool runs_are_sound(const NsysIndex *index)
{
    bool sound = lanes_are_sound(index);
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        const Run runs[] = {thread->on_cpu,         thread->runnable,   thread->samples,
                            thread->python_samples, thread->os_runtime, thread->cuda_api,
                            thread->backtraces};
        for (size_t run = 0; run < G_N_ELEMENTS(runs); run++) {
            sound &= run_fits(index, runs[run], COLUMN_STARTS);
        }
    }
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        Run busy = index_gpu(index, i)->busy;
        sound &= busy.count > 0 && run_fits(index, busy, COLUMN_STARTS);
    }
    for (size_t i = 0; i < index_count(index, SECTION_COUNTERS); i++) {
        sound &= run_fits(index, index_counter(index, i)->steps, COLUMN_STARTS);
    }
    return sound;
}

static bool checksums_match(const NsysIndex *index, uint64_t section_bytes_max)
{
    const Header *header = g_bytes_get_data(index->bytes, NULL);
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        uint64_t size = header->sections[id].size;
        if (size <= section_bytes_max &&
            hash_bytes(index->sections[id].items, size) != header->sections[id].checksum) {
            return false;
        }
    }
    return header->checksum == header_checksum(header);
}

static bool fail_stale(Error **error)
{
    return error_set(error, ERROR_UNPROCESSABLE, "stale_index",
                     "Open the report again, which rebuilds its index.",
                     "The report's index is damaged, or from another version of Cellsight.");
}

/* Takes `bytes`. */
static NsysIndex *open_bytes(GBytes *bytes, Error **error)
{
    g_autoptr(NsysIndex) index = g_new0(NsysIndex, 1);
    index->bytes = bytes;
    if (!locate_sections(index) || !locate_columns(index) || !counts_agree(index) ||
        !runs_are_sound(index)) {
        fail_stale(error);
        return NULL;
    }
    return g_steal_pointer(&index);
}

NsysIndex *nsys_open(const char *index_file, Error **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(index_file, FALSE, NULL);
    g_autoptr(NsysIndex) index = file ? open_bytes(g_mapped_file_get_bytes(file), error) : NULL;
    if (!index || !checksums_match(index, CHECKED_AT_OPEN_BYTES)) {
        fail_stale(error);
        return NULL;
    }
    return g_steal_pointer(&index);
}

NsysIndex *nsys_open_memory(const void *bytes, size_t size, Error **error)
{
    return open_bytes(g_bytes_new(bytes, size), error);
}

bool nsys_verify(const NsysIndex *index, Error **error)
{
    return checksums_match(index, UINT64_MAX) || fail_stale(error);
}

void nsys_close(NsysIndex *index)
{
    if (index) {
        g_bytes_unref(index->bytes);
        g_free(index);
    }
}
