/* The parts of a brief that show what the GPU's hardware measured. */
#pragma once

#include "report/analysis/subject.h"
#include "report/analysis/summary_parts.h"
#include "report/present/page.h"

/* Of a Nsight Compute report: its longest kernels, each with its total and what bounds it. */
void brief_add_kernels(Page *page, const Summary *summary, size_t count_max);

/* Of a Nsight Systems report: the main counters, during its cells if it has any. */
void brief_add_counters(Page *page, const Subject *subject, const Summary *summary,
                        ReportWindow window, size_t rows_max);
