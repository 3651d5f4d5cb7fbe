#include "report/analysis/changes.h"

#include <math.h>

#include "base/json.h"
#include "report/order.h"

/* Keeps sums and differences of absurd times from overflowing. */
#define TOTAL_NS_MAX (INT64_MAX / 4)

enum {
    BASE,
    NEW,
    SIDES
};

/* One thing, and what it cost on each side. */
typedef struct {
    char *name;
    const char *short_name; /* Points into a row; NULL if it is `name`. */
    const char *base_name;
    Cost costs[SIDES];
    double squares[SIDES]; /* Of launches' durations, added up. */
} Pair;

static void pair_destroy(void *data)
{
    Pair *pair = data;
    g_free(pair->name);
    g_free(pair);
}

char *changes_name_line(const json_t *row)
{
    const char *source = json_get_text(row, "source");
    if (source != NULL) {
        return g_strstrip(g_strdup(source));
    }
    return g_strdup_printf("%s:%" JSON_INTEGER_FORMAT, json_get_text(row, "file"),
                           (json_int_t)json_get_int(row, "line"));
}

static void pair_add(Pair *pair, int side, Timing timing, const json_t *row)
{
    Cost *cost = &pair->costs[side];
    bool is_launch = timing == TIMING_REPLAYED;
    int64_t total_ns = json_get_int(row, is_launch ? "duration_ns" : "total_ns");
    int64_t count =
        is_launch ? 1 : json_get_int(row, timing == TIMING_SAMPLED ? "samples" : "count");
    cost->total_ns = MIN(cost->total_ns + CLAMP(total_ns, 0, TOTAL_NS_MAX), TOTAL_NS_MAX);
    cost->count += count;
    if (is_launch) {
        pair->squares[side] += pow((double)total_ns, 2);
        double of_mean = pow((double)cost->total_ns, 2) / (double)cost->count;
        cost->variance = fmax(pair->squares[side] - of_mean, 0);
    } else if (timing == TIMING_SAMPLED) {
        /* A count of samples varies by its square root. */
        cost->variance += pow((double)total_ns, 2) / (double)MAX(count, 1);
    } else {
        cost->variance += (double)count * pow((double)json_get_int(row, "stddev_ns"), 2);
    }
}

/* Lines pair by their text, which survives edits above them and a new execution count. */
static GPtrArray *pair_by_name(Timing timing, const json_t *const sides[SIDES])
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func(pair_destroy);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < json_array_size(sides[side]); i++) {
            const json_t *row = json_array_get(sides[side], i);
            g_autofree char *name = timing == TIMING_SAMPLED ? changes_name_line(row)
                                                             : g_strdup(json_get_text(row, "name"));
            Pair *pair = g_hash_table_lookup(by_name, name);
            if (pair == NULL) {
                pair = g_new0(Pair, 1);
                pair->name = g_steal_pointer(&name);
                pair->short_name = json_get_text(row, "short_name");
                g_hash_table_insert(by_name, pair->name, pair);
                g_ptr_array_add(pairs, pair);
            }
            pair_add(pair, side, timing, row);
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
static void pair_leftovers(GPtrArray *pairs, bool by_short_name)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t i = 0; i < pairs->len; i++) {
        Pair *pair = pairs->pdata[i];
        if (pair->short_name == NULL ||
            (pair->costs[BASE].count > 0) == (pair->costs[NEW].count > 0)) {
            continue;
        }
        const char *key = by_short_name ? pair->short_name : "";
        if (!g_hash_table_contains(groups, key)) {
            g_hash_table_insert(groups, (char *)key, g_new0(Leftovers, 1));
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

static json_t *pair_to_json(const Pair *pair, const Compared *compared)
{
    json_t *change =
        json_pack("{s:s, s:s, s:s, s:s?, s:I, s:I}", "kind", compared->kind, "name", pair->name,
                  "short_name", pair->short_name ? pair->short_name : pair->name, "base_name",
                  pair->base_name, "base_count", (json_int_t)pair->costs[BASE].count, "new_count",
                  (json_int_t)pair->costs[NEW].count);
    json_object_update_new(change,
                           noise_judge(compared->timing, pair->costs[BASE], pair->costs[NEW]));
    return change;
}

void changes_add(json_t *changes, const Compared *compared, const json_t *base_rows,
                 const json_t *new_rows)
{
    /* Sampling that was off in one capture did not make its lines go away. */
    if (compared->timing == TIMING_SAMPLED &&
        (json_array_size(base_rows) == 0 || json_array_size(new_rows) == 0)) {
        return;
    }
    g_autoptr(GPtrArray) pairs =
        pair_by_name(compared->timing, (const json_t *[]){base_rows, new_rows});
    pair_leftovers(pairs, true);
    /* People turn to ncu to rewrite one kernel, and its new version often has a new name. */
    if (compared->timing == TIMING_REPLAYED) {
        pair_leftovers(pairs, false);
    }
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (pair->costs[BASE].count > 0 || pair->costs[NEW].count > 0) {
            json_array_append_new(changes, pair_to_json(pair, compared));
        }
    }
}

static double change_weight(const json_t *change)
{
    double size_ns = fabs((double)json_get_int(change, "delta_ns"));
    return g_strcmp0(json_get_text(change, "change"), "same") == 0 ? -1 / (1 + size_ns) : size_ns;
}

void changes_order(json_t *changes)
{
    order_by_weight(changes, change_weight);
}
