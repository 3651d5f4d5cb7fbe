#include "report/present/share/drawn_timeline.h"

#include <math.h>

#include "report/analysis/timeline.h"
#include "report/format.h"
#include "report/index/runs.h"

#define PERCENT 100
/* A narrower item gets no box of its own, and so no name. */
#define BOX_WIDTH_MIN_PX 5
#define BOX_TEXT_MIN_PX 30
#define OPACITIES 4
#define TICKS_MAX 8
/* Further right, a tick's label would be cut. */
#define TICKS_END_SHARE 0.94
/* The share of the window below which a lane counts as nearly empty. */
#define SLIGHT_SHARE 0.005
/* A lane that ranks above this is not drawn even if there is room, as the tenth worker is not. */
#define RANK_MAX 12

typedef struct {
    size_t lane;
    double rank; /* The lowest are drawn. */
} Candidate;

/* A thread's or a stream's place among those that have events in the window. */
typedef struct {
    uint32_t group;
    double ordinal;
} Seen;

static double width_of(const Drawing *drawing)
{
    return (double)(drawing->window.end_ns - drawing->window.start_ns);
}

/* From 0 to DRAWING_WIDTH_PX. */
static double x_of(const Drawing *drawing, int64_t time_ns)
{
    double share = (double)(time_ns - drawing->window.start_ns) / width_of(drawing);
    return DRAWING_WIDTH_PX * CLAMP(share, 0, 1);
}

static double as_percent(double px)
{
    return PERCENT * px / DRAWING_WIDTH_PX;
}

static bool is_idle(const NsysIndex *index, uint32_t id)
{
    const Group *group = index_group(index, id);
    return group->idle || (group->parent < id && index_group(index, group->parent)->idle);
}

/* Groups come in the order of their interest already. Within one, outer lanes say the most. */
static double rank_lane(const Drawing *drawing, size_t id, Seen seen[GROUP_KIND_COUNT])
{
    static const double of_kind[LANE_KIND_COUNT] = {
        [LANE_CPU_BUSY] = 2,
        [LANE_OS_RUNTIME] = 3,
        [LANE_COUNTER] = 2,
        [LANE_CUDA_OVERHEAD] = 3,
        [LANE_PROFILER_OVERHEAD] = RANK_MAX,
    };
    static const double for_each_earlier[GROUP_KIND_COUNT] = {
        [GROUP_THREAD] = 2, [GROUP_STREAM] = 0.5, [GROUP_COUNTER] = 1, [GROUP_GPU] = 0.25};
    const NsysIndex *index = drawing->index;
    const Lane *lane = index_lane(index, id);
    GroupKind kind = index_group(index, lane->group)->kind % GROUP_KIND_COUNT;
    if (seen[kind].group != lane->group + 1) {
        seen[kind] = (Seen){lane->group + 1, seen[kind].ordinal + 1};
    }
    if ((int64_t)id == drawing->lane) {
        return -1;
    }
    bool is_near = drawing->lane >= 0 && drawing->lane < index->overview.shown_lanes &&
                   index_lane(index, (size_t)drawing->lane)->group == lane->group;
    bool is_slight = !lane_is_graph(lane) && (double)run_busy(index, lane->run, drawing->window) <
                                                 SLIGHT_SHARE * width_of(drawing);
    return (is_near ? 0 : (seen[kind].ordinal - 1) * for_each_earlier[kind]) + of_kind[lane->kind] +
           lane->depth + (is_slight ? 3 : 0);
}

static int compare_ranks(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* As timeline_begin takes them; NULL for none. Counts the other lanes that have events. */
static const char *choose_lanes(Markup *markup, const Drawing *drawing, size_t *left_out)
{
    const NsysIndex *index = drawing->index;
    GArray *candidates = pool_list(markup->pool, sizeof(Candidate));
    Seen seen[GROUP_KIND_COUNT] = {0};
    for (size_t id = 0; id < index->overview.shown_lanes; id++) {
        const Lane *lane = index_lane(index, id);
        /* An idle GPU is news. */
        if (lane->kind == LANE_GPU_BUSY ||
            run_within(index, lane->run, drawing->window).count > 0) {
            ++*left_out;
            bool counts = (int64_t)id == drawing->lane || !is_idle(index, lane->group);
            Candidate candidate = {id, counts ? rank_lane(drawing, id, seen) : INFINITY};
            g_array_append_vals(candidates, &candidate, candidate.rank <= RANK_MAX);
        }
    }
    g_array_sort(candidates, compare_ranks);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(candidates->len, markup_room(markup, drawing->rows_max)); i++) {
        g_string_append_printf(list, ",%zu", g_array_index(candidates, Candidate, i).lane);
        --*left_out;
    }
    return list->len > 0 ? pool_text(markup->pool, list->str + 1) : NULL;
}

void drawn_timeline_levels(Markup *markup, const int64_t *levels, const char *tone)
{
    markup_add(markup, "<path class=\"level %s\" d=\"M0 100", tone);
    for (size_t x = 0; x < DRAWING_WIDTH_PX; x++) {
        if (x == 0 || levels[x] != levels[x - 1]) {
            g_string_append_printf(markup->body, "H%zuV%d", x, (int)(PERCENT - levels[x]));
        }
    }
    markup_add(markup, "H%dV100z\"/>", DRAWING_WIDTH_PX);
}

/* The class that gives an event its colour. Some kinds have shades, so that neighbours differ. */
static const char *tone_of(const TimelineNames *names, int64_t name, const char *quoted,
                           int64_t depth)
{
    const char *kind = g_array_index(names->kinds, const char *, name);
    unsigned int shades = g_str_equal(kind, "nvtx")     ? 6
                          : g_str_equal(kind, "kernel") ? 4
                          : g_str_equal(kind, "python") ? 3
                                                        : 0;
    if (shades == 0) {
        return kind;
    }
    g_autofree char *tone =
        g_strdup_printf("%s-%u", kind, (g_str_hash(quoted) + (unsigned int)depth) % shades);
    return g_intern_string(tone);
}

/* What the items too narrow for a box leave in one pixel. */
typedef struct {
    double cover;
    const char *tone;
} Pixel;

static int opacity_of(const Pixel *pixel)
{
    return (int)fmin(fmax(ceil(sqrt(pixel->cover) * OPACITIES), 1), OPACITIES);
}

/* One path for each colour and opacity. Clears the pixels. */
static void add_slivers(Markup *markup, Pixel *pixels)
{
    markup_add(markup, "<svg viewBox=\"0 0 %d 2\" preserveAspectRatio=\"none\">", DRAWING_WIDTH_PX);
    for (size_t first = 0; first < DRAWING_WIDTH_PX; first++) {
        const Pixel like = pixels[first];
        if (like.tone == NULL) {
            continue;
        }
        markup_add(markup, "<path class=\"sliver o%d %s\" d=\"", opacity_of(&like), like.tone);
        for (size_t x = first; x < DRAWING_WIDTH_PX; x++) {
            size_t start = x;
            while (x < DRAWING_WIDTH_PX && pixels[x].tone == like.tone &&
                   opacity_of(&pixels[x]) == opacity_of(&like)) {
                pixels[x++].tone = NULL;
            }
            if (x > start) {
                g_string_append_printf(markup->body, "M%zu 1h%zu", start, x - start);
            }
        }
        markup_add(markup, "\"/>");
    }
    markup_add(markup, "</svg>");
}

static void add_box(Markup *markup, double left, double width, const char *tone, const char *name,
                    int64_t duration_ns)
{
    markup_add(markup,
               "<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\" title=\"%s · %s\">%s</i>", tone,
               as_percent(left), as_percent(width), name, format_ns(duration_ns).text,
               width >= BOX_TEXT_MIN_PX ? name : "");
}

static void add_items(Markup *markup, const Drawing *drawing, const PaintedLane *painted,
                      const TimelineNames *names)
{
    const int64_t *const *columns = painted->columns;
    bool are_samples = index_lane(drawing->index, (size_t)painted->lane.id)->kind == LANE_PYTHON;
    g_autofree Pixel *pixels = g_new0(Pixel, DRAWING_WIDTH_PX);
    for (size_t i = 0; i < painted->item_count; i++) {
        int64_t start_ns = columns[ITEM_START][i];
        int64_t end_ns = start_ns + columns[ITEM_DURATION][i];
        int64_t id = columns[ITEM_NAME][i];
        /* Samples of one line that follow each other are one stay in that line. */
        while (are_samples && i + 1 < painted->item_count && columns[ITEM_NAME][i + 1] == id &&
               columns[ITEM_START][i + 1] == end_ns) {
            end_ns += columns[ITEM_DURATION][++i];
        }
        const char *name = markup_quote(markup, g_array_index(names->names, const char *, id));
        const char *tone = tone_of(names, id, name, painted->lane.depth);
        double left = x_of(drawing, start_ns);
        double right = x_of(drawing, end_ns);
        if (right - left >= BOX_WIDTH_MIN_PX) {
            add_box(markup, left, right - left, tone, name, end_ns - start_ns);
            continue;
        }
        for (int x = (int)left; x < DRAWING_WIDTH_PX && (x == (int)left || x < right); x++) {
            double cover =
                (MIN(right, x + 1) - MAX(left, x)) * (double)columns[ITEM_BUSY][i] / PERCENT;
            pixels[x].tone = cover >= pixels[x].cover ? tone : pixels[x].tone;
            pixels[x].cover += cover;
        }
    }
    add_slivers(markup, pixels);
}

static const char *group_label(Markup *markup, const NsysIndex *index, uint32_t group)
{
    g_autofree char *label = censor_group(markup->censor, index, group);
    return markup_quote(markup, label);
}

/* A thread's lanes go under its name, and a stream or a counter under its GPU's. */
static void add_row_label(Markup *markup, const Drawing *drawing, const Lane *lane,
                          const Lane *above)
{
    const NsysIndex *index = drawing->index;
    const Group *group = index_group(index, lane->group);
    bool is_thread = group->kind == GROUP_THREAD;
    bool has_parent = group->parent < lane->group;
    bool is_new_group = above == NULL || above->group != lane->group;
    if (is_new_group && is_thread) {
        markup_add(markup, "<h4>%s <span>in %s</span></h4>",
                   group_label(markup, index, lane->group),
                   group_label(markup, index, group->parent));
    } else if (group->kind == GROUP_GPU) {
        markup_add(markup, "<h4>%s</h4>", group_label(markup, index, lane->group));
    } else if (has_parent &&
               (above == NULL || (above->group != group->parent &&
                                  index_group(index, above->group)->parent != group->parent))) {
        markup_add(markup, "<h4>%s</h4>", group_label(markup, index, group->parent));
    }
    const char *label = lane->kind == LANE_GPU_BUSY   ? "Busy"
                        : lane->kind == LANE_CPU_BUSY ? "On a core"
                        : is_thread                   ? lane_kind_title(lane->kind)
                                                      : group_label(markup, index, lane->group);
    label = is_new_group || above->kind != lane->kind ? label : "";
    markup_add(markup, "<div class=\"row%s\"><span title=\"%s\">%s</span><div>",
               lane == index_item(index, SECTION_LANES, (size_t)drawing->lane) ? " chosen" : "",
               label, label);
}

/* Ticks count from zero if the window is long enough to tell them apart, or else from its start. */
void drawn_timeline_begin(Markup *markup, const Drawing *drawing)
{
    double width_ns = width_of(drawing);
    double step_ns = pow(10, floor(log10(MAX(width_ns / TICKS_MAX, 1))));
    step_ns *= width_ns / step_ns <= TICKS_MAX       ? 1
               : width_ns / step_ns <= 2 * TICKS_MAX ? 2
               : width_ns / step_ns <= 5 * TICKS_MAX ? 5
                                                     : 10;
    int64_t step = (int64_t)step_ns;
    int64_t start_ns = drawing->window.start_ns + drawing->offset_ns;
    bool is_relative = start_ns < 0 || (double)start_ns > TICKS_MAX * width_ns;
    markup_add(markup, "<div class=\"timeline\"><div class=\"row ruler\"><span>");
    if (is_relative) {
        markup_add(markup, "from %.6f s", (double)start_ns / (G_USEC_PER_SEC * 1e3));
    }
    markup_add(markup, "</span><div>");
    int64_t origin_ns = is_relative ? 0 : start_ns;
    for (int64_t tick = (origin_ns + step - 1) / step * step;
         (double)(tick - origin_ns) < TICKS_END_SHARE * width_ns; tick += step) {
        markup_add(markup, "<b style=\"left:%.2f%%\">%s%s</b>",
                   PERCENT * (double)(tick - origin_ns) / width_ns,
                   is_relative && tick > 0 ? "+" : "", tick == 0 ? "0" : format_ns(tick).text);
    }
    markup_add(markup, "</div></div>\n");
}

void drawn_timeline_end(Markup *markup, const Drawing *drawing)
{
    if (drawing->mark != NULL) {
        double left = x_of(drawing, drawing->mark->start_ns);
        markup_add(markup,
                   "<div class=\"place\"><div style=\"left:%.2f%%;width:%.2f%%\"></div></div>",
                   as_percent(left), as_percent(x_of(drawing, drawing->mark->end_ns) - left));
    }
    markup_add(markup, "</div>\n");
}

void drawn_timeline_add(Markup *markup, const Drawing *drawing)
{
    g_autoptr(Pool) pool = pool_create();
    size_t left_out = 0;
    ReportWindow window = drawing->window;
    const char *lanes =
        window.end_ns > window.start_ns ? choose_lanes(markup, drawing, &left_out) : NULL;
    Painter *painter =
        lanes ? timeline_begin(pool, drawing->index, &window, DRAWING_WIDTH_PX, lanes, NULL) : NULL;
    if (painter == NULL) {
        markup_add(markup, "<p class=\"note\">Nothing to draw was recorded here.</p>\n");
        return;
    }
    drawn_timeline_begin(markup, drawing);
    const Lane *above = NULL;
    for (PaintedLane painted; timeline_next_lane(painter, &painted);) {
        const Lane *lane = index_lane(drawing->index, (size_t)painted.lane.id);
        add_row_label(markup, drawing, lane, above);
        if (painted.is_graph) {
            markup_add(markup, "<svg viewBox=\"0 0 %d 100\" preserveAspectRatio=\"none\">",
                       DRAWING_WIDTH_PX);
            drawn_timeline_levels(markup, painted.columns[ITEM_BUSY], painted.lane.kind);
            markup_add(markup, "</svg>");
        } else {
            TimelineNames names = timeline_names(painter);
            add_items(markup, drawing, &painted, &names);
        }
        markup_add(markup, "</div></div>\n");
        above = lane;
    }
    drawn_timeline_end(markup, drawing);
    markup_left_out(markup, drawing->mark == NULL ? left_out : 0, "rows of lesser interest");
}

ReportWindow drawn_timeline_around(ReportWindow place, ReportWindow all)
{
    int64_t margin_ns = MAX((place.end_ns - place.start_ns) / 3, 1);
    return (ReportWindow){MAX(place.start_ns - margin_ns, MIN(all.start_ns, place.start_ns)),
                          MIN(place.end_ns + margin_ns, MAX(all.end_ns, place.end_ns + 1))};
}
