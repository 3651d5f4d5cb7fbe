/* Lays a draft's tracks out as lanes: the cells, the GPUs, page faults, counters and processes. */
#include "report/import/nsys/ranking.h"
#include "report/import/nsys/tracks.h"

typedef struct {
    Draft *draft;
    GArray *hidden_lanes;
    GArray *threads; /* Of Ranked. */
} Arranger;

static Lane *lane_at(const Draft *draft, uint32_t lane)
{
    return &g_array_index(draft->sections[SECTION_LANES], Lane, lane);
}

static int compare_streams(const void *left, const void *right)
{
    const DraftStream *a = *(DraftStream *const *)left;
    const DraftStream *b = *(DraftStream *const *)right;
    if (a->device != b->device) {
        return compare_numbers(a->device, b->device);
    }
    return a->process != b->process ? compare_numbers(a->process, b->process)
                                    : compare_numbers(a->id, b->id);
}

/* Adds one GPU, whose streams these are. */
static void add_gpu(Arranger *arranger, DraftStream *const *streams, size_t count)
{
    Draft *draft = arranger->draft;
    Gpu gpu = {.device = streams[0]->device,
               .machine_device = streams[0]->machine_device,
               .name = streams[0]->device_name};
    g_autofree char *label =
        g_strdup_printf("GPU %" G_GINT64_FORMAT "%s%s", gpu.device, gpu.name == NO_ID ? "" : ": ",
                        draft_text_at(draft, gpu.name));
    uint32_t parent =
        draft_add_group(draft, (Group){.kind = GROUP_GPU, .parent = NO_ID}, label, NO_ID);
    draft_add_shown_lane(draft, (Lane){.kind = LANE_GPU_BUSY, .group = parent});
    uint32_t first_event = (uint32_t)draft->columns[COLUMN_LABELS].count;
    bool shared = streams[0]->process != streams[count - 1]->process;

    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) title = g_string_new(NULL);
        g_string_printf(title, "Stream %" G_GINT64_FORMAT, streams[i]->id);
        if (shared) {
            g_string_append_printf(title, " of process %u",
                                   draft_process_at(draft, streams[i]->process)->pid);
        }
        uint32_t group = draft_add_group(draft, (Group){.kind = GROUP_STREAM, .parent = parent},
                                         title->str, streams[i]->process);
        draft_pack_events(draft, &streams[i]->work, LANE_GPU, group, arranger->hidden_lanes);
    }
    gpu.busy = (Run){first_event, (uint32_t)draft->columns[COLUMN_LABELS].count - first_event};
    g_array_append_val(draft->sections[SECTION_GPUS], gpu);
}

static void add_gpus(Arranger *arranger)
{
    GPtrArray *all = arranger->draft->streams;
    g_ptr_array_sort(all, compare_streams);
    DraftStream *const *streams = (DraftStream *const *)all->pdata;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && streams[end]->device == streams[first]->device) {
            end++;
        }
        add_gpu(arranger, streams + first, end - first);
    }
}

static void add_page_faults(Arranger *arranger)
{
    Draft *draft = arranger->draft;
    for (guint i = 0; i < draft->faults->len; i++) {
        DraftFaults *place = draft->faults->pdata[i];
        g_autofree char *label =
            place->device == NO_DEVICE
                ? g_strdup("Page faults on the CPU")
                : g_strdup_printf("Page faults on GPU %" G_GINT64_FORMAT, place->device);
        uint32_t group = draft_add_group(draft, (Group){.kind = GROUP_PAGE_FAULTS, .parent = NO_ID},
                                         label, NO_ID);
        draft_pack_events(draft, &place->faults, LANE_PAGE_FAULT, group, arranger->hidden_lanes);
    }
}

static void add_thread(Arranger *arranger, const Ranked *ranked, uint32_t parent,
                       TextId process_name)
{
    Draft *draft = arranger->draft;
    DraftThread *source = ranked->thread;
    Thread thread = {
        .name = source->name == NO_ID ? draft_text(draft, "Thread") : source->name,
        .process = process_name,
        .pid = draft_process_at(draft, source->process)->pid,
        .tid = source->id & ID_FIELD_MASK,
    };
    g_autofree char *label =
        g_strdup_printf("%s (%u)", draft_text_at(draft, thread.name), thread.tid);
    Group group = {.kind = GROUP_THREAD, .parent = parent, .idle = ranked->idle};
    uint32_t id = draft_add_group(draft, group, label, source->process);

    if (source->on_cpu->len > 0) {
        draft_add_shown_lane(draft, (Lane){.kind = LANE_CPU_BUSY, .group = id});
    }
    Run outermost[LANE_KIND_COUNT];
    for (LaneKind kind = LANE_FIRST_OF_THREAD; kind < LANE_KIND_COUNT; kind++) {
        outermost[kind] =
            draft_pack_events(draft, &source->events[kind], kind, id, arranger->hidden_lanes);
    }
    thread.cuda_api = outermost[LANE_CUDA_API];
    thread.os_runtime = outermost[LANE_OS_RUNTIME];
    g_array_append_val(draft->sections[SECTION_THREADS], thread);
}

static void add_processes(Arranger *arranger)
{
    Draft *draft = arranger->draft;
    const GArray *threads = arranger->threads;
    uint32_t parent = NO_ID;
    TextId name = NO_ID;
    for (guint i = 0; i < threads->len; i++) {
        const Ranked *ranked = &g_array_index(threads, Ranked, i);
        uint32_t position = ranked->thread->process;
        if (i == 0 || ranked[-1].thread->process != position) {
            const DraftProcess *process = draft_process_at(draft, position);
            name = process->name == NO_ID ? draft_text(draft, "Process") : process->name;
            g_autofree char *label =
                g_strdup_printf("%s (%u)", draft_text_at(draft, name), process->pid);
            Group group = {.kind = GROUP_PROCESS, .parent = NO_ID, .idle = ranked->idle};
            parent = draft_add_group(draft, group, label, position);
        }
        add_thread(arranger, ranked, parent, name);
    }
}

/* The next lane of `kind` from `*next` on, which there must be. Moves `*next` past it. */
static Lane *next_lane(const Draft *draft, LaneKind kind, uint32_t *next)
{
    while (lane_at(draft, *next)->kind != kind) {
        ++*next;
    }
    return lane_at(draft, (*next)++);
}

static Run pack_union(Draft *draft, Run events)
{
    draft_publish(draft);
    GArray *busy = spans_create();
    g_array_set_size(busy, events.count);
    for (uint32_t i = 0; i < events.count; i++) {
        ReportWindow span = event_window(&draft->index, events.first + i);
        *spans_at(busy, i) = (Span){span.start_ns, span.end_ns, 0, 0};
    }
    spans_unite(busy);
    return draft_pack_intervals(draft, &busy);
}

/* Until now a GPU's `busy` has been all its events. */
static void add_gpu_intervals(Draft *draft)
{
    uint32_t next = 0;
    for (guint i = 0; i < draft->sections[SECTION_GPUS]->len; i++) {
        Gpu *gpu = &g_array_index(draft->sections[SECTION_GPUS], Gpu, i);
        Lane *graph = next_lane(draft, LANE_GPU_BUSY, &next);
        /* A single lane is its own union. */
        if (lane_at(draft, next)->run.count < gpu->busy.count) {
            gpu->busy = pack_union(draft, gpu->busy);
        }
        graph->run = gpu->busy;
    }
}

static void add_thread_intervals(Draft *draft, const GArray *threads)
{
    uint32_t next = 0;
    for (guint i = 0; i < threads->len; i++) {
        DraftThread *source = g_array_index(threads, Ranked, i).thread;
        Thread *thread = &g_array_index(draft->sections[SECTION_THREADS], Thread, i);
        thread->observed = source->observed;
        thread->on_cpu = draft_pack_intervals(draft, &source->on_cpu);
        thread->runnable = draft_pack_intervals(draft, &source->runnable);
        thread->samples = draft_pack_intervals(draft, &source->samples);
        thread->python_samples = draft_pack_intervals(draft, &source->python_samples);
        thread->backtraces = draft_pack_intervals(draft, &source->backtraces);
        if (thread->on_cpu.count > 0) {
            next_lane(draft, LANE_CPU_BUSY, &next)->run = thread->on_cpu;
        }
    }
}

static void add_counter_intervals(Draft *draft)
{
    uint32_t next = 0;
    for (guint i = 0; i < draft->counters->len; i++) {
        Lane *lane = next_lane(draft, LANE_COUNTER, &next);
        GArray *steps = g_steal_pointer(&draft->counters->pdata[lane->counter]);
        lane->run = draft_pack_intervals(draft, &steps);
        g_array_index(draft->sections[SECTION_COUNTERS], Counter, lane->counter).steps = lane->run;
    }
}

void draft_arrange(Draft *draft)
{
    g_autoptr(GArray) hidden_lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_autoptr(GArray) threads = draft_rank_threads(draft);
    Arranger arranger = {draft, hidden_lanes, threads};
    draft->links = g_new(uint32_t, (size_t)draft->event_count + draft->cells->len);
    if (draft->cells->len > 0) {
        uint32_t group =
            draft_add_group(draft, (Group){.kind = GROUP_CELLS, .parent = NO_ID}, "Cells", NO_ID);
        draft_pack_events(draft, &draft->cells, LANE_CELL, group, hidden_lanes);
    }
    add_gpus(&arranger);
    add_page_faults(&arranger);
    draft_arrange_counters(draft);
    add_processes(&arranger);

    add_thread_intervals(draft, threads);
    add_counter_intervals(draft);
    add_gpu_intervals(draft);
    draft->index.overview.shown_lanes = draft->sections[SECTION_LANES]->len;
    g_array_append_vals(draft->sections[SECTION_LANES], hidden_lanes->data, hidden_lanes->len);
    draft_publish(draft);
}
