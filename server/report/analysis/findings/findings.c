#include "report/analysis/findings/findings.h"

#include "base/json.h"
#include "report/analysis/tables.h"

static void add_run(GArray *spans, const NsysIndex *index, Run run)
{
    for (uint32_t i = run.first; i < run_end(run); i++) {
        spans_add(spans, (Span){event_start(index, i), event_end(index, i), 0, 0});
    }
}

void evidence_init(Evidence *evidence, const NsysIndex *index)
{
    *evidence = (Evidence){.index = index,
                           .findings = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref)};
    g_autoptr(GArray) busy = spans_create();
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        add_run(busy, index, index_gpu(index, i)->busy);
    }
    evidence->busy_ns = spans_unite(busy);
    evidence->work = spans_bounds(busy);

    GArray *periods = spans_create();
    if (index_cells(index).count > 0) {
        add_run(periods, index, index_cells(index));
        g_array_append_vals(periods, busy->data, busy->len);
        spans_unite(periods);
    } else if (busy->len > 0) {
        spans_add(periods, (Span){evidence->work.start_ns, evidence->work.end_ns, 0, 0});
    }
    cover_init(&evidence->idle, spans_subtract(periods, busy));
    cover_init(&evidence->periods, periods);
}

void evidence_finish(Evidence *evidence)
{
    cover_finish(&evidence->periods);
    cover_finish(&evidence->idle);
    g_ptr_array_unref(evidence->findings);
}

static int compare_findings(const void *left, const void *right)
{
    return compare_numbers(json_get_int(*(json_t *const *)right, "cost_ns"),
                           json_get_int(*(json_t *const *)left, "cost_ns"));
}

json_t *evidence_findings(Evidence *evidence)
{
    if (index_count(evidence->index, SECTION_GPUS) == 0) {
        find_hot_line(evidence);
        find_no_gpu_data(evidence);
    } else {
        find_tiny_kernels(evidence);
        find_blocking_sync(evidence);
        find_allocation_loop(evidence);
        find_pageable_copies(evidence);
        find_exposed_communication(evidence);
        find_dominant_kernel(evidence);
        find_opaque_graphs(evidence);
        find_gpu_idle(evidence);
    }
    g_ptr_array_sort(evidence->findings, compare_findings);
    json_t *findings = json_array();
    for (guint i = 0; i < evidence->findings->len; i++) {
        json_array_append(findings, evidence->findings->pdata[i]);
    }
    return findings;
}

bool is_material(const Evidence *evidence, int64_t cost_ns, double share)
{
    return cost_ns >= MATERIAL_NS && (double)cost_ns >= share * (double)evidence->periods.total_ns;
}

Cost describe_cost(const Evidence *evidence, int64_t cost_ns)
{
    Cost cost;
    int64_t whole_ns = evidence->periods.total_ns;
    g_snprintf(cost.text, sizeof cost.text, "%s (%s of the time)", format_ns(cost_ns).text,
               format_share((double)MIN(cost_ns, whole_ns), (double)whole_ns).text);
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

void add_finding(Evidence *evidence, const Finding *finding, const char *message_format, ...)
{
    va_list arguments;
    va_start(arguments, message_format);
    g_autofree char *message = g_strdup_vprintf(message_format, arguments);
    va_end(arguments);
    const Tally *tally = &finding->tally;
    g_ptr_array_add(
        evidence->findings,
        json_pack("{ss ss so so so sI sI sI so?}", "id", finding->id, "title", finding->title,
                  "message", json_text(message), "fix", json_text(finding->fix), "code",
                  json_text(finding->code), "cost_ns", (json_int_t)tally->cost_ns, "start_ns",
                  (json_int_t)tally->place.start_ns, "end_ns", (json_int_t)tally->place.end_ns,
                  "lane", tally->lane ? json_integer(tally->lane->shown_as) : NULL));
}

const char *name_short_text(const NsysIndex *index, uint32_t name)
{
    return index_text(index, index_name(index, name)->short_text);
}

bool *names_matching(const NsysIndex *index, EventKind kind, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    bool *flags = g_new0(bool, index_count(index, SECTION_NAMES));
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        flags[name] = name_kind(index, name) == kind &&
                      g_regex_match(regex, name_short_text(index, name), 0, NULL);
    }
    return flags;
}

const Row *top_row(const NsysIndex *index, EventKind kind, const bool *excluded)
{
    Rows rows = index_rows(index, MEASURE_TIME);
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (name_kind(index, row->name) == kind && !(excluded && excluded[row->name])) {
            return row;
        }
    }
    return NULL;
}

Tally kind_total(const NsysIndex *index, EventKind kind)
{
    Rows rows = index_rows(index, MEASURE_TIME);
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

Tally tally_name(const NsysIndex *index, uint32_t name)
{
    Tally tally = {0};
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        for (uint32_t event = lane->run.first; !lane_is_graph(lane) && event < run_end(lane->run);
             event++) {
            if (event_name(index, event) == name) {
                tally_add(&tally, event_duration(index, event), event_window(index, event), lane);
            }
        }
    }
    return tally;
}
