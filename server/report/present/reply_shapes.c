#include "report/present/reply_shapes.h"

#include "report/analysis/compare.h"
#include "report/analysis/lanes.h"
#include "report/analysis/ncu/kernel_totals.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/ncu/launch_source.h"
#include "report/analysis/search.h"
#include "report/analysis/stacks/call_tree.h"
#include "report/analysis/stacks/frame_source.h"
#include "report/analysis/tables/table_rows.h"

/* clang-format off */
const Shape window_shape = SHAPE(ReportWindow,
    FIELD(ReportWindow, start_ns),
    FIELD(ReportWindow, end_ns));

static const Shape gpu_shape = SHAPE(GpuUse,
    FIELD(GpuUse, device),
    FIELD(GpuUse, name),
    FIELD(GpuUse, busy_ns),
    FIELD(GpuUse, span_ns));

static const Shape traced_gpu_shape = SHAPE(GpuUse,
    FIELD(GpuUse, device),
    FIELD(GpuUse, name),
    FIELD(GpuUse, busy_ns),
    FIELD(GpuUse, span_ns),
    FIELD_OF(FIELD_INLINE, GpuUse, span, window_shape),
    FIELD(GpuUse, whole_ns),
    FIELD(GpuUse, busy_share));

const Shape traced_finding_shape = SHAPE(Finding,
    FIELD(Finding, id),
    FIELD(Finding, title),
    FIELD(Finding, message),
    FIELD(Finding, fix),
    FIELD(Finding, code),
    FIELD(Finding, cost_ns),
    FIELD_OF(FIELD_INLINE, Finding, place, window_shape),
    FIELD(Finding, lane),
    FIELD(Finding, rank),
    FIELD(Finding, minor),
    FIELD(Finding, file),
    FIELD(Finding, line),
    FIELD(Finding, function),
    FIELD(Finding, lead),
    FIELD(Finding, detail));

static const Shape replayed_finding_shape = SHAPE(Finding,
    FIELD(Finding, id),
    FIELD(Finding, title),
    FIELD(Finding, message),
    FIELD(Finding, fix),
    FIELD(Finding, cost_ns),
    FIELD_OF(FIELD_INLINE, Finding, place, window_shape),
    FIELD(Finding, launch),
    FIELD(Finding, lead),
    FIELD(Finding, detail));

static const Shape sampled_source_shape = SHAPE(SampledSource,
    FIELD(SampledSource, file),
    FIELD(SampledSource, execution_count),
    FIELD(SampledSource, source));

static const Shape dropped_shape = SHAPE(Dropped,
    FIELD(Dropped, reason),
    FIELD(Dropped, count),
    FIELD(Dropped, message));

static const Shape tool_message_shape = SHAPE(ToolMessage,
    FIELD(ToolMessage, severity),
    FIELD(ToolMessage, message));

static const Shape repeats_shape = SHAPE(Repeats,
    FIELD(Repeats, runs),
    FIELD(Repeats, warm_up_ns),
    FIELD(Repeats, median_ns),
    FIELD(Repeats, min_ns),
    FIELD(Repeats, max_ns));

static const Shape step_time_shape = SHAPE(StepTime,
    FIELD(StepTime, total_ns),
    FIELD(StepTime, gpu_ns),
    FIELD(StepTime, communication_ns),
    FIELD(StepTime, idle_ns));

static const Shape steps_shape = SHAPE(StepsSummary,
    FIELD(StepsSummary, count),
    FIELD(StepsSummary, warm_up),
    FIELD(StepsSummary, slow),
    FIELD(StepsSummary, range),
    FIELD_OF(FIELD_POINTER, StepsSummary, typical, step_time_shape),
    FIELD(StepsSummary, message));

static const Shape nsys_body_shape = SHAPE(Summary,
    FIELD(Summary, tool),
    FIELD(Summary, unfinished),
    FIELD(Summary, duration_ns),
    FIELD_OF(FIELD_INLINE, Summary, events, window_shape),
    FIELD_OF(FIELD_POINTER, Summary, focus, window_shape),
    FIELD(Summary, collected_ns),
    FIELD(Summary, event_count),
    FIELD(Summary, gpu_busy_ns),
    FIELD(Summary, cell_time_ns),
    FIELD(Summary, one_time_ns),
    FIELD_OF(FIELD_POINTER, Summary, steps, steps_shape),
    FIELD_OF(FIELD_POINTER, Summary, repeats, repeats_shape),
    FIELD_OF(FIELD_LIST, Summary, gpus, traced_gpu_shape),
    FIELD_OF(FIELD_LIST, Summary, cells, cell_columns),
    FIELD_OF(FIELD_LIST, Summary, sources, sampled_source_shape),
    FIELD_OF(FIELD_LIST, Summary, findings, traced_finding_shape),
    FIELD_OF(FIELD_LIST, Summary, dropped, dropped_shape),
    FIELD(Summary, unread_tables),
    FIELD_OF(FIELD_LIST, Summary, diagnostics, tool_message_shape),
    FIELD(Summary, warnings));

static const Shape ncu_body_shape = SHAPE(Summary,
    FIELD(Summary, tool),
    FIELD(Summary, unfinished),
    FIELD(Summary, duration_ns),
    FIELD_OF(FIELD_INLINE, Summary, events, window_shape),
    FIELD(Summary, launches),
    FIELD_OF(FIELD_LIST, Summary, kernels, kernel_total_shape),
    FIELD_OF(FIELD_LIST, Summary, gpus, gpu_shape),
    FIELD_OF(FIELD_LIST, Summary, findings, replayed_finding_shape),
    FIELD(Summary, warnings));

#define WITH_TABLES(body)                                                                          \
    SHAPE(Summary, {.name = "", .type = FIELD_INLINE, .shape = &(body)}, FIELD(Summary, tables))
static const Shape nsys_summary_shape = WITH_TABLES(nsys_body_shape);
static const Shape ncu_summary_shape = WITH_TABLES(ncu_body_shape);

static const Shape difference_shape = SHAPE(Difference,
    FIELD(Difference, base_ns),
    FIELD(Difference, new_ns),
    FIELD(Difference, delta_ns),
    FIELD(Difference, noise_ns),
    FIELD(Difference, speedup),
    FIELD_OF_WORDS(Difference, change, trend_words));

static const Shape total_shape = SHAPE(Total,
    FIELD(Total, id),
    FIELD(Total, label),
    FIELD_OF(FIELD_INLINE, Total, difference, difference_shape),
    FIELD(Total, speedup_low),
    FIELD(Total, speedup_high));

static const Shape change_shape = SHAPE(Change,
    FIELD_OF_WORDS(Change, kind, change_kind_words),
    FIELD(Change, name),
    FIELD(Change, short_name),
    FIELD(Change, base_name),
    FIELD(Change, base_count),
    FIELD(Change, new_count),
    FIELD_OF(FIELD_INLINE, Change, difference, difference_shape));

static const Shape kind_count_shape = SHAPE(KindCount,
    FIELD_OF_WORDS(KindCount, kind, change_kind_words),
    FIELD(KindCount, count));

static const Shape judgement_shape = SHAPE(Judgement,
    FIELD_OF_WORDS(Judgement, verdict, verdict_words),
    FIELD(Judgement, reason),
    FIELD(Judgement, message),
    FIELD(Judgement, busy),
    FIELD_OF(FIELD_POINTER, Judgement, measure, total_shape),
    FIELD_OF(FIELD_LIST, Judgement, measures, total_shape));

const Shape comparison_shape = SHAPE(Comparison,
    FIELD(Comparison, tool),
    FIELD_OF(FIELD_INLINE, Comparison, judgement, judgement_shape),
    FIELD_OF(FIELD_LIST, Comparison, rows, change_shape),
    FIELD(Comparison, row_count),
    FIELD(Comparison, next),
    FIELD(Comparison, warnings),
    FIELD_OF(FIELD_LIST, Comparison, kinds, kind_count_shape));

static const Shape group_shape = SHAPE(GroupInfo,
    FIELD(GroupInfo, id),
    FIELD(GroupInfo, parent),
    FIELD(GroupInfo, kind),
    FIELD(GroupInfo, label),
    FIELD(GroupInfo, idle));

static const Shape lane_shape = SHAPE(LaneInfo,
    FIELD(LaneInfo, id),
    FIELD(LaneInfo, group),
    FIELD(LaneInfo, kind),
    FIELD(LaneInfo, label),
    FIELD(LaneInfo, depth),
    FIELD(LaneInfo, count));

const Shape lane_layout_shape = SHAPE(LaneLayout,
    FIELD_OF(FIELD_LIST, LaneLayout, groups, group_shape),
    FIELD_OF(FIELD_LIST, LaneLayout, lanes, lane_shape));

const Shape event_ref_shape = SHAPE(EventRef,
    FIELD(EventRef, id),
    FIELD(EventRef, lane),
    FIELD(EventRef, kind),
    FIELD(EventRef, name),
    FIELD(EventRef, short_name),
    FIELD_OF(FIELD_INLINE, EventRef, span, window_shape));

static const Shape event_fact_shape = SHAPE(EventFact,
    FIELD(EventFact, label),
    FIELD(EventFact, value));

const Shape event_details_shape = SHAPE(EventDetails,
    FIELD_OF(FIELD_INLINE, EventDetails, event, event_ref_shape),
    FIELD_OF(FIELD_LIST, EventDetails, details, event_fact_shape),
    FIELD_OF(FIELD_LIST, EventDetails, links, event_ref_shape));

const Shape search_result_shape = SHAPE(SearchResult,
    FIELD(SearchResult, count),
    FIELD(SearchResult, position),
    FIELD_OF(FIELD_POINTER, SearchResult, event, event_ref_shape));

static const char *const advice_words[] = {
    [ADVICE_OPTIMIZATION] = "optimization", [ADVICE_WARNING] = "warning",
    [ADVICE_INFO] = "info", [ADVICE_ERROR] = "error"};

static const Shape advice_shape = SHAPE(Advice,
    FIELD_AS("rule", Advice, result.rule),
    FIELD(Advice, title),
    FIELD(Advice, overruled),
    FIELD_OF_WORDS(Advice, kind, advice_words),
    FIELD_AS("message", Advice, result.message),
    FIELD_AS("section", Advice, result.section),
    FIELD_AS("speedup_percent", Advice, result.speedup_percent),
    FIELD_AS("speedup_scope", Advice, result.speedup_scope));

static const Shape peak_shape = SHAPE(RooflinePoint,
    FIELD(RooflinePoint, name),
    FIELD(RooflinePoint, flops));

static const Shape point_shape = SHAPE(RooflinePoint,
    FIELD(RooflinePoint, name),
    FIELD(RooflinePoint, intensity),
    FIELD(RooflinePoint, flops));

static const Shape bandwidth_shape = SHAPE(Bandwidth,
    FIELD(Bandwidth, name),
    FIELD(Bandwidth, bytes_per_s));

static const Shape roofline_shape = SHAPE(Roofline,
    FIELD_OF(FIELD_LIST, Roofline, peaks, peak_shape),
    FIELD_OF(FIELD_LIST, Roofline, bandwidths, bandwidth_shape),
    FIELD_OF(FIELD_LIST, Roofline, points, point_shape));

const Shape launch_details_shape = SHAPE(LaunchDetails,
    FIELD_OF(FIELD_INLINE, LaunchDetails, launch, gpu_launch_shape),
    FIELD(LaunchDetails, bound),
    FIELD_OF(FIELD_LIST, LaunchDetails, advice, advice_shape),
    FIELD_OF(FIELD_LIST, LaunchDetails, sections, metric_section_shape),
    FIELD_OF(FIELD_POINTER, LaunchDetails, roofline, roofline_shape));

static const Shape function_name_shape = SHAPE(FunctionName,
    FIELD(FunctionName, function),
    FIELD(FunctionName, short_name),
    FIELD(FunctionName, file),
    FIELD(FunctionName, kind));

static const Shape tree_node_shape = SHAPE(TreeNode,
    FIELD_OF(FIELD_INLINE, TreeNode, name, function_name_shape),
    FIELD(TreeNode, parent),
    FIELD(TreeNode, frame),
    FIELD(TreeNode, line),
    FIELD(TreeNode, total_ns),
    FIELD(TreeNode, self_ns),
    FIELD(TreeNode, matches));

const Shape call_tree_shape = SHAPE(CallTree,
    FIELD_OF(FIELD_LIST, CallTree, nodes, tree_node_shape),
    FIELD(CallTree, total_ns),
    FIELD(CallTree, matched_ns),
    FIELD(CallTree, threads),
    FIELD(CallTree, has_python),
    FIELD(CallTree, has_native));

static const Shape line_time_shape = SHAPE(SourceLineTime,
    FIELD(SourceLineTime, line),
    FIELD(SourceLineTime, self_ns),
    FIELD(SourceLineTime, total_ns));

const Shape frame_source_shape = SHAPE(FrameSource,
    FIELD_OF(FIELD_INLINE, FrameSource, name, function_name_shape),
    FIELD(FrameSource, line),
    FIELD(FrameSource, source),
    FIELD_OF(FIELD_LIST, FrameSource, lines, line_time_shape),
    FIELD(FrameSource, total_ns));

static const Shape source_file_shape = SHAPE(SourceFile,
    FIELD(SourceFile, file),
    FIELD(SourceFile, samples),
    FIELD_OF(FIELD_LIST, SourceFile, lines, code_line_shape));

const Shape launch_source_shape = SHAPE(LaunchSource,
    FIELD(LaunchSource, kind),
    FIELD(LaunchSource, note),
    FIELD(LaunchSource, samples),
    FIELD_OF(FIELD_LIST, LaunchSource, files, source_file_shape));
/* clang-format on */

const Shape *summary_shape(const Summary *summary)
{
    return tool_from_name(summary->tool) == TOOL_NCU ? &ncu_summary_shape : &nsys_summary_shape;
}

const Shape *summary_shape_without_tables(const Summary *summary)
{
    return tool_from_name(summary->tool) == TOOL_NCU ? &ncu_body_shape : &nsys_body_shape;
}
