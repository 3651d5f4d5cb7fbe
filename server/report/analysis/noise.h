/* When a difference in a row or on the GPU is a change. docs/verdicts.md states the same rule. */
#pragma once

#include <stdint.h>

/* How a time was taken, which decides how much it varies between runs of the same code. */
typedef enum {
    TIMING_CPU,      /* Ranges and calls on a thread. */
    TIMING_SAMPLED,  /* Counted samples. */
    TIMING_GPU,      /* Traced GPU work. */
    TIMING_REPLAYED, /* ncu's launches, which run alone at fixed clocks. */
} Timing;

/* What one thing cost in one capture. All zeros if it is absent. */
typedef struct {
    int64_t total_ns;
    int64_t count;
    double variance; /* Of the total, in ns²; 0 if unknown. */
} Cost;

/* The largest difference between the totals that is still noise. */
int64_t noise_ns(Timing timing, Cost base, Cost new);

typedef enum {
    TREND_SAME,
    TREND_FASTER,
    TREND_SLOWER,
    TREND_APPEARED,
    TREND_GONE,
} Trend;
extern const char *const trend_words[];

typedef struct {
    int64_t base_ns; /* NO_NUMBER where the thing is absent, like the next. */
    int64_t new_ns;
    int64_t delta_ns;
    int64_t noise_ns;
    double speedup; /* NAN unless both sides took time. */
    Trend change;
} Difference;

/* Noise is at least `least_share` of the smaller total. */
Difference noise_judge(Timing timing, Cost base, Cost new, double least_share);
