/* Reads the names of processes and threads. */
#include <string.h>

#include "report/import/nsys/readers.h"

#define PROCESSES_TABLE "PROCESSES"
#define THREADS_TABLE "ThreadNames"

/* Replies repeat the name of a process or a thread for each thread that has it. */
#define OWNER_NAME_BYTES_MAX 255
/* On this thread a kernel waits for the GPU before a capture ends, which is no work of the user. */
#define WAIT_THREAD_NAME "cellsight-wait"

/* A thread may have had several names, and any one of them counts. */
static void visit_own_thread(void *data, const Value *row)
{
    Draft *draft = data;
    if (g_strcmp0(export_db_string(draft->db, value_int(row[1], -1)), WAIT_THREAD_NAME) == 0) {
        *memo_pair(draft->own_threads, value_int(row[0], 0), 0) = 0;
    }
}

static void read_own_threads(Draft *draft)
{
    draft_scan(draft, THREADS_TABLE, "globalTid nameId", visit_own_thread, draft);
}

const Reader own_threads_reader = {STAGE_RECORDING, NULL, THREADS_TABLE, read_own_threads};

static TextId owner_name(Draft *draft, const char *name)
{
    g_autofree char *cut = g_strndup(name, OWNER_NAME_BYTES_MAX);
    draft->losses[LOSS_LONG_TEXT] += name && name[strlen(cut)] != '\0';
    return draft_text(draft, cut);
}

/* The export names every process and thread of the machine. Only those with events are kept. */
static void visit_process_name(void *data, const Value *row)
{
    Draft *draft = data;
    uint64_t key = (uint64_t)value_int(row[0], 0) >> ID_FIELD_BITS;
    uint32_t position = *memo_slot(draft->process_ids, &key, sizeof key);
    const char *name = value_text(row[1]);
    if (position != NO_ID && name) {
        g_autofree char *base = g_path_get_basename(name);
        g_array_index(draft->processes, DraftProcess, position).name = owner_name(draft, base);
    }
}

static void visit_thread_name(void *data, const Value *row)
{
    Draft *draft = data;
    int64_t id = value_int(row[0], 0);
    uint32_t position = *memo_pair(draft->thread_ids, id, 0);
    if (position != NO_ID) {
        DraftThread *thread = draft->threads->pdata[position];
        thread->name = owner_name(draft, export_db_string(draft->db, value_int(row[1], -1)));
    }
}

static void read_owner_names(Draft *draft)
{
    draft_scan(draft, PROCESSES_TABLE, "globalPid name", visit_process_name, draft);
    draft_scan(draft, THREADS_TABLE, "globalTid nameId", visit_thread_name, draft);
}

const Reader owner_names_reader = {STAGE_LAST, NULL, PROCESSES_TABLE " " THREADS_TABLE,
                                   read_owner_names};
