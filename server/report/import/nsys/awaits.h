/* While a cell awaits, it is on no stack: its thread is in the event loop, which has nothing to do.
 */
#pragma once

#include "report/import/nsys/cell_files.h"

/* What stands for the source of line 0, the line of an await that is one of several. */
#define AWAIT_UNPLACED "(one of the cell's awaits)"

/* Gives those of a thread's samples, which must be sorted, a stack that begins at the cell's await.
 * Its line is the only one that awaits between the lines that were sampled before and after. */
void awaits_place(Draft *draft, CellFiles *cells, DraftThread *thread);
