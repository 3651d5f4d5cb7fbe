#include "report/analysis/ncu/kernel_totals.h"

#include <math.h>

#include "report/format.h"
#include "report/order.h"

#define KERNELS_MAX 100
#define BOUND_COUNT (BOUND_LATENCY + 1)

const Shape kernel_total_shape =
    SHAPE(KernelTotal, FIELD(KernelTotal, name), FIELD(KernelTotal, short_name),
          FIELD(KernelTotal, count), FIELD(KernelTotal, total_ns), FIELD(KernelTotal, share),
          FIELD_OF_WORDS(KernelTotal, bound, bound_words), FIELD(KernelTotal, launch),
          FIELD(KernelTotal, message));

typedef struct {
    int64_t count;
    int64_t total_ns;
    const GpuLaunch *longest;
} Launches;

typedef struct {
    Launches all;
    Launches by_bound[BOUND_COUNT];
} KernelSum;

static void launches_add(Launches *launches, const GpuLaunch *launch)
{
    launches->count++;
    launches->total_ns = ncu_add(launches->total_ns, launch->duration_ns);
    if (!launches->longest || launch->duration_ns > launches->longest->duration_ns) {
        launches->longest = launch;
    }
}

static double sum_weight(const void *sum)
{
    return (double)((const KernelSum *)sum)->all.total_ns;
}

static KernelTotal describe(Pool *pool, const KernelSum *sum, int64_t whole_ns)
{
    const Launches *all = &sum->all;
    const Launches *most = &sum->by_bound[launch_bound(all->longest)];
    for (size_t bound = 0; bound < BOUND_COUNT; bound++) {
        most = sum->by_bound[bound].total_ns > most->total_ns ? &sum->by_bound[bound] : most;
    }
    const GpuLaunch *launch = most->longest;
    bool is_timed = all->longest->duration_ns != NO_NUMBER;
    g_autoptr(GString) text = g_string_new(is_timed ? "takes " : "was not timed");
    if (is_timed) {
        g_string_append_printf(text, "%s (%s of the kernel time)", format_ns(all->total_ns).text,
                               format_share((double)all->total_ns, (double)whole_ns).text);
    }
    g_string_append_printf(text, " in %s launch%s. %s", format_count(all->count).text,
                           all->count == 1 ? "" : "es", launch_describe_bound(pool, launch));
    if (most->count < all->count) {
        g_string_append_printf(text,
                               " That is so for %s of them, with %s of its time; the figures are "
                               "those of launch %" G_GINT64_FORMAT ".",
                               format_count(most->count).text,
                               format_share((double)most->total_ns, (double)all->total_ns).text,
                               launch->id);
    } else if (all->count > 1 && launch_bound(launch) != BOUND_UNKNOWN) {
        g_string_append(text, " The figures are those of its longest launch.");
    }
    return (KernelTotal){
        .name = launch->name,
        .short_name = launch->short_name,
        .count = all->count,
        .total_ns = is_timed ? all->total_ns : NO_NUMBER,
        .share = is_timed ? (double)all->total_ns / (double)MAX(whole_ns, 1) : NAN,
        .bound = launch_bound(launch),
        .launch = launch->id,
        .message = pool_text(pool, text->str),
    };
}

GArray *kernel_totals(Pool *pool, const GArray *launches)
{
    g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(KernelSum));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t whole_ns = 0;
    for (guint i = 0; i < launches->len; i++) {
        const GpuLaunch *launch = list_item(launches, i);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, launch->name));
        if (place == 0) {
            place = g_array_set_size(sums, sums->len + 1)->len;
            g_hash_table_insert(places, (char *)launch->name, GUINT_TO_POINTER(place));
        }
        KernelSum *sum = list_item(sums, place - 1);
        launches_add(&sum->all, launch);
        launches_add(&sum->by_bound[launch_bound(launch)], launch);
        whole_ns = ncu_add(whole_ns, launch->duration_ns);
    }
    order_by_weight(sums, sum_weight);
    GArray *totals = pool_list(pool, sizeof(KernelTotal));
    for (guint i = 0; i < MIN(sums->len, KERNELS_MAX); i++) {
        KernelTotal total = describe(pool, list_item(sums, i), whole_ns);
        g_array_append_val(totals, total);
    }
    return totals;
}
