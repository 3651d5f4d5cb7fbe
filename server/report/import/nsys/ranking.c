#include "report/import/nsys/ranking.h"

/* A thread with nothing but OS runtime calls is idle below this share of a core. */
#define IDLE_CPU_SHARE 0.05

/* Any program calls the OS, whatever the user's code does. */
static int64_t count_own_events(const DraftThread *thread)
{
    int64_t count = 0;
    for (LaneKind lane = LANE_FIRST_OF_THREAD; lane < LANE_KIND_COUNT; lane++) {
        count +=
            lane == LANE_OS_RUNTIME || lane_kind_is_overhead(lane) ? 0 : thread->events[lane]->len;
    }
    return count;
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    const int64_t keys[][2] = {
        {b->process_events, a->process_events},
        {a->thread->process, b->thread->process},
        {a->idle, b->idle},
        {b->own_events, a->own_events},
        {b->cpu_ns, a->cpu_ns},
        {a->thread->id, b->thread->id},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return compare_numbers(keys[i][0], keys[i][1]);
        }
    }
    return 0;
}

static bool is_profilers_own(const char *thread_name)
{
    return g_str_has_prefix(thread_name, "[NSys") || g_str_has_prefix(thread_name, "NSys ") ||
           g_str_has_prefix(thread_name, "CUPTI ");
}

GArray *draft_rank_threads(Draft *draft)
{
    int64_t length_ns = draft_end(draft);
    g_autofree int64_t *process_events = g_new0(int64_t, draft->processes->len);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < draft->threads->len; i++) {
        DraftThread *thread = draft->threads->pdata[i];
        Ranked ranked = {
            .thread = thread,
            .own_events = count_own_events(thread),
            .cpu_ns = draft_pair_switches(draft, thread),
        };
        bool main_thread =
            (thread->id & ID_FIELD_MASK) == draft_process_at(draft, thread->process)->pid;
        bool computes = (double)ranked.cpu_ns > IDLE_CPU_SHARE * (double)length_ns &&
                        !is_profilers_own(draft_text_at(draft, thread->name));
        ranked.idle = ranked.own_events == 0 && !computes && !main_thread;
        process_events[thread->process] += ranked.own_events;
        g_array_append_val(all, ranked);
    }
    for (guint i = 0; i < all->len; i++) {
        Ranked *ranked = &g_array_index(all, Ranked, i);
        ranked->process_events = process_events[ranked->thread->process];
    }
    g_array_sort(all, compare_ranked);
    return all;
}
