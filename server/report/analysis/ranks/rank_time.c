#include "report/analysis/ranks/rank_time.h"

#include "base/clock.h"
#include "report/analysis/gpu/launch_owners.h"
#include "report/analysis/gpu/named_spans.h"
#include "report/analysis/python/own_lines.h"
#include "report/analysis/ranks/job.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "report/index/thread_lanes.h"

/* A CPU sample stands for the time until the next, unless the thread left its core for longer. */
#define SAMPLE_MAX_NS (10 * NS_PER_MS)

typedef struct {
    Pool *pool;
    const Job *job;
    const Rank *rank;
    const NsysIndex *index;
    ReportWindow window; /* On its file's clock. */
    const Cover *during;
    Spending spending;
    Spent **by_label;
} Ledger;

const Thread *rank_lead_thread(const Job *job, const Rank *rank)
{
    const NsysIndex *index = rank_index(job, rank);
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        if (job_kind(job, arrival->kind)->library == LIBRARY_MPI) {
            return thread_of_group(index, index_lane(index, arrival->lane)->group);
        }
    }
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (thread->pid == rank->pid && thread->tid == rank->pid) {
            return thread;
        }
    }
    return NULL;
}

int64_t spending_on(const Spending *spending, const char *name)
{
    const Spent *spent = g_hash_table_lookup(spending->by_name, name);
    return spent != NULL ? spent->ns : 0;
}

static Spent *find_named(Ledger *ledger, const char *name, uint32_t label, uint32_t lane)
{
    Spent *spent = g_hash_table_lookup(ledger->spending.by_name, name);
    if (spent == NULL) {
        spent = pool_new(ledger->pool, Spent);
        *spent = (Spent){pool_text(ledger->pool, name), 0, label, lane};
        g_hash_table_insert(ledger->spending.by_name, (char *)spent->name, spent);
        g_ptr_array_add(ledger->spending.items, spent);
    }
    return spent;
}

/* Hosts may keep a program in different folders, so a line goes by its file's own name. */
static char *name_label(const Ledger *ledger, uint32_t label)
{
    uint32_t name = label_name(ledger->index, label);
    if (name_kind(ledger->index, name) == KIND_PYTHON) {
        const Member *member = job_member(ledger->job, ledger->rank->member);
        OwnLine line = own_line(ledger->pool, &member->subject, label);
        g_autofree char *file = g_path_get_basename(line.file);
        return g_strdup_printf("%s:%d:%s", file, (int)line.line, line.function);
    }
    const char *text = name_short_text(ledger->index, name);
    return name_kind(ledger->index, name) == KIND_NVTX ? range_name_fold(text) : g_strdup(text);
}

static void spend(Ledger *ledger, Spent *spent, int64_t ns)
{
    spent->ns = MIN(sum_capped(spent->ns, ns), TIME_MAX_NS);
    ledger->spending.total_ns = MIN(sum_capped(ledger->spending.total_ns, ns), TIME_MAX_NS);
}

static void spend_on_label(Ledger *ledger, uint32_t label, uint32_t lane, int64_t ns)
{
    if (ns > 0 && label < index_count(ledger->index, SECTION_LABELS)) {
        if (ledger->by_label[label] == NULL) {
            g_autofree char *name = name_label(ledger, label);
            ledger->by_label[label] = find_named(ledger, name, label, lane);
        }
        spend(ledger, ledger->by_label[label], ns);
    }
}

static int64_t measure(const Ledger *ledger, ReportWindow span)
{
    int64_t offset_ns = job_member(ledger->job, ledger->rank->member)->offset_ns;
    return ledger->during != NULL ? covered_ns(ledger->during, window_shift(span, offset_ns))
                                  : window_overlap(ledger->window, span);
}

static void add_lane(Ledger *ledger, const Lane *lane, const bool *left_out)
{
    const NsysIndex *index = ledger->index;
    Run run = run_within(index, lane->run, ledger->window);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        if (left_out == NULL || !left_out[event_name(index, event)]) {
            spend_on_label(ledger, event_label(index, event), lane->shown_as,
                           measure(ledger, event_window(index, event)));
        }
    }
}

static void add_gpu_work(Ledger *ledger)
{
    const NsysIndex *index = ledger->index;
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, "^(nccl|msccl)");
    for (uint32_t id = 0; id < index->overview.shown_lanes; id++) {
        const Lane *lane = index_lane(index, id);
        if (lane->kind == LANE_GPU && rank_owns_group(ledger->job, ledger->rank, lane->group)) {
            add_lane(ledger, lane, collectives);
        }
    }
}

static void add_launching_lines(Ledger *ledger)
{
    g_autofree LineGpuTime *times =
        lines_gpu_time_of_process(ledger->index, ledger->rank->pid, ledger->window);
    for (uint32_t label = 0; label < index_count(ledger->index, SECTION_LABELS); label++) {
        spend_on_label(ledger, label, NO_ID, times[label].gpu_ns);
    }
}

static void add_functions(Ledger *ledger, const Thread *thread)
{
    const NsysIndex *index = ledger->index;
    Run samples = run_within(index, thread->samples, ledger->window);
    for (uint32_t sample = samples.first; sample + 1 < run_end(samples); sample++) {
        uint32_t site = sample_call_site(index, sample);
        const char *function =
            site != NO_ID
                ? index_text(index, index_frame(index, call_site_frame(index, site))->function)
                : "";
        int64_t start_ns = event_start(index, sample);
        ReportWindow span = {start_ns,
                             MIN(event_start(index, sample + 1), start_ns + SAMPLE_MAX_NS)};
        if (*function != '\0') {
            spend(ledger, find_named(ledger, function, NO_ID, NO_ID), measure(ledger, span));
        }
    }
}

static void add_thread(Ledger *ledger, const Thread *thread, Pursuit pursuit)
{
    static const LaneKind kinds[] = {
        [PURSUIT_LINES] = LANE_PYTHON,
        [PURSUIT_RANGES] = LANE_NVTX,
        [PURSUIT_OS_CALLS] = LANE_OS_RUNTIME,
        [PURSUIT_CUDA_CALLS] = LANE_CUDA_API,
    };
    if (pursuit == PURSUIT_FUNCTIONS) {
        add_functions(ledger, thread);
        return;
    }
    Lanes lanes = thread_lanes(ledger->index, thread->group, kinds[pursuit]);
    for (size_t i = 0; i < (pursuit == PURSUIT_RANGES ? lanes.count : MIN(lanes.count, 1)); i++) {
        add_lane(ledger, &lanes.items[i], NULL);
    }
}

Spending rank_time(Pool *pool, const Job *job, const Rank *rank, Pursuit pursuit,
                   ReportWindow window, const Cover *during)
{
    const NsysIndex *index = rank_index(job, rank);
    g_autofree Spent **by_label = g_new0(Spent *, index_count(index, SECTION_LABELS) + 1);
    Spending spending = {
        .items = pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
        .by_name = pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal),
                             (GDestroyNotify)g_hash_table_unref),
    };
    Ledger ledger = {pool,   job,      rank,    index, rank_window(job, rank, window),
                     during, spending, by_label};
    const Thread *thread = rank_lead_thread(job, rank);
    if (pursuit == PURSUIT_GPU_WORK) {
        add_gpu_work(&ledger);
    } else if (pursuit == PURSUIT_LAUNCHING_LINES) {
        add_launching_lines(&ledger);
    } else if (thread != NULL) {
        add_thread(&ledger, thread, pursuit);
    }
    return ledger.spending;
}

int64_t rank_coreless_ns(const Job *job, const Rank *rank, const GArray *times)
{
    const NsysIndex *index = rank_index(job, rank);
    const Thread *thread = rank_lead_thread(job, rank);
    if (thread == NULL || thread->on_cpu.count == 0 || thread->os_runtime.count == 0) {
        return 0;
    }
    int64_t coreless_ns = 0;
    for (guint i = 0; i < times->len; i++) {
        ReportWindow span = {spans_at(times, i)->start_ns, spans_at(times, i)->end_ns};
        span = rank_window(job, rank, span);
        ThreadTimes spent = thread_times(index, thread, span);
        int64_t blocked_ns = run_busy(index, thread->os_runtime, span);
        coreless_ns += MAX(spent.runnable_ns + spent.waiting_ns - blocked_ns, 0);
    }
    return coreless_ns;
}
