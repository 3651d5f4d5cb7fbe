/* These shapes are the index's format: raise NCU_INDEX_VERSION with any change. */
#include "report/index/ncu/gpu_launch.h"

/* clang-format off */
const Shape gpu_launch_shape = SHAPE(GpuLaunch,
    FIELD(GpuLaunch, id),
    FIELD(GpuLaunch, name),
    FIELD(GpuLaunch, short_name),
    FIELD(GpuLaunch, duration_ns),
    FIELD(GpuLaunch, compute_percent),
    FIELD(GpuLaunch, memory_percent),
    FIELD(GpuLaunch, achieved_occupancy_percent),
    FIELD(GpuLaunch, theoretical_occupancy_percent),
    FIELD(GpuLaunch, registers),
    FIELD_OR_NULL(GpuLaunch, grid),
    FIELD_OR_NULL(GpuLaunch, block),
    FIELD(GpuLaunch, device),
    FIELD_OR_NULL(GpuLaunch, device_name),
    FIELD_OR_NULL(GpuLaunch, compute_capability),
    FIELD(GpuLaunch, stream),
    FIELD_OR_NULL(GpuLaunch, process),
    FIELD_OR_NULL(GpuLaunch, memory_unit),
    FIELD(GpuLaunch, waves),
    FIELD(GpuLaunch, dram_percent));

const Shape rule_result_shape = SHAPE(RuleResult,
    FIELD(RuleResult, rule),
    FIELD(RuleResult, type),
    FIELD(RuleResult, message),
    FIELD(RuleResult, section),
    FIELD(RuleResult, speedup_percent),
    FIELD_OR_NULL(RuleResult, speedup_scope));

static const Shape metric_shape = SHAPE(Metric,
    FIELD(Metric, name),
    FIELD(Metric, metric),
    FIELD_OR_NULL(Metric, group),
    FIELD(Metric, value),
    FIELD(Metric, unit));

const Shape metric_section_shape = SHAPE(MetricSection,
    FIELD(MetricSection, name),
    FIELD_OF(FIELD_LIST, MetricSection, metrics, metric_shape));

static const Shape flop_rate_shape = SHAPE(FlopRate,
    FIELD(FlopRate, name),
    FIELD(FlopRate, peak_flops),
    FIELD(FlopRate, flops));

const Shape launch_metrics_shape = SHAPE(LaunchMetrics,
    FIELD_OF(FIELD_LIST, LaunchMetrics, sections, metric_section_shape),
    FIELD_OF(FIELD_LIST, LaunchMetrics, flop_rates, flop_rate_shape),
    FIELD(LaunchMetrics, dram_bytes_per_s),
    FIELD(LaunchMetrics, peak_dram_bytes_per_s));

static const Shape stall_shape = SHAPE(Stall,
    FIELD(Stall, reason),
    FIELD(Stall, samples));

const Shape code_line_shape = SHAPE(CodeLine,
    FIELD(CodeLine, line),
    FIELD_OR_NULL(CodeLine, text),
    FIELD(CodeLine, samples),
    FIELD(CodeLine, instructions),
    FIELD_OF(FIELD_LIST, CodeLine, stalls, stall_shape));

static const Shape code_file_shape = SHAPE(CodeFile,
    FIELD(CodeFile, file),
    FIELD_OF(FIELD_LIST, CodeFile, lines, code_line_shape));

const Shape launch_code_shape = SHAPE(LaunchCode,
    FIELD(LaunchCode, is_sass),
    FIELD_OF(FIELD_LIST, LaunchCode, files, code_file_shape));
/* clang-format on */
