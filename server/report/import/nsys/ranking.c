#include "report/import/nsys/ranking.h"

/* A thread with nothing but OS runtime calls is idle below this share of a core. */
#define IDLE_CPU_SHARE 0.05

/* Replaces a thread's context switches with its times on a core, and gives their sum. A thread
 * may be on a core when the recording starts, or when it ends. */
static int64_t pair_switches(GArray *switches, int64_t recording_end_ns)
{
    spans_sort(switches);
    guint kept = 0;
    guint count = switches->len;
    for (guint i = 0; i < count; i++) {
        Span span = *spans_at(switches, i);
        if (span.label) {
            span.end_ns = i + 1 < count ? spans_at(switches, i + 1)->start_ns
                                        : MAX(span.start_ns, recording_end_ns);
            *spans_at(switches, kept++) = span;
        } else if (i == 0) {
            span.start_ns = MIN(0, span.end_ns);
            *spans_at(switches, kept++) = span;
        }
    }
    g_array_set_size(switches, kept);
    return spans_unite(switches);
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
    int64_t length_ns =
        draft->recording.duration_ns ? draft->recording.duration_ns : draft->last_end_ns;
    g_autofree int64_t *process_events = g_new0(int64_t, draft->processes->len);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < draft->threads->len; i++) {
        DraftThread *thread = draft->threads->pdata[i];
        GArray *const *tracks = thread->tracks;
        Ranked ranked = {
            .thread = thread,
            .own_events = (int64_t)tracks[TRACK_PYTHON]->len + tracks[TRACK_NVTX]->len +
                          tracks[TRACK_CUDA_API]->len,
            .cpu_ns = pair_switches(tracks[TRACK_SWITCHES], length_ns),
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
