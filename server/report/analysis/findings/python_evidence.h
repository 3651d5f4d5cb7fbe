/* What the rules about Python share. */
#pragma once

#include "report/analysis/findings/evidence.h"
#include "report/analysis/python/critical_path.h"
#include "report/analysis/python/own_lines.h"

/* The share of the time that a cause other than a single line needs. */
#define PYTHON_CAUSE_SHARE 0.2

/* Worked out for the first rule that asks. */
const CriticalPath *python_path(Evidence *evidence);

/* Whether slices hold enough samples to judge by, and `share` of the time. */
bool slices_matter(Evidence *evidence, const GArray *slices, double share);

/* The same, and with a GPU, whether that is idle for long enough meanwhile. */
bool slices_cost(Evidence *evidence, const GArray *slices, double share);

/* "420 ms (34% of the time)". */
const char *slices_words(Evidence *evidence, const GArray *slices);

/* Gives a claim the cost and the place of `slices`, and the line of `named`, which are slices of
 * one line. With a GPU, only the time in which that is idle costs anything. */
OwnLine claim_slices(Evidence *evidence, Claim *claim, const GArray *slices, const GArray *named);

/* own_path_words for the commonest stack among slices. */
const char *slices_path_words(const Evidence *evidence, const GArray *slices);
