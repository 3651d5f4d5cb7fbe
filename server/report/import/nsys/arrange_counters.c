/* Names, scales and orders the counters, and gives each a lane. */
#include "report/import/nsys/tracks.h"
#include "report/index/counters.h"

#define PERCENT 100
#define MEGA 1000000
#define MEMORY_PINNED 1

typedef struct {
    uint32_t position;
    bool is_unused; /* nsys may sample every GPU of the machine. */
    int64_t device;
    size_t rank;
} Placed;

static Counter *counter_at(const Draft *draft, uint32_t position)
{
    return &g_array_index(draft->sections[SECTION_COUNTERS], Counter, position);
}

static TextId name_memory(Draft *draft, const Counter *counter)
{
    /* By CUPTI's memory kind. */
    static const char *const kinds[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Static device", "Static managed"};
    g_autofree char *name = g_strdup_printf(
        "%s memory of process %u",
        counter->memory_kind < G_N_ELEMENTS(kinds) ? kinds[counter->memory_kind] : "Other",
        counter->pid);
    return draft_text(draft, name);
}

/* Later versions of nsys put the unit in the name, though they call hertz "[MHz]". Earlier ones
 * sampled only clocks and percentages. */
static CounterUnit metric_unit(const char *name, int64_t max)
{
    if (strstr(name, "Frequency")) {
        return max > MEGA ? UNIT_HERTZ : UNIT_UNKNOWN;
    }
    return strchr(name, '%') || (!strchr(name, '[') && max <= PERCENT) ? UNIT_PERCENT
                                                                       : UNIT_UNKNOWN;
}

/* What an expert looks at first comes first. */
static const char *const major_names[] = {"SM Active",   "SMs Active", "Tensor Active", "DRAM ",
                                          " memory of ", "SM Issue",   "Compute Warps"};

static size_t rank_of(const char *name)
{
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(major_names) && !strstr(name, major_names[rank])) {
        rank++;
    }
    return rank;
}

static Placed describe(Draft *draft, Memo *devices, uint32_t position)
{
    Counter *counter = counter_at(draft, position);
    const GArray *steps = draft->counters->pdata[position];
    for (guint i = 0; i < steps->len; i++) {
        counter->low = MIN(counter->low, span_value(spans_at(steps, i)));
        counter->high = MAX(counter->high, span_value(spans_at(steps, i)));
    }
    bool is_memory = counter->kind == COUNTER_MEMORY;
    if (is_memory || counter->name == NO_ID) {
        counter->name = is_memory ? name_memory(draft, counter) : draft_text(draft, "(unnamed)");
        counter->unit = is_memory ? UNIT_BYTES : UNIT_UNKNOWN;
    } else {
        counter->unit = metric_unit(draft_text_at(draft, counter->name), counter->high);
    }
    size_t rank = rank_of(draft_text_at(draft, counter->name));
    counter->is_minor = rank == G_N_ELEMENTS(major_names);
    if (counter->unit == UNIT_PERCENT) {
        counter->low = 0;
        counter->high = PERCENT;
    }
    uint32_t gpu = *memo_pair(devices, counter->machine_device, 0);
    const GArray *gpus = draft->sections[SECTION_GPUS];
    bool on_host = is_memory && counter->memory_kind <= MEMORY_PINNED;
    counter->device = gpu == NO_ID ? counter->machine_device : g_array_index(gpus, Gpu, gpu).device;
    counter->device = on_host ? NO_DEVICE : counter->device;
    return (Placed){position, !is_memory && gpu == NO_ID && gpus->len > 0, counter->device, rank};
}

static int compare_placed(const void *left, const void *right)
{
    const Placed *a = left;
    const Placed *b = right;
    int order = compare_numbers(a->is_unused, b->is_unused);
    order = order != 0 ? order : compare_numbers(a->device == NO_DEVICE, b->device == NO_DEVICE);
    order = order != 0 ? order : compare_numbers(a->device, b->device);
    return order != 0 ? order : compare_numbers((int64_t)a->rank, (int64_t)b->rank);
}

static uint32_t add_device_group(Draft *draft, const Placed *placed)
{
    g_autofree char *label =
        placed->device == NO_DEVICE
            ? g_strdup("Counters of the host")
            : g_strdup_printf("Counters of %sGPU %" G_GINT64_FORMAT,
                              placed->is_unused ? "the machine's unused " : "", placed->device);
    Group group = {.kind = GROUP_COUNTERS, .parent = NO_ID, .idle = placed->is_unused};
    return draft_add_group(draft, group, label, NO_ID);
}

static void add_lane(Draft *draft, const Placed *placed, uint32_t parent)
{
    Counter *counter = counter_at(draft, placed->position);
    g_autoptr(GString) label = g_string_new(draft_text_at(draft, counter->name));
    if (counter->unit != UNIT_PERCENT) {
        g_string_append_printf(label, " (up to %s)",
                               counter_format(counter->unit, (double)counter->high).text);
    }
    Group group = {.kind = GROUP_COUNTER, .parent = parent, .idle = counter->is_minor};
    counter->is_minor |= placed->is_unused;
    draft_add_shown_lane(draft, (Lane){.kind = LANE_COUNTER,
                                       .group = draft_add_group(draft, group, label->str, NO_ID),
                                       .counter = placed->position});
}

void draft_arrange_counters(Draft *draft)
{
    g_autoptr(Memo) devices = memo_create();
    for (guint i = 0; i < draft->sections[SECTION_GPUS]->len; i++) {
        *memo_pair(devices, g_array_index(draft->sections[SECTION_GPUS], Gpu, i).machine_device,
                   0) = i;
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Placed));
    for (guint i = 0; i < draft->counters->len; i++) {
        Placed placed = describe(draft, devices, i);
        g_array_append_val(all, placed);
    }
    g_array_sort(all, compare_placed);
    uint32_t parent = NO_ID;
    for (guint i = 0; i < all->len; i++) {
        const Placed *placed = &g_array_index(all, Placed, i);
        if (i == 0 || placed->device != placed[-1].device ||
            placed->is_unused != placed[-1].is_unused) {
            parent = add_device_group(draft, placed);
        }
        add_lane(draft, placed, parent);
    }
}
