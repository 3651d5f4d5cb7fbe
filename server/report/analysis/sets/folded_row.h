/* One rank's timeline, folded to a row: how much of each pixel it works, waits and transfers. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

typedef enum {
    FOLD_WORKING,
    FOLD_WAITING,
    FOLD_TRANSFER,
    FOLD_COUNT,
} Fold;

/* Running totals of each rank's times at fixed distances, from which a wide view is painted without
 * a search for each pixel. They are made when first needed. Threads may share them. */
typedef struct RowGrids RowGrids;
RowGrids *row_grids_create(Pool *pool, const Job *job);

/* Paints one rank after another, in one view. */
typedef struct RowPainter RowPainter;

/* `window` is of the job, and neither open nor empty. */
RowPainter *row_painter_create(Pool *pool, const Job *job, ReportWindow window, size_t width_px);

/* Lets a painter use the grids of its job, where its pixels are wide enough. */
void row_painter_use_grids(Pool *pool, RowPainter *painter, RowGrids *grids);

/* Percentages for each pixel, which add up to 100 at most. Valid until the next is painted. */
typedef struct {
    const uint8_t *levels[FOLD_COUNT];
} FoldedRow;
FoldedRow row_painter_paint(RowPainter *painter, const Rank *rank);
