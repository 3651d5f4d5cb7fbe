#include "report/analysis/verdict.h"

#include <math.h>

#include "report/format.h"

/* A change of less than this share of a run, on the GPU or in one-time costs, is not the run's. */
#define MATERIAL_SHARE 0.05
/* A run followed the GPU if it changed the same way, by at least this share as much. */
#define FOLLOWING_SHARE 0.5
/* Two first runs are alike: their one-time costs are within this factor. */
#define FIRST_RUN_FACTOR 2
/* Times within this share of each other are equally long. */
#define EQUAL_SHARE 0.10
/* Counts of steps or launches differ if by more than one, and by this share: of slices, whose
 * totals would mislead at once, and of whole cells. */
#define SLICE_COUNT_SHARE 0.03
#define WHOLE_COUNT_SHARE 0.10
#define BUSY_SHARE 0.10
/* Ratios are worded as two times, so many to one. */
#define RATIO_SCALE 1e6

const char *const verdict_words[] = {
    [VERDICT_UNCLEAR] = "unclear", [VERDICT_FASTER] = "faster", [VERDICT_SLOWER] = "slower", NULL};

typedef struct {
    Pool *pool;
    const Measurement *base;
    const Measurement *new;
    Judgement *judgement;
    GString *message;
} Trial;

#define SAY(trial, ...) g_string_append_printf((trial)->message, __VA_ARGS__)

/* Appends a total to the measures, and gives a copy. */
static const Total *keep(const Trial *trial, Total total)
{
    g_array_append_val(trial->judgement->measures, total);
    Total *copy = pool_new(trial->pool, Total);
    *copy = total;
    return copy;
}

static bool both_have_cells(const Trial *trial)
{
    return trial->base->cell_ns > 0 && trial->new->cell_ns > 0;
}

static WallTimes wall_times(const Trial *trial)
{
    return both_have_cells(trial)
               ? (WallTimes){trial->base->cell_ns, trial->new->cell_ns, WALL_RUN}
               : (WallTimes){trial->base->elapsed_ns, trial->new->elapsed_ns, WALL_RUN};
}

static bool are_close(int64_t a, int64_t b, double share)
{
    return fabs((double)a - (double)b) <= share * (double)MAX(a, b);
}

static Formatted format_speedup(double speedup)
{
    double ratio = CLAMP(speedup, 1 / RATIO_SCALE, RATIO_SCALE);
    return format_change(llround(ratio * pow(RATIO_SCALE, 2)), llround(pow(RATIO_SCALE, 2)));
}

static void say_total(const Trial *trial, const Total *total)
{
    SAY(trial, " %s went from %s to %s%s.", total->label, format_ns(total->difference.base_ns).text,
        format_ns(total->difference.new_ns).text,
        total_has_changed(total) ? "" : ", which is within noise");
}

static void say_range(const Trial *trial, const char *subject, const Total *total)
{
    bool is_slower = total->speedup_high < 1;
    SAY(trial, " Allowing for noise, %s between %s and %s.", subject,
        format_speedup(is_slower ? total->speedup_high : total->speedup_low).text,
        format_speedup(is_slower ? total->speedup_low : total->speedup_high).text);
}

static bool counts_differ(const Trial *trial, Pace base, Pace new)
{
    bool is_slice = trial->base->is_slice || trial->new->is_slice;
    return base.count > 0 && new.count > 0 && base.each_ns > 0 && new.each_ns > 0 &&
           (llabs(base.count - new.count) > 1 || trial->base->tool == TOOL_NCU) &&
           !are_close(base.count, new.count, is_slice ? SLICE_COUNT_SHARE : WHOLE_COUNT_SHARE);
}

/* Whole cells that differ in length are compared whole: doing less may be the very edit. */
static bool may_hold_other_amounts(const Trial *trial)
{
    const Measurement *base = trial->base;
    const Measurement *new = trial->new;
    WallTimes wall = wall_times(trial);
    bool is_as_long = base->tool == TOOL_NSYS && are_close(wall.base_ns, wall.new_ns, EQUAL_SHARE);
    if (base->ending != ENDING_WHOLE || new->ending != ENDING_WHOLE) {
        return is_as_long && base->is_slice && new->is_slice;
    }
    return is_as_long || base->is_slice || new->is_slice;
}

static Total total_of_pieces(const Trial *trial, bool by_step, Pace base, Pace new)
{
    if (!by_step) {
        return total_of_gpu("launch_time", "The time of a launch",
                            trial->base->tool == TOOL_NCU ? TIMING_REPLAYED : TIMING_GPU,
                            (Cost){base.each_ns, base.count, 0}, (Cost){new.each_ns, new.count, 0});
    }
    return total_of_wall("step_time", "The time of a step",
                         (WallTimes){base.each_ns, new.each_ns, WALL_STEP}, trial->base,
                         trial->new);
}

static bool compare_pieces(const Trial *trial, SharedLaunches launches)
{
    bool has_steps = trial->base->steps.count > 0 && trial->new->steps.count > 0 &&
                     g_strcmp0(trial->base->step_name, trial->new->step_name) == 0;
    Pace base = has_steps ? trial->base->steps : launches.base;
    Pace new = has_steps ? trial->new->steps : launches.new;
    if (!may_hold_other_amounts(trial) || !counts_differ(trial, base, new)) {
        return false;
    }
    Judgement *judgement = trial->judgement;
    const Total *total = keep(trial, total_of_pieces(trial, has_steps, base, new));
    judgement->reason = REASON_DIFFERENT_WORK;
    judgement->measure = total;
    judgement->base_pieces = base.count;
    judgement->new_pieces = new.count;
    const char *piece = has_steps ? "step" : "launch";
    SAY(trial,
        "Different amounts of work. The number of %s went from %s to %s, so each %s is compared "
        "instead of the totals.",
        has_steps ? "steps" : "launches", format_count(base.count).text,
        format_count(new.count).text, piece);
    say_total(trial, total);
    if (total_has_changed(total)) {
        SAY(trial, " Each %s is %s.", piece, format_change(base.each_ns, new.each_ns).text);
        say_range(trial, "it is", total);
    }
    return true;
}

static bool refuse_unlike(const Trial *trial)
{
    const Measurement *base = trial->base;
    const Measurement *new = trial->new;
    Judgement *judgement = trial->judgement;
    if (base->ending != ENDING_WHOLE || new->ending != ENDING_WHOLE) {
        bool is_new = new->ending != ENDING_WHOLE;
        const Measurement *unfinished = is_new ? new : base;
        judgement->reason = REASON_INCOMPLETE;
        SAY(trial, "Not compared. The %s run did not finish: %s %s.", is_new ? "new" : "baseline's",
            unfinished->is_program ? "the program" : "a cell",
            ending_phrase(unfinished->ending, unfinished->is_program));
    } else if (base->cells > 0 && new->cells > 0 && base->cells != new->cells) {
        judgement->reason = REASON_DIFFERENT_WORK;
        SAY(trial,
            "Not compared. The baseline ran %s cell%s and the new capture %s, so they hold "
            "different work.",
            format_count(base->cells).text, base->cells == 1 ? "" : "s",
            format_count(new->cells).text);
    } else if (base->tool == TOOL_NSYS && !both_have_cells(trial) &&
               (base->is_repeated || new->is_repeated)) {
        judgement->reason = REASON_DIFFERENT_WORK;
        SAY(trial, "Not compared. One capture repeats its cells, and the other has no cells to "
                   "say what a run is.");
    } else {
        return false;
    }
    return true;
}

/* The decisive total, then the others. */
static void conclude(const Trial *trial, const Total *decisive, const char *headline)
{
    Judgement *judgement = trial->judgement;
    const Difference *difference = &decisive->difference;
    judgement->measure = decisive;
    if (total_has_changed(decisive)) {
        judgement->verdict = difference->change == TREND_FASTER ? VERDICT_FASTER : VERDICT_SLOWER;
        SAY(trial, "%s%s.", format_change(difference->base_ns, difference->new_ns).text,
            g_str_equal(decisive->id, "gpu_busy") ? " on the GPU" : "");
    } else {
        judgement->reason = REASON_NOISE;
        SAY(trial, "%s.", headline != NULL ? headline : "No clear change");
    }
    say_total(trial, decisive);
    say_range(trial, "the new code is", decisive);
    if (fabs(log(decisive->disk_drift)) > EQUAL_SHARE) {
        SAY(trial,
            " Calls on files were of the same size but %s each, which may be the disk's doing.",
            format_speedup(1 / decisive->disk_drift).text);
    }
    if (!isnan(decisive->core_drift)) {
        SAY(trial, " A fixed loop ran %s than before, so the core's own speed may have changed.",
            format_speedup(1 / decisive->core_drift).text);
    }
    for (guint i = 0; i < judgement->measures->len; i++) {
        const Total *total = list_item(judgement->measures, i);
        if (!g_str_equal(total->id, decisive->id)) {
            say_total(trial, total);
        }
    }
}

static void conclude_untimed(const Trial *trial)
{
    trial->judgement->reason = REASON_INCOMPLETE;
    trial->judgement->is_untimed = true;
    SAY(trial, "The reports cannot be compared: one of them recorded no times.");
}

static void say_conditions(const Trial *trial)
{
    const Measurement *base = trial->base;
    const Measurement *new = trial->new;
    Judgement *judgement = trial->judgement;
    if (base->is_repeated || new->is_repeated) {
        SAY(trial, " Times are for one run.");
    }
    if (judgement->busy) {
        SAY(trial,
            " The machine was busy: the code waited for a core %s of the time before, and %s now.",
            format_share(base->queued_share, 1).text, format_share(new->queued_share, 1).text);
    }
    if (judgement->verdict == VERDICT_UNCLEAR && both_have_cells(trial) &&
        !(base->is_repeated && new->is_repeated)) {
        SAY(trial, " To tell a smaller change from noise, capture both versions with --repeat 10.");
    }
}

/* The wall time less one-time costs, if those differ enough to matter. */
static bool take_steady(const Trial *trial, WallTimes wall, Total *steady)
{
    int64_t base_ns = MIN(trial->base->one_time_ns, wall.base_ns - 1);
    int64_t new_ns = MIN(trial->new->one_time_ns, wall.new_ns - 1);
    if ((double)llabs(base_ns - new_ns) < MATERIAL_SHARE * (double)MAX(wall.base_ns, wall.new_ns) ||
        (double)MAX(base_ns, new_ns) < FIRST_RUN_FACTOR * (double)MIN(base_ns, new_ns)) {
        return false;
    }
    *steady = total_of_wall("steady_time", "Time without one-time costs",
                            (WallTimes){wall.base_ns - base_ns, wall.new_ns - new_ns, WALL_STEADY},
                            trial->base, trial->new);
    return true;
}

static void say_one_time(const Trial *trial)
{
    bool is_base = trial->base->one_time_ns > trial->new->one_time_ns;
    SAY(trial,
        " The %s was a first run: about %s of it went to one-time costs, such as imports, "
        "compilation and module loading, which are not put down to the edit.",
        is_base ? "baseline" : "new capture",
        format_ns(MAX(trial->base->one_time_ns, trial->new->one_time_ns)).text);
}

/* What the GPU's steadier clock adds to a run whose own time is within noise. */
typedef enum {
    GPU_SAYS_NOTHING,
    GPU_IS_A_SLIVER,
    GPU_LEADS_THE_RUN,
    GPU_ALONE_CHANGED,
} GpuPart;

static GpuPart find_gpu_part(const Total *run, const Total *gpu)
{
    if (total_has_changed(run) || !total_has_changed(gpu)) {
        return GPU_SAYS_NOTHING;
    }
    double delta_ns = (double)gpu->difference.delta_ns;
    if (fabs(delta_ns) < MATERIAL_SHARE * (double)run->difference.base_ns) {
        return GPU_IS_A_SLIVER;
    }
    return (double)run->difference.delta_ns / delta_ns >= FOLLOWING_SHARE ? GPU_LEADS_THE_RUN
                                                                          : GPU_ALONE_CHANGED;
}

static const char *headline_of_sliver(const Trial *trial, const Total *run, const Total *gpu)
{
    bool is_as_long = are_close(run->difference.base_ns, run->difference.new_ns, EQUAL_SHARE);
    return pool_printf(trial->pool, "Kernels %s, %s", trend_words[gpu->difference.change],
                       is_as_long ? "run unchanged" : "no clear change in the run");
}

static void judge_nsys(const Trial *trial)
{
    const Measurement *base = trial->base;
    const Measurement *new = trial->new;
    WallTimes times = wall_times(trial);
    if (times.base_ns <= 0 || times.new_ns <= 0) {
        conclude_untimed(trial);
        return;
    }
    Total wall = both_have_cells(trial) && !base->is_program && !new->is_program
                     ? total_of_wall("cell_time", "Cell time", times, base, new)
                     : total_of_wall("elapsed", "Elapsed time", times, base, new);
    Total run = wall;
    bool is_first_run = take_steady(trial, times, &run);
    bool has_gpu = base->gpu.total_ns > 0 && new->gpu.total_ns > 0;
    Total gpu = {0};
    if (has_gpu) {
        gpu = total_of_gpu("gpu_busy", "GPU busy time", TIMING_GPU, base->gpu, new->gpu);
    }
    GpuPart part = find_gpu_part(&run, &gpu);
    if (part == GPU_LEADS_THE_RUN) {
        total_follow_gpu(&run, &gpu);
    }
    if (is_first_run) {
        keep(trial, wall);
    }
    const Total *decisive = keep(trial, run);
    const Total *on_gpu = has_gpu ? keep(trial, gpu) : NULL;
    conclude(trial, on_gpu != NULL && part == GPU_ALONE_CHANGED ? on_gpu : decisive,
             part == GPU_IS_A_SLIVER ? headline_of_sliver(trial, &run, &gpu) : NULL);
    if (is_first_run) {
        say_one_time(trial);
        /* The one-time costs may hide any change in the rest. */
        if (trial->judgement->verdict == VERDICT_UNCLEAR && total_has_changed(&wall)) {
            trial->judgement->reason = REASON_DIFFERENT_WORK;
        }
    }
    say_conditions(trial);
}

static void judge_ncu(const Trial *trial)
{
    Cost base = trial->base->gpu;
    Cost new = trial->new->gpu;
    if (base.total_ns <= 0 || new.total_ns <= 0) {
        conclude_untimed(trial);
        return;
    }
    conclude(trial,
             keep(trial, total_of_gpu("kernel_time", "Kernel time", TIMING_REPLAYED, base, new)),
             NULL);
    say_conditions(trial);
}

Judgement verdict_reach(Pool *pool, const Measurement *base, const Measurement *new,
                        SharedLaunches launches)
{
    g_autoptr(GString) message = g_string_new(NULL);
    Judgement judgement = {
        .measures = pool_list(pool, sizeof(Total)),
        .busy = fmax(base->queued_share, new->queued_share) >= BUSY_SHARE,
    };
    const Trial trial = {pool, base, new, &judgement, message};
    if (!compare_pieces(&trial, launches) && !refuse_unlike(&trial)) {
        (base->tool == TOOL_NCU ? judge_ncu : judge_nsys)(&trial);
    }
    judgement.message = pool_text(pool, message->str);
    return judgement;
}
