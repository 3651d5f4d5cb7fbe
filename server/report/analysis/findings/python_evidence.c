#include "report/analysis/findings/python_evidence.h"

#define SAMPLES_MIN 10

const CriticalPath *python_path(Evidence *evidence)
{
    if (evidence->python == NULL) {
        evidence->python = critical_path_find(evidence->pool, evidence->subject, evidence->window);
    }
    return evidence->python;
}

static int64_t measure_cost(const Evidence *evidence, const GArray *slices)
{
    const Cover *cover = slices_cover(evidence->pool, slices);
    if (index_count(evidence->index, SECTION_GPUS) == 0) {
        return cover->total_ns;
    }
    const Span *cursor = NULL;
    int64_t idle_ns = 0;
    for (guint i = 0; i < cover->spans->len; i++) {
        const Span *span = spans_at(cover->spans, i);
        idle_ns +=
            cover_within(&evidence->idle, (ReportWindow){span->start_ns, span->end_ns}, &cursor);
    }
    return idle_ns;
}

bool slices_matter(Evidence *evidence, const GArray *slices, double share)
{
    uint64_t samples = 0;
    for (guint i = 0; i < slices->len; i++) {
        samples += slice_at(slices, i)->samples;
    }
    int64_t time_ns = slices_time(slices, DOING_ANYTHING);
    return samples >= SAMPLES_MIN && time_ns >= MATERIAL_NS &&
           (double)time_ns >= share * (double)python_path(evidence)->whole_ns;
}

bool slices_cost(Evidence *evidence, const GArray *slices, double share)
{
    return slices_matter(evidence, slices, share) &&
           (index_count(evidence->index, SECTION_GPUS) == 0 ||
            is_material(evidence, measure_cost(evidence, slices), share / 2));
}

const char *slices_words(Evidence *evidence, const GArray *slices)
{
    int64_t time_ns = slices_time(slices, DOING_ANYTHING);
    int64_t whole_ns = MAX(python_path(evidence)->whole_ns, time_ns);
    return pool_printf(evidence->pool, "%s (%s of the time%s)", format_ns(time_ns).text,
                       format_share((double)time_ns, (double)whole_ns).text,
                       is_part_of_run(evidence, whole_ns) ? " in your code" : "");
}

OwnLine claim_slices(Evidence *evidence, Claim *claim, const GArray *slices, const GArray *named)
{
    const Slice *first = slice_at(named, 0);
    OwnLine line = own_line(evidence->pool, evidence->subject, first->label);
    claim->file = line.file;
    claim->line = line.line;
    claim->function = line.function;
    claim->tally = (Tally){
        .cost_ns = measure_cost(evidence, slices),
        .place = spans_bounds(slices_cover(evidence->pool, named)->spans),
        .lane = python_path(evidence)->time.lanes[first->thread],
    };
    return line;
}

const char *slices_path_words(const Evidence *evidence, const GArray *slices)
{
    return own_path_words(evidence->pool, evidence->index,
                          slices_top_site(evidence->index, slices));
}
