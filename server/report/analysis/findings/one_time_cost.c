/* Loading, compiling and warming up, which a second run would not repeat. */
#include "report/analysis/findings/blame.h"
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/gpu/one_time.h"
#include "report/order.h"

#define ONE_TIME_SHARE 0.05
/* A warm-up of which known causes explain less is blamed as idle time is. */
#define EXPLAINED_SHARE 0.1
/* A cause with less of the cost is not named. */
#define NAMED_SHARE 0.03

typedef struct {
    const char *text;
    int64_t cost_ns;
} Part;

/* The warm-up steps of the window. */
typedef struct {
    GArray *spans;
    int64_t total_ns;  /* Their judged time. */
    int64_t excess_ns; /* Over as many typical steps. */
} WarmUp;

static WarmUp find_warm_up(const Evidence *evidence)
{
    const Steps *steps = &evidence->steps;
    WarmUp warm_up = {.spans = pool_list(evidence->pool, sizeof(Span))};
    const Span *cursor = NULL;
    /* With no GPU, the samples say better what a long first step does. */
    for (guint i = 0; index_count(evidence->index, SECTION_GPUS) > 0 && i < steps->warm_up; i++) {
        const Step *step = step_at(steps, i);
        int64_t judged_ns =
            step->time.gpu_ns +
            cover_within(&evidence->idle, (ReportWindow){step->start_ns, step->end_ns}, &cursor);
        if (step_is_within(step, evidence->window) && judged_ns > steps->typical.total_ns) {
            spans_add(warm_up.spans, (Span){step->start_ns, step->end_ns, NO_ID, 0});
            warm_up.total_ns += step->time.total_ns;
            warm_up.excess_ns += judged_ns - steps->typical.total_ns;
        }
    }
    return warm_up;
}

static void describe_warm_up(const Evidence *evidence, const WarmUp *warm_up, GString *message)
{
    const Steps *steps = &evidence->steps;
    if (warm_up->spans->len > 1) {
        g_string_append_printf(message, " The first %u steps are a warm-up: they take %s each",
                               warm_up->spans->len,
                               format_ns(warm_up->total_ns / warm_up->spans->len).text);
    } else {
        const char *title = step_title(evidence->pool, steps, step_at(steps, 0));
        g_string_append_printf(message, " The first step%s is a warm-up: it takes %s",
                               *title == '"' ? pool_printf(evidence->pool, ", %s,", title) : "",
                               format_ns(warm_up->total_ns).text);
    }
    g_string_append_printf(message, ", where later ones take %s.",
                           format_ns(steps->typical.total_ns).text);
}

static double part_weight(const void *part)
{
    return (double)((const Part *)part)->cost_ns;
}

static void describe_parts(GArray *parts, int64_t cost_ns, GString *message)
{
    order_by_weight(parts, part_weight);
    guint named = 0;
    while (named < parts->len &&
           (double)g_array_index(parts, Part, named).cost_ns >= NAMED_SHARE * (double)cost_ns) {
        named++;
    }
    for (guint i = 0; i < named; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        const char *joint = i + 1 < named ? ", " : " and ";
        g_string_append_printf(message, "%s%s of %s%s", i == 0 ? " The cost includes " : joint,
                               format_ns(part->cost_ns).text, part->text, i + 1 < named ? "" : ".");
    }
}

/* Gives the idle time of all causes, united, and adds a part for each. */
static GArray *weigh_causes(const Evidence *evidence, GArray *parts, Tally *tally)
{
    static const char *const texts[ONCE_CAUSE_COUNT] = {
        [ONCE_COMPILING] = "compilation",
        [ONCE_LOADING] = "module loading",
        [ONCE_GRAPH_CAPTURE] = "CUDA graph capture",
        [ONCE_STARTING] = "starting CUDA or a library",
        [ONCE_ALLOCATING] = "first allocations",
        [ONCE_BEFORE_LOADING] =
            "CPU work just before GPU code is loaded (probably compilation, or a library's set-up)",
    };
    GArray *causes[ONCE_CAUSE_COUNT];
    g_autoptr(Pool) scratch = pool_create();
    one_time_find(scratch, evidence->index, &evidence->steps, causes);
    GArray *all = spans_create();
    for (OnceCause cause = 0; cause < ONCE_CAUSE_COUNT; cause++) {
        g_autoptr(GArray) idle = evidence_idle_in(evidence, causes[cause]);
        int64_t before_ns = tally->cost_ns;
        tally_add_spans(tally, evidence->index, idle);
        g_array_append_vals(parts, &(Part){texts[cause], tally->cost_ns - before_ns}, 1);
        g_array_append_vals(all, idle->data, idle->len);
    }
    spans_unite(all);
    return all;
}

void find_one_time_cost(Evidence *evidence)
{
    Claim claim = {
        .id = "one_time_cost",
        .title = "One-time costs",
        .fix = "This is paid once, so it says nothing about the speed of later steps. To measure "
               "those, run the code once before you profile it. To pay less, keep the process "
               "running, and turn on your compiler's cache if it has one.",
    };
    GArray *parts = pool_list(evidence->pool, sizeof(Part));
    g_autoptr(GArray) spans = weigh_causes(evidence, parts, &claim.tally);
    WarmUp warm_up = find_warm_up(evidence);
    g_autoptr(GArray) elsewhere = spans_subtract(spans, warm_up.spans);
    int64_t elsewhere_ns = spans_unite(elsewhere);
    int64_t in_warm_up_ns = claim.tally.cost_ns - elsewhere_ns;
    int64_t cost_ns = evidence->one_time_ns = elsewhere_ns + MAX(in_warm_up_ns, warm_up.excess_ns);
    if (cost_ns < MATERIAL_NS || (double)cost_ns < ONE_TIME_SHARE * (double)evidence->judged_ns) {
        return;
    }
    g_autoptr(GString) message = g_string_new(NULL);
    if ((double)warm_up.excess_ns >= NAMED_SHARE * (double)cost_ns) {
        describe_warm_up(evidence, &warm_up, message);
    }
    if (message->len > 0 && (double)in_warm_up_ns < EXPLAINED_SHARE * (double)warm_up.excess_ns) {
        Blame blame =
            blame_steps(evidence, warm_up.spans,
                        warm_up.total_ns - (warm_up.spans->len * evidence->steps.typical.total_ns));
        g_string_append(message, blame_sentence(evidence->pool, &blame, "the extra time"));
    }
    describe_parts(parts, cost_ns, message);
    if (warm_up.excess_ns > elsewhere_ns) {
        claim.tally.place = spans_bounds(warm_up.spans);
    }
    claim.tally.cost_ns = cost_ns;
    add_finding(evidence, &claim, "One-time costs take %s.%s",
                describe_cost(evidence, cost_ns).text, message->str);
    evidence_explain(evidence, spans);
    evidence_explain(evidence, warm_up.spans);
}
