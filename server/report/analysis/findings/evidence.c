#include "report/analysis/findings/evidence.h"

#include "report/analysis/tables/table_rows.h"
#include "report/index/stats.h"

/* A program's start-up and end are judged when its GPU work spans less than this share of it. */
#define WORK_SPAN_SHARE (1.0 / 3)
/* A share of less than this much of the run says what it is a share of. */
#define WHOLE_RUN_SHARE 0.95

/* The parts of united `spans`, which it takes, in which no interval of `run` lies. */
static GArray *subtract_run(GArray *spans, const NsysIndex *index, Run run)
{
    GArray *rest = spans_create();
    Run holes = run_within(index, run, spans_bounds(spans));
    uint32_t next = holes.first;
    for (guint i = 0; i < spans->len; i++) {
        Span left = *spans_at(spans, i);
        for (; next < run_end(holes); next++) {
            ReportWindow hole = event_window(index, next);
            if (MIN(hole.start_ns, left.end_ns) > left.start_ns) {
                spans_add(rest, (Span){left.start_ns, MIN(hole.start_ns, left.end_ns), 0, 0});
            }
            left.start_ns = MAX(left.start_ns, hole.end_ns);
            if (hole.end_ns >= left.end_ns) {
                break; /* It may reach into the next span too. */
            }
        }
        if (left.end_ns > left.start_ns) {
            spans_add(rest, left);
        }
    }
    g_array_unref(spans);
    return rest;
}

/* The time in which no GPU worked: during `cells`, or with none in `whole`. */
static void cover_idle(Cover *idle, const Evidence *evidence, Run cells, ReportWindow whole)
{
    const NsysIndex *index = evidence->index;
    GArray *spans = spans_create();
    for (uint32_t i = 0; i < MAX(cells.count, 1); i++) {
        ReportWindow period = window_clip(
            evidence->window, cells.count > 0 ? event_window(index, cells.first + i) : whole);
        spans_add(spans, (Span){period.start_ns, period.end_ns, 0, 0});
    }
    spans_unite(spans);
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        spans = subtract_run(spans, index, index_gpu(index, i)->busy);
    }
    cover_init(idle, spans);
}

static ReportWindow work_bounds(const NsysIndex *index)
{
    ReportWindow work = {0, 0};
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        Run busy = index_gpu(index, i)->busy;
        int64_t start_ns = event_start(index, busy.first);
        int64_t end_ns = event_end(index, run_end(busy) - 1);
        work.start_ns = i == 0 ? start_ns : MIN(work.start_ns, start_ns);
        work.end_ns = MAX(i == 0 ? start_ns : work.end_ns, end_ns);
    }
    return work;
}

static int64_t measure_busy(const Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    int64_t work_ns = window_overlap(evidence->window, evidence->work);
    if (index_count(index, SECTION_GPUS) == 1) {
        int64_t busy_ns = run_busy(index, index_gpu(index, 0)->busy, evidence->window);
        return CLAMP(busy_ns, 0, work_ns);
    }
    if (index_cells(index).count == 0) {
        return work_ns - cover_within(&evidence->idle, evidence->work, &(const Span *){NULL});
    }
    g_auto(Cover) between = {0};
    cover_idle(&between, evidence, (Run){0, 0}, evidence->work);
    return work_ns - between.total_ns;
}

void evidence_init(Evidence *evidence, Pool *pool, const NsysIndex *index, ReportWindow window)
{
    *evidence = (Evidence){
        .pool = pool,
        .index = index,
        .window = window,
        .work = work_bounds(index),
        .gpu_rows = statistics_within(pool, index, MEASURE_TIME,
                                      KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_GRAPH), window),
        .findings = pool_list(pool, sizeof(Finding)),
    };
    evidence->scratch = pool_create();
    evidence->families = range_families(evidence->scratch, index);
    evidence->steps = steps_find(evidence->scratch, index, &evidence->families);
    ReportWindow run = index_bounds(index, false);
    bool is_brief = (double)(evidence->work.end_ns - evidence->work.start_ns) <
                    WORK_SPAN_SHARE * (double)(run.end_ns - run.start_ns);
    cover_idle(&evidence->idle, evidence, index_cells(index), is_brief ? run : evidence->work);
    evidence->busy_ns = measure_busy(evidence);
    evidence->judged_ns = evidence->busy_ns + evidence->idle.total_ns;
}

void evidence_finish(Evidence *evidence)
{
    cover_finish(&evidence->idle);
    g_clear_pointer(&evidence->scratch, pool_destroy);
}

void evidence_explain(Evidence *evidence, const GArray *spans)
{
    GArray *rest = spans_subtract(evidence->idle.spans, spans);
    cover_finish(&evidence->idle);
    cover_init(&evidence->idle, rest);
}

GArray *evidence_idle_in(const Evidence *evidence, const GArray *spans)
{
    GArray *parts = spans_create();
    const GArray *gaps = evidence->idle.spans;
    const Span *first = NULL;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        first = cover_next(&evidence->idle, span->start_ns, first);
        if (!first) {
            break;
        }
        for (const Span *gap = first;
             gap < spans_at(gaps, gaps->len) && gap->start_ns < span->end_ns; gap++) {
            spans_add(parts, (Span){MAX(gap->start_ns, span->start_ns),
                                    MIN(gap->end_ns, span->end_ns), span->label, span->link});
        }
    }
    return parts;
}

ReportWindow evidence_core(const Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    bool is_program = index_cells(index).count == 0 && index_count(index, SECTION_GPUS) > 0;
    return is_program ? evidence->work : (ReportWindow){-TIME_MAX_NS, TIME_MAX_NS};
}

bool is_material(const Evidence *evidence, int64_t cost_ns, double share)
{
    int64_t steady_ns = evidence->busy_ns + cover_within(&evidence->idle, evidence_core(evidence),
                                                         &(const Span *){NULL});
    return cost_ns >= MATERIAL_NS && (double)cost_ns >= share * (double)steady_ns;
}

bool is_part_of_run(const Evidence *evidence, int64_t time_ns)
{
    int64_t run_ns = window_overlap(evidence->window, index_bounds(evidence->index, false));
    return index_cells(evidence->index).count == 0 &&
           (double)time_ns < WHOLE_RUN_SHARE * (double)run_ns;
}

CostText describe_cost(const Evidence *evidence, int64_t cost_ns)
{
    CostText cost;
    int64_t whole_ns = evidence->judged_ns;
    bool is_part = is_part_of_run(evidence, whole_ns);
    g_snprintf(cost.text, sizeof cost.text, "%s (%s of the time%s)", format_ns(cost_ns).text,
               format_share((double)MIN(cost_ns, whole_ns), (double)whole_ns).text,
               is_part ? " from the first GPU work to the last" : "");
    return cost;
}

void tally_add(Tally *tally, int64_t cost_ns, ReportWindow place, const Lane *lane)
{
    if (tally->count == 0 || cost_ns > tally->largest_ns) {
        tally->largest_ns = cost_ns;
        tally->place = place;
        tally->lane = lane;
    }
    tally->cost_ns = sum_capped(tally->cost_ns, cost_ns);
    tally->count++;
}

void tally_add_spans(Tally *tally, const NsysIndex *index, const GArray *spans)
{
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        tally_add(tally, span->end_ns - span->start_ns,
                  (ReportWindow){span->start_ns, span->end_ns},
                  span->label == NO_ID ? NULL : index_lane(index, span->label));
    }
}

void add_finding(Evidence *evidence, const Claim *claim, const char *message_format, ...)
{
    va_list arguments;
    va_start(arguments, message_format);
    g_autofree char *message = g_strdup_vprintf(message_format, arguments);
    va_end(arguments);
    const Tally *tally = &claim->tally;
    findings_add(evidence->pool, evidence->findings,
                 (Finding){
                     .id = claim->id,
                     .title = claim->title,
                     .message = message,
                     .fix = claim->fix,
                     .code = claim->code,
                     .file = claim->file,
                     .line = claim->file ? claim->line : NO_NUMBER,
                     .function = claim->function,
                     .is_quiet = claim->is_quiet,
                     .cost_ns = tally->cost_ns,
                     .place = window_clip(evidence->window, tally->place),
                     .lane = tally->lane ? (int64_t)tally->lane->shown_as : NO_NUMBER,
                     .rank = NO_NUMBER,
                 });
}

const Row *top_row(const NsysIndex *index, Rows rows, EventKind kind, const bool *excluded)
{
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (name_kind(index, row->name) == kind && !(excluded && excluded[row->name])) {
            return row;
        }
    }
    return NULL;
}

Tally kind_total(const NsysIndex *index, Rows rows, EventKind kind)
{
    Tally total = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (name_kind(index, row->name) == kind) {
            total.cost_ns = sum_capped(total.cost_ns, MAX(row->total, 0));
            total.count += row->count;
        }
    }
    return total;
}

Tally tally_name(const Evidence *evidence, LaneKind kind, uint32_t name)
{
    const NsysIndex *index = evidence->index;
    Tally tally = {0};
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = evidence_events(evidence, lane, kind);
        for (uint32_t event = run.first; event < run_end(run); event++) {
            if (event_name(index, event) == name) {
                ReportWindow span = evidence_span(evidence, event);
                tally_add(&tally, span.end_ns - span.start_ns, span, lane);
            }
        }
    }
    return tally;
}

Tally tally_worst_thread(const Evidence *evidence,
                         Tally (*tally)(const Evidence *, const Lane *, const bool *const *names),
                         const bool *const *names)
{
    Tally worst = {0};
    for (size_t i = 0; i < evidence->index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(evidence->index, i);
        if (lane->kind == LANE_CUDA_API && lane->depth == 0) {
            Tally thread = tally(evidence, lane, names);
            worst = thread.cost_ns > worst.cost_ns ? thread : worst;
        }
    }
    return worst;
}

bool is_pageable_copy(const NsysIndex *index, uint32_t work)
{
    if (work == NO_ID || event_kind(index, work) != KIND_COPY) {
        return false;
    }
    const Detail *copy = event_detail(index, work);
    return copy->memory.from == MEMORY_PAGEABLE || copy->memory.to == MEMORY_PAGEABLE;
}

bool evidence_has_straggler(const Evidence *evidence)
{
    for (guint i = 0; i < evidence->findings->len; i++) {
        if (g_str_equal(g_array_index(evidence->findings, Finding, i).id, "straggler")) {
            return true;
        }
    }
    return false;
}
