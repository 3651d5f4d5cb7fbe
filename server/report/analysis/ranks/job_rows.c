#include "report/analysis/ranks/job_rows.h"

#include "report/analysis/gpu/steps.h"
#include "report/analysis/ranks/job.h"
#include "report/order.h"

#define HEAT_COLUMNS_MAX 200

typedef struct {
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    int64_t ranks;
    int64_t last_rank;
    int64_t wait_ns;
    int64_t transfer_ns;
} CollectiveCallRow;

typedef struct {
    int64_t rank;
    int64_t step;
    int64_t count;
    const char *unit;
    int64_t start_ns;
    int64_t end_ns;
    int64_t wait_ns;
    int64_t late_ns;
} RankStepRow;

const Shape rank_columns =
    SHAPE(RankRow, FIELD(RankRow, rank), FIELD(RankRow, host), FIELD(RankRow, gpu_busy_ns),
          FIELD(RankRow, wait_ns), FIELD(RankRow, transfer_ns), FIELD(RankRow, late_ns),
          FIELD(RankRow, collectives), FIELD(RankRow, pid), FIELD(RankRow, offset_ns),
          FIELD(RankRow, error_ns), FIELD(RankRow, file), FIELD(RankRow, report_id),
          FIELD(RankRow, lane));

const Shape collective_columns =
    SHAPE(CollectiveRow, FIELD(CollectiveRow, name), FIELD(CollectiveRow, library),
          FIELD(CollectiveRow, count), FIELD(CollectiveRow, total_ns),
          FIELD(CollectiveRow, wait_ns), FIELD(CollectiveRow, transfer_ns));

const Shape collective_call_columns =
    SHAPE(CollectiveCallRow, FIELD(CollectiveCallRow, name), FIELD(CollectiveCallRow, start_ns),
          FIELD(CollectiveCallRow, end_ns), FIELD(CollectiveCallRow, ranks),
          FIELD(CollectiveCallRow, last_rank), FIELD(CollectiveCallRow, wait_ns),
          FIELD(CollectiveCallRow, transfer_ns));

const Shape rank_step_columns =
    SHAPE(RankStepRow, FIELD(RankStepRow, rank), FIELD(RankStepRow, step),
          FIELD(RankStepRow, count), FIELD(RankStepRow, unit), FIELD(RankStepRow, start_ns),
          FIELD(RankStepRow, end_ns), FIELD(RankStepRow, wait_ns), FIELD(RankStepRow, late_ns));

static int64_t first_lane(const Job *job, const Rank *rank)
{
    const NsysIndex *index = rank_index(job, rank);
    for (uint32_t id = 0; id < index->overview.shown_lanes; id++) {
        if (rank_owns_group(job, rank, index_lane(index, id)->group)) {
            return id;
        }
    }
    return NO_NUMBER;
}

static RankRow describe_rank(const Job *job, const Rank *rank, ReportWindow window)
{
    const Member *member = job_member(job, rank->member);
    RankRow row = {
        .rank = rank->number,
        .host = rank->host,
        .gpu_busy_ns = rank_busy_ns(job, rank, window),
        .wait_ns = NO_NUMBER,
        .transfer_ns = NO_NUMBER,
        .late_ns = NO_NUMBER,
        .pid = rank->pid != NO_ID ? (int64_t)rank->pid : NO_NUMBER,
        .offset_ns = member->offset_ns,
        .error_ns = member->error_ns,
        .file = member->name,
        .report_id = member->reference,
        .lane = first_lane(job, rank),
    };
    bool has_any = false;
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        has_any |= arrival->collective != NO_ID;
        row.collectives += arrival->collective != NO_ID && window_meets(window, arrival->span);
    }
    if (has_any) {
        row.wait_ns = covered_ns(rank->waiting, window);
        row.transfer_ns = covered_ns(rank->communicating, window) - row.wait_ns;
        row.late_ns = covered_ns(rank->late, window);
    }
    return row;
}

GArray *job_rank_rows(Pool *pool, const Job *job, ReportWindow window)
{
    GArray *rows = pool_list(pool, sizeof(RankRow));
    for (guint i = 0; job != NULL && i < job->ranks->len; i++) {
        RankRow row = describe_rank(job, job_rank(job, i), window);
        g_array_append_val(rows, row);
    }
    return rows;
}

static CollectiveRow *find_row(GArray *rows, const Collective *collective)
{
    static const char *const libraries[] = {[LIBRARY_NCCL] = "nccl",
                                            [LIBRARY_MPI] = "mpi",
                                            [LIBRARY_GLOO] = "gloo",
                                            [LIBRARY_SAMPLED] = "sampled"};
    for (guint i = 0; i < rows->len; i++) {
        if (g_str_equal(g_array_index(rows, CollectiveRow, i).name, collective->name)) {
            return list_item(rows, i);
        }
    }
    CollectiveRow row = {.name = collective->name, .library = libraries[collective->library]};
    g_array_append_val(rows, row);
    return list_item(rows, rows->len - 1);
}

static double weigh_collective(const void *row)
{
    return (double)((const CollectiveRow *)row)->total_ns;
}

GArray *job_collective_rows(Pool *pool, const Job *job, ReportWindow window)
{
    GArray *rows = pool_list(pool, sizeof(CollectiveRow));
    for (guint i = 0; job != NULL && i < job->collectives->len; i++) {
        const Collective *collective = job_collective(job, i);
        if (window_meets(window, collective->span)) {
            CollectiveRow *row = find_row(rows, collective);
            row->count++;
            row->wait_ns = sum_capped(row->wait_ns, collective->wait_ns);
            row->transfer_ns = sum_capped(row->transfer_ns, collective->transfer_ns);
            row->total_ns = sum_capped(row->wait_ns, row->transfer_ns);
        }
    }
    order_by_weight(rows, weigh_collective);
    return rows;
}

static double weigh_call(const void *row)
{
    return (double)((const CollectiveCallRow *)row)->wait_ns;
}

GArray *job_collective_call_rows(Pool *pool, const Job *job, ReportWindow window)
{
    GArray *rows = pool_list(pool, sizeof(CollectiveCallRow));
    for (guint i = 0; job != NULL && i < job->collectives->len; i++) {
        const Collective *each = job_collective(job, i);
        CollectiveCallRow row = {each->name,
                                 each->span.start_ns,
                                 each->span.end_ns,
                                 each->ranks,
                                 job_rank(job, each->last)->number,
                                 each->wait_ns,
                                 each->transfer_ns};
        if (window_meets(window, each->span)) {
            g_array_append_val(rows, row);
        }
    }
    order_by_weight(rows, weigh_call);
    return rows;
}

static bool is_short(const Job *job, const Rank *rank)
{
    for (guint i = 0; i < job->problems->len; i++) {
        if (g_array_index(job->problems, Problem, i).rank == rank->number) {
            return true;
        }
    }
    return false;
}

const Rank *job_rank_by_wait(const Job *job, bool most)
{
    const Rank *chosen = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        int order =
            chosen ? compare_numbers(rank->waiting->total_ns, chosen->waiting->total_ns) : 0;
        if (rank->arrivals->len > 0 && !is_short(job, rank) &&
            (chosen == NULL || (most ? order > 0 : order < 0))) {
            chosen = rank;
        }
    }
    for (guint i = 0; chosen == NULL && i < job->ranks->len; i++) {
        chosen = is_short(job, job_rank(job, i)) ? NULL : job_rank(job, i);
    }
    return chosen != NULL ? chosen : job_rank(job, 0);
}

/* The steps of the rank that sets the pace, each with its number as its label. */
static void add_steps(const Job *job, GArray *units)
{
    g_autoptr(Pool) scratch = pool_create();
    const Rank *rank = job_rank_by_wait(job, false);
    const RangeFamilies families = range_families(scratch, rank_index(job, rank));
    const Steps steps = steps_find(scratch, rank_index(job, rank), &families);
    for (uint32_t i = 0; i < steps.all->len; i++) {
        ReportWindow span = {step_at(&steps, i)->start_ns, step_at(&steps, i)->end_ns};
        span = window_shift(span, job_member(job, rank->member)->offset_ns);
        spans_add(units, (Span){span.start_ns, span.end_ns, i, 0});
    }
}

/* In place of steps: from the end of each collective to the end of the next. */
static void add_collectives(const Job *job, GArray *units)
{
    for (uint32_t i = 0; i < job->collectives->len; i++) {
        ReportWindow span = job_collective(job, i)->span;
        span.start_ns = i > 0 ? job_collective(job, i - 1)->span.end_ns : span.start_ns;
        spans_add(units, (Span){span.start_ns, span.end_ns, i, 0});
    }
}

/* Joins the units in the window into few enough columns, each with its count as its link. */
static GArray *make_columns(const GArray *units, ReportWindow window)
{
    g_autoptr(GArray) within = spans_create();
    for (guint i = 0; i < units->len; i++) {
        const Span *unit = spans_at(units, i);
        if (window_meets(window, (ReportWindow){unit->start_ns, unit->end_ns})) {
            spans_add(within, *unit);
        }
    }
    GArray *columns = spans_create();
    guint each = (within->len + HEAT_COLUMNS_MAX - 1) / HEAT_COLUMNS_MAX;
    for (guint first = 0; first < within->len; first += each) {
        Span column = *spans_at(within, first);
        column.link = MIN(each, within->len - first);
        column.end_ns = spans_at(within, first + column.link - 1)->end_ns;
        spans_add(columns, column);
    }
    return columns;
}

GArray *job_rank_step_rows(Pool *pool, const Job *job, ReportWindow window)
{
    GArray *rows = pool_list(pool, sizeof(RankStepRow));
    if (job == NULL || job->collectives->len == 0) {
        return rows;
    }
    g_autoptr(GArray) units = spans_create();
    add_steps(job, units);
    const char *unit = units->len > 0 ? "step" : "collective";
    if (units->len == 0) {
        add_collectives(job, units);
    }
    g_autoptr(GArray) columns = make_columns(units, window);
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        guint calls = rank->arrivals->len;
        for (guint k = 0; calls > 0 && k < columns->len; k++) {
            const Span *column = spans_at(columns, k);
            ReportWindow span = {column->start_ns, column->end_ns};
            RankStepRow row = {rank->number,
                               column->label,
                               column->link,
                               unit,
                               span.start_ns,
                               span.end_ns,
                               covered_ns(rank->waiting, span),
                               covered_ns(rank->late, span)};
            if (span.start_ns + job->slack_ns < rank_arrival(rank, calls - 1)->span.end_ns &&
                span.end_ns >= rank_arrival(rank, 0)->span.start_ns) {
                g_array_append_val(rows, row);
            }
        }
    }
    return rows;
}
