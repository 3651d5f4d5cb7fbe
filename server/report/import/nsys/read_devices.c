/* Tells which of the machine's GPUs each stream ran on. An event has only its process's CUDA number
 * for the device, and CUDA_VISIBLE_DEVICES gives each process a numbering of its own. */
#include "report/import/nsys/readers.h"

#define GPUS_TABLE "TARGET_INFO_GPU"
#define CUDA_DEVICES_TABLE "TARGET_INFO_CUDA_DEVICE"

typedef struct {
    Draft *draft;
    Memo *names; /* By the machine's number. */
} DeviceReader;

static void visit_gpu(void *data, const Value *row)
{
    DeviceReader *reader = data;
    reader->draft->recording.machine_has_gpu = true;
    *memo_pair(reader->names, value_int(row[0], 0), 0) =
        draft_text(reader->draft, value_text(row[1]));
}

static void visit_cuda_device(void *data, const Value *row)
{
    DeviceReader *reader = data;
    int64_t gpu = value_int(row[0], -1);
    if (gpu >= 0 && gpu < NO_ID) {
        int64_t device = value_int(row[2], 0);
        *memo_pair(reader->draft->machine_devices, value_int(row[1], ANY_PROCESS), device) =
            (uint32_t)gpu;
        *memo_pair(reader->draft->machine_devices, ANY_PROCESS, device) = (uint32_t)gpu;
    }
}

/* A process that the export leaves out most likely inherited the others' numbering. With none to
 * go by, the two numbers are taken to be the same. */
int64_t draft_machine_device(const Draft *draft, uint32_t pid, int64_t device)
{
    uint32_t gpu = *memo_pair(draft->machine_devices, pid, device);
    if (gpu == NO_ID) {
        gpu = *memo_pair(draft->machine_devices, ANY_PROCESS, device);
    }
    return gpu == NO_ID ? device : gpu;
}

/* Whether each CUDA number in use means one GPU, and each GPU has one such number. */
static bool processes_agree(const GPtrArray *streams)
{
    enum {
        BY_CUDA,
        BY_MACHINE
    };
    g_autoptr(Memo) first_streams = memo_create();
    for (guint i = 0; i < streams->len; i++) {
        const DraftStream *stream = streams->pdata[i];
        uint32_t *by_cuda = memo_pair(first_streams, BY_CUDA, stream->device);
        uint32_t *by_machine = memo_pair(first_streams, BY_MACHINE, stream->machine_device);
        if (*by_cuda != *by_machine) {
            return false;
        }
        *by_cuda = *by_machine = MIN(*by_cuda, i);
    }
    return true;
}

static void read_devices(Draft *draft)
{
    g_autoptr(Memo) names = memo_create();
    DeviceReader reader = {draft, names};
    draft_scan(draft, GPUS_TABLE, "id name", visit_gpu, &reader);
    draft_scan(draft, CUDA_DEVICES_TABLE, "gpuId pid cudaId", visit_cuda_device, &reader);
    for (guint i = 0; i < draft->streams->len; i++) {
        DraftStream *stream = draft->streams->pdata[i];
        uint32_t pid = draft_process_at(draft, stream->process)->pid;
        stream->machine_device = draft_machine_device(draft, pid, stream->device);
        stream->device_name = *memo_pair(names, stream->machine_device, 0);
    }
    /* CUDA's numbers are those in the user's code, so they stay unless they are ambiguous. */
    bool keeps_numbers = processes_agree(draft->streams);
    for (guint i = 0; !keeps_numbers && i < draft->streams->len; i++) {
        DraftStream *stream = draft->streams->pdata[i];
        stream->device = stream->machine_device;
    }
}

const Reader devices_reader = {STAGE_LAST, NULL, GPUS_TABLE " " CUDA_DEVICES_TABLE, read_devices};
