#include "report/analysis/changes.h"

#include <math.h>

#include "report/analysis/gpu/range_names.h"
#include "report/analysis/tables/table_rows.h"
#include "report/names.h"
#include "report/order.h"
#include "report/short_names.h"

#define FOLDS_CHUNK_BYTES 4096
/* Keeps sums and differences of absurd times from overflowing. */
#define TOTAL_NS_MAX (INT64_MAX / 4)

enum {
    BASE,
    NEW,
    SIDES
};

/* One thing, and what it cost on each side. */
typedef struct {
    const char *name;
    const char *short_name; /* NULL but for a kernel. */
    const char *base_name;
    Cost costs[SIDES];
    double squares[SIDES]; /* Of launches' durations, added up. */
} Pair;

/* What a row of any table brings to its pair. */
typedef struct {
    const char *name;
    const char *short_name;
    int64_t total_ns;
    int64_t count;
    int64_t stddev_ns;
} Entry;

/* Lines pair by their text, which survives edits above them and a new execution count. */
static Entry read_entry(Pool *pool, Timing timing, const void *row)
{
    if (timing == TIMING_REPLAYED) {
        const GpuLaunch *launch = row;
        return (Entry){launch->name, launch->short_name, ncu_amount(launch->duration_ns), 1, 0};
    }
    if (timing == TIMING_SAMPLED) {
        const LineRow *line = row;
        return (Entry){line_row_name(pool, line), NULL, line->total_ns, line->samples, 0};
    }
    const StatisticsRow *sum = row;
    return (Entry){sum->name, sum->short_name, sum->total, sum->count, sum->stddev};
}

static void pair_add(Pair *pair, int side, Timing timing, const Entry *entry)
{
    Cost *cost = &pair->costs[side];
    cost->total_ns = MIN(cost->total_ns + CLAMP(entry->total_ns, 0, TOTAL_NS_MAX), TOTAL_NS_MAX);
    cost->count += entry->count;
    if (timing == TIMING_REPLAYED) {
        pair->squares[side] += pow((double)entry->total_ns, 2);
        double of_mean = pow((double)cost->total_ns, 2) / (double)cost->count;
        cost->variance = fmax(pair->squares[side] - of_mean, 0);
    } else if (timing == TIMING_SAMPLED) {
        /* A count of samples varies by its square root. */
        cost->variance += pow((double)entry->total_ns, 2) / (double)MAX(entry->count, 1);
    } else {
        cost->variance += (double)entry->count * pow((double)entry->stddev_ns, 2);
    }
}

/* A range's folded name, which lies in `folds` if it is another. */
static const char *fold_into(GStringChunk *folds, const char *name)
{
    g_autofree char *folded = range_name_fold(name);
    return g_str_equal(folded, name) ? name : g_string_chunk_insert_const(folds, folded);
}

/* Ranges pair by their folded names, and are shown by those unless they all have one name. */
static GArray *pair_by_name(Pool *pool, const Compared *compared, const GArray *const sides[SIDES])
{
    GArray *pairs = g_array_new(false, false, sizeof(Pair));
    GStringChunk *folds =
        pool_keep(pool, g_string_chunk_new(FOLDS_CHUNK_BYTES), (GDestroyNotify)g_string_chunk_free);
    /* A position in `pairs`, plus one. */
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = BASE; side < SIDES; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            Entry entry = read_entry(pool, compared->timing, list_item(sides[side], i));
            const char *key =
                compared->kind == CHANGE_NVTX ? fold_into(folds, entry.name) : entry.name;
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            if (place == 0) {
                Pair pair = {.name = entry.name, .short_name = entry.short_name};
                place = g_array_append_val(pairs, pair)->len;
                g_hash_table_insert(places, (char *)key, GUINT_TO_POINTER(place));
            }
            Pair *pair = list_item(pairs, place - 1);
            pair->name = g_str_equal(pair->name, entry.name) ? pair->name : key;
            pair_add(pair, side, compared->timing, &entry);
        }
    }
    return pairs;
}

/* The kernels of one group that are on one side only. */
typedef struct {
    Pair *last[SIDES];
    size_t count[SIDES];
} Leftovers;

/* Pairs a kernel that went with one that appeared, where each is alone in its group: that of its
 * short name, or else one group of all. The one that went is left with no cost. */
static void pair_leftovers(GArray *pairs, bool by_short_name)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < pairs->len; i++) {
        Pair *pair = list_item(pairs, i);
        if (pair->short_name == NULL ||
            (pair->costs[BASE].count > 0) == (pair->costs[NEW].count > 0)) {
            continue;
        }
        g_autofree char *key = by_short_name ? name_shorten(pair->name) : g_strdup("");
        if (!g_hash_table_contains(groups, key)) {
            g_hash_table_insert(groups, g_strdup(key), g_new0(Leftovers, 1));
        }
        Leftovers *group = g_hash_table_lookup(groups, key);
        int side = pair->costs[BASE].count > 0 ? BASE : NEW;
        group->last[side] = pair;
        group->count[side]++;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Leftovers *group = value;
        if (group->count[BASE] == 1 && group->count[NEW] == 1) {
            group->last[NEW]->costs[BASE] = group->last[BASE]->costs[BASE];
            group->last[NEW]->base_name = group->last[BASE]->name;
            group->last[BASE]->costs[BASE] = (Cost){0};
        }
    }
}

static bool has_cost(const Pair *pair)
{
    return pair->costs[BASE].count > 0 || pair->costs[NEW].count > 0;
}

/* A short name tells a kernel only from the others of its own report. */
static void tell_kernels_apart(Pool *pool, GArray *pairs)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < pairs->len; i++) {
        Pair *pair = list_item(pairs, i);
        if (pair->short_name != NULL && has_cost(pair)) {
            g_ptr_array_add(kernels, pair);
            g_ptr_array_add(names, (char *)pair->name);
            g_hash_table_add(labels, (char *)pair->short_name);
        }
    }
    if (g_hash_table_size(labels) == kernels->len) {
        return;
    }
    g_auto(GStrv) distinct = short_names_as_written((const char *const *)names->pdata, names->len);
    for (guint i = 0; i < kernels->len; i++) {
        ((Pair *)kernels->pdata[i])->short_name = pool_text(pool, distinct[i]);
    }
}

static Cost cost_of_one(Cost cost, int64_t pieces)
{
    int64_t count = (cost.count + pieces / 2) / pieces;
    return (Cost){cost.total_ns / pieces, cost.count > 0 ? MAX(count, 1) : 0,
                  cost.variance / pow((double)pieces, 2)};
}

static Change judge_pair(const Pair *pair, const Compared *compared, const int64_t pieces[SIDES],
                         double cpu_share)
{
    Cost base = cost_of_one(pair->costs[BASE], pieces[BASE]);
    Cost new = cost_of_one(pair->costs[NEW], pieces[NEW]);
    bool is_on_cpu = compared->timing == TIMING_CPU || compared->timing == TIMING_SAMPLED;
    return (Change){
        .kind = compared->kind,
        .name = pair->name,
        .short_name = pair->short_name ? pair->short_name : pair->name,
        .base_name = pair->base_name,
        .base_count = base.count,
        .new_count = new.count,
        .difference = noise_judge(compared->timing, base, new, is_on_cpu ? cpu_share : 0),
    };
}

void changes_add(Pool *pool, GArray *changes, const Compared *compared, ComparedRows base,
                 ComparedRows new, double cpu_share)
{
    /* Sampling that was off in one capture did not make its lines go away. */
    if (compared->timing == TIMING_SAMPLED && (base.rows->len == 0 || new.rows->len == 0)) {
        return;
    }
    g_autoptr(GArray) pairs = pair_by_name(pool, compared, (const GArray *[]){base.rows, new.rows});
    pair_leftovers(pairs, true);
    /* People turn to ncu to rewrite one kernel, and its new version often has a new name. */
    if (compared->timing == TIMING_REPLAYED) {
        pair_leftovers(pairs, false);
    }
    tell_kernels_apart(pool, pairs);
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = list_item(pairs, i);
        if (has_cost(pair)) {
            Change change =
                judge_pair(pair, compared, (int64_t[]){base.pieces, new.pieces}, cpu_share);
            g_array_append_val(changes, change);
        }
    }
}

static double change_weight(const void *row)
{
    const Difference *difference = &((const Change *)row)->difference;
    double size_ns = fabs((double)difference->delta_ns);
    return difference->change == TREND_SAME ? -1 / (1 + size_ns) : size_ns;
}

void changes_order(GArray *changes)
{
    order_by_weight(changes, change_weight);
}
