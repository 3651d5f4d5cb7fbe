/* Lays a draft's tracks out as lanes: the cells, then each GPU, then each process. */
#include "report/import/nsys/ranking.h"

/* Bare intervals go behind all events, so they wait here with the runs that will point at them. */
typedef struct {
    GArray *spans;
    uint32_t lane; /* Or NO_ID, like the next two. */
    uint32_t gpu;
    uint32_t thread;
} Intervals;

typedef struct {
    Draft *draft;
    GArray *hidden_lanes;
    GArray *intervals;
} Arranger;

static uint32_t add_group(Draft *draft, Group group, const char *label, uint32_t process)
{
    group.label = draft_text(draft, label);
    g_array_append_val(draft->sections[SECTION_GROUPS], group);
    g_array_append_val(draft->group_owners, process);
    return draft->group_owners->len - 1;
}

static uint32_t add_shown_lane(Draft *draft, Lane lane)
{
    lane.shown_as = draft->sections[SECTION_LANES]->len;
    g_array_append_val(draft->sections[SECTION_LANES], lane);
    return lane.shown_as;
}

static Lane *lane_at(const Draft *draft, uint32_t lane)
{
    return &g_array_index(draft->sections[SECTION_LANES], Lane, lane);
}

typedef struct {
    int64_t free_from_ns;
    uint32_t count;
} Level;

/* Puts each of the sorted spans on the first level that is free. Among the levels too deep to be
 * shown only one is tried, in turn, so that the work stays linear. */
static GArray *assign_depths(const GArray *spans, uint32_t *depths)
{
    GArray *levels = g_array_new(FALSE, TRUE, sizeof(Level));
    uint32_t turn = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        uint32_t depth = 0;
        while (depth < MIN(levels->len, DEPTH_SHOWN) &&
               g_array_index(levels, Level, depth).free_from_ns > span->start_ns) {
            depth++;
        }
        if (depth == DEPTH_SHOWN && depth < levels->len) {
            depth += turn++ % (levels->len - DEPTH_SHOWN);
            bool taken = g_array_index(levels, Level, depth).free_from_ns > span->start_ns;
            depth = taken ? levels->len : depth;
        }
        if (depth == levels->len) {
            g_array_set_size(levels, depth + 1);
        }
        Level *level = &g_array_index(levels, Level, depth);
        *level = (Level){span->end_ns, level->count + 1};
        depths[i] = depth;
    }
    return levels;
}

/* Makes room for `count` more items at the end of a section. */
static void *extend(Draft *draft, SectionId id, guint count)
{
    GArray *section = draft->sections[id];
    size_t old_bytes = section->len * section_item_size(id);
    g_array_set_size(section, section->len + count);
    return section->data + old_bytes;
}

/* Moves a track's events into one lane for each depth, and frees it. Gives the outermost run. */
static Run add_lanes(Arranger *arranger, GArray **track, LaneKind kind, uint32_t group)
{
    Draft *draft = arranger->draft;
    g_autoptr(GArray) spans = g_steal_pointer(track);
    if (spans->len == 0) {
        return (Run){0, 0};
    }
    spans_sort(spans);
    g_autofree uint32_t *depths = g_new(uint32_t, spans->len);
    g_autoptr(GArray) levels = assign_depths(spans, depths);
    uint32_t base = draft->sections[SECTION_STARTS]->len;
    Run outermost = {base, g_array_index(levels, Level, 0).count};

    g_autofree uint32_t *next = g_new0(uint32_t, levels->len);
    Lane lane = {.run.first = base, .kind = kind, .group = group};
    for (; lane.depth < levels->len; lane.depth++) {
        lane.run = (Run){run_end(lane.run), g_array_index(levels, Level, lane.depth).count};
        next[lane.depth] = lane.run.first - base;
        if (lane.depth < DEPTH_SHOWN) {
            lane.shown_as = add_shown_lane(draft, lane);
        } else {
            draft->losses[LOSS_TOO_DEEP] += lane.run.count;
            g_array_append_val(arranger->hidden_lanes, lane);
        }
    }

    int64_t *starts = extend(draft, SECTION_STARTS, spans->len);
    int64_t *ends = extend(draft, SECTION_ENDS, spans->len);
    uint32_t *labels = extend(draft, SECTION_EVENT_LABELS, spans->len);
    uint32_t *links = extend(draft, SECTION_LINKS, spans->len);
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        uint32_t place = next[depths[i]]++;
        starts[place] = span->start_ns;
        ends[place] = span->end_ns;
        labels[place] = span->label;
        links[place] = span->link;
    }
    return outermost;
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

/* The union of all events from `first_event` on. */
static GArray *unite_events(Draft *draft, uint32_t first_event)
{
    draft_publish(draft);
    GArray *busy = spans_create();
    for (uint32_t i = first_event; i < draft->sections[SECTION_STARTS]->len; i++) {
        spans_add(busy, (Span){event_start(&draft->index, i), event_end(&draft->index, i), 0, 0});
    }
    spans_unite(busy);
    return busy;
}

/* Adds one GPU, whose streams these are. */
static void add_gpu(Arranger *arranger, DraftStream *const *streams, size_t count)
{
    Draft *draft = arranger->draft;
    Gpu gpu = {.device = streams[0]->device, .name = streams[0]->device_name};
    g_autofree char *label =
        g_strdup_printf("GPU %" G_GINT64_FORMAT "%s%s", gpu.device, gpu.name == NO_ID ? "" : ": ",
                        draft_text_at(draft, gpu.name));
    uint32_t parent = add_group(draft, (Group){.kind = GROUP_GPU, .parent = NO_ID}, label, NO_ID);
    uint32_t graph = add_shown_lane(draft, (Lane){.kind = LANE_GPU_BUSY, .group = parent});
    uint32_t first_event = draft->sections[SECTION_STARTS]->len;
    bool shared = streams[0]->process != streams[count - 1]->process;

    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) title = g_string_new(NULL);
        g_string_printf(title, "Stream %" G_GINT64_FORMAT, streams[i]->id);
        if (shared) {
            g_string_append_printf(title, " of process %u",
                                   draft_process_at(draft, streams[i]->process)->pid);
        }
        uint32_t group = add_group(draft, (Group){.kind = GROUP_STREAM, .parent = parent},
                                   title->str, streams[i]->process);
        gpu.busy = add_lanes(arranger, &streams[i]->work, LANE_GPU, group);
    }
    if (draft->sections[SECTION_LANES]->len == graph + 2) {
        lane_at(draft, graph)->run = gpu.busy; /* A single lane is its own union. */
    } else {
        Intervals busy = {unite_events(draft, first_event), graph,
                          draft->sections[SECTION_GPUS]->len, NO_ID};
        g_array_append_val(arranger->intervals, busy);
    }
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
    uint32_t id = add_group(draft, group, label, source->process);

    uint32_t position = draft->sections[SECTION_THREADS]->len;
    if (source->tracks[TRACK_SWITCHES]->len > 0) {
        uint32_t graph = add_shown_lane(draft, (Lane){.kind = LANE_CPU_BUSY, .group = id});
        Intervals on_cpu = {g_steal_pointer(&source->tracks[TRACK_SWITCHES]), graph, NO_ID,
                            position};
        g_array_append_val(arranger->intervals, on_cpu);
    }
    Intervals samples = {g_steal_pointer(&source->tracks[TRACK_SAMPLES]), NO_ID, NO_ID, position};
    spans_sort(samples.spans);
    g_array_append_val(arranger->intervals, samples);

    add_lanes(arranger, &source->tracks[TRACK_PYTHON], LANE_PYTHON, id);
    add_lanes(arranger, &source->tracks[TRACK_NVTX], LANE_NVTX, id);
    thread.cuda_api = add_lanes(arranger, &source->tracks[TRACK_CUDA_API], LANE_CUDA_API, id);
    thread.os_runtime = add_lanes(arranger, &source->tracks[TRACK_OS_RUNTIME], LANE_OS_RUNTIME, id);
    g_array_append_val(draft->sections[SECTION_THREADS], thread);
}

static void add_processes(Arranger *arranger)
{
    Draft *draft = arranger->draft;
    g_autoptr(GArray) threads = draft_rank_threads(draft);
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
            parent = add_group(draft, group, label, position);
        }
        add_thread(arranger, ranked, parent, name);
    }
}

/* Takes the spans. */
static void place_intervals(Draft *draft, const Intervals *intervals)
{
    g_autoptr(GArray) spans = intervals->spans;
    Run run = {draft->sections[SECTION_STARTS]->len, spans->len};
    for (guint i = 0; i < spans->len; i++) {
        g_array_append_val(draft->sections[SECTION_STARTS], spans_at(spans, i)->start_ns);
        g_array_append_val(draft->sections[SECTION_ENDS], spans_at(spans, i)->end_ns);
    }
    if (intervals->lane != NO_ID) {
        lane_at(draft, intervals->lane)->run = run;
    }
    if (intervals->gpu != NO_ID) {
        g_array_index(draft->sections[SECTION_GPUS], Gpu, intervals->gpu).busy = run;
    } else {
        Thread *thread =
            &g_array_index(draft->sections[SECTION_THREADS], Thread, intervals->thread);
        *(intervals->lane != NO_ID ? &thread->on_cpu : &thread->samples) = run;
    }
}

void draft_arrange(Draft *draft)
{
    g_autoptr(GArray) hidden_lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(Intervals));
    Arranger arranger = {draft, hidden_lanes, intervals};
    if (draft->cells->len > 0) {
        uint32_t group =
            add_group(draft, (Group){.kind = GROUP_CELLS, .parent = NO_ID}, "Cells", NO_ID);
        add_lanes(&arranger, &draft->cells, LANE_CELL, group);
    }
    add_gpus(&arranger);
    add_processes(&arranger);
    for (guint i = 0; i < intervals->len; i++) {
        place_intervals(draft, &g_array_index(intervals, Intervals, i));
    }
    draft->index.overview.shown_lanes = draft->sections[SECTION_LANES]->len;
    g_array_append_vals(draft->sections[SECTION_LANES], hidden_lanes->data, hidden_lanes->len);
    draft_publish(draft);
}
