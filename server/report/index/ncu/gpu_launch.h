/* What Nsight Compute recorded about one launch of a GPU kernel. A value that it did not record is
 * NULL, NAN or NO_NUMBER. */
#pragma once

#include "report/shape.h"

/* No id, count or time comes near it, and sums of many such values cannot overflow. */
#define NCU_INTEGER_MAX INT64_C(1000000000000000)

typedef struct {
    int64_t id;
    const char *name;
    const char *short_name;
    int64_t duration_ns;
    double compute_percent;
    double memory_percent;
    double achieved_occupancy_percent;
    double theoretical_occupancy_percent;
    int64_t registers;
    const char *grid;
    const char *block;
    int64_t device;
    const char *device_name;
    const char *compute_capability;
    int64_t stream;
    const char *process;
    const char *memory_unit; /* The one that `memory_percent` is of: "DRAM", "L2" or "L1". */
    double waves;            /* Its blocks, over those that the GPU can hold at once. */
    double dram_percent;
} GpuLaunch;

/* What one of ncu's rules said about a launch. */
typedef struct {
    const char *rule;
    const char *type; /* "OPT", "WRN", "INF" or "ERR". */
    const char *message;
    const char *section;
    double speedup_percent;
    const char *speedup_scope; /* "global", "local" or NULL. */
} RuleResult;

typedef struct {
    const char *name;
    const char *metric;
    const char *group;
    Reading value;
    const char *unit;
} Metric;

typedef struct {
    const char *name;
    GArray *metrics;
} MetricSection;

/* Floating-point operations a second, in one precision. */
typedef struct {
    const char *name;
    double peak_flops;
    double flops;
} FlopRate;

typedef struct {
    GArray *sections;   /* Of MetricSection. */
    GArray *flop_rates; /* Of FlopRate. */
    double dram_bytes_per_s;
    double peak_dram_bytes_per_s;
} LaunchMetrics;

typedef struct {
    const char *reason;
    int64_t samples;
} Stall;

typedef struct {
    int64_t line;
    const char *text;
    int64_t samples;
    int64_t instructions;
    GArray *stalls;
} CodeLine;

typedef struct {
    const char *file;
    GArray *lines; /* Of CodeLine. */
} CodeFile;

/* A kernel's code, in the order of ncu's page. A stall's reason is ncu's abbreviation. */
typedef struct {
    bool is_sass;
    GArray *files; /* Of CodeFile, each with a line at least. */
} LaunchCode;

extern const Shape gpu_launch_shape;
extern const Shape rule_result_shape;
extern const Shape metric_section_shape;
extern const Shape launch_metrics_shape;
extern const Shape code_line_shape;
extern const Shape launch_code_shape;

/* A count or a time to add up: 0 if it was not recorded. */
static inline int64_t ncu_amount(int64_t recorded)
{
    return CLAMP(recorded, 0, NCU_INTEGER_MAX);
}

/* `sum` and such an amount, stopping well short of an overflow. */
static inline int64_t ncu_add(int64_t sum, int64_t recorded)
{
    return MIN(sum + ncu_amount(recorded), INT64_MAX / 2);
}
