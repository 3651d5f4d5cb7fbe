/* Tells which of the machine's GPUs each stream ran on. An event has only its process's CUDA number
 * for the device, and CUDA_VISIBLE_DEVICES gives each process a numbering of its own. */
#include "report/import/nsys/draft.h"

#define ANY_PROCESS (-1)

typedef struct {
    Draft *draft;
    Memo *names; /* By the machine's number. */
    Memo *gpus;  /* By pid or ANY_PROCESS, and CUDA's number: the machine's number. */
} DeviceReader;

static void visit_gpu(void *data, sqlite3_value **row)
{
    DeviceReader *reader = data;
    reader->draft->recording.machine_has_gpu = true;
    *memo_pair(reader->names, value_int(row[0], 0), 0) =
        draft_text(reader->draft, value_text(row[1]));
}

static void visit_cuda_device(void *data, sqlite3_value **row)
{
    DeviceReader *reader = data;
    int64_t gpu = value_int(row[0], -1);
    if (gpu >= 0 && gpu < NO_ID) {
        int64_t device = value_int(row[2], 0);
        *memo_pair(reader->gpus, value_int(row[1], ANY_PROCESS), device) = (uint32_t)gpu;
        *memo_pair(reader->gpus, ANY_PROCESS, device) = (uint32_t)gpu;
    }
}

/* A process that the export leaves out most likely inherited the others' numbering. With none to
 * go by, the two numbers are taken to be the same. */
static int64_t machine_number(const DeviceReader *reader, const DraftStream *stream)
{
    uint32_t pid = draft_process_at(reader->draft, stream->process)->pid;
    uint32_t gpu = *memo_pair(reader->gpus, pid, stream->device);
    if (gpu == NO_ID) {
        gpu = *memo_pair(reader->gpus, ANY_PROCESS, stream->device);
    }
    return gpu == NO_ID ? stream->device : gpu;
}

/* Whether each CUDA number in use means one GPU, and each GPU has one such number. */
static bool processes_agree(const DeviceReader *reader)
{
    enum {
        BY_CUDA,
        BY_MACHINE
    };
    const GPtrArray *streams = reader->draft->streams;
    g_autoptr(GHashTable) first_streams = memo_create();
    for (guint i = 0; i < streams->len; i++) {
        const DraftStream *stream = streams->pdata[i];
        uint32_t *by_cuda = memo_pair(first_streams, BY_CUDA, stream->device);
        uint32_t *by_machine = memo_pair(first_streams, BY_MACHINE, machine_number(reader, stream));
        if (*by_cuda != *by_machine) {
            return false;
        }
        *by_cuda = *by_machine = MIN(*by_cuda, i);
    }
    return true;
}

void draft_read_devices(Draft *draft)
{
    g_autoptr(GHashTable) names = memo_create();
    g_autoptr(GHashTable) gpus = memo_create();
    DeviceReader reader = {draft, names, gpus};
    export_db_scan(draft->db, "TARGET_INFO_GPU", "id name", visit_gpu, &reader);
    export_db_scan(draft->db, "TARGET_INFO_CUDA_DEVICE", "gpuId pid cudaId", visit_cuda_device,
                   &reader);

    /* CUDA's numbers are those in the user's code, so they stay unless they are ambiguous. */
    bool keeps_numbers = processes_agree(&reader);
    for (guint i = 0; i < draft->streams->len; i++) {
        DraftStream *stream = draft->streams->pdata[i];
        int64_t gpu = machine_number(&reader, stream);
        stream->device_name = *memo_pair(names, gpu, 0);
        stream->device = keeps_numbers ? stream->device : gpu;
    }
}
