/* What a kernel says of the cells that it runs. */
#pragma once

#include <stdint.h>

typedef enum {
    CELL_BEGAN,
    CELL_RAISED,
    CELL_INTERRUPTED,
    CELL_ENDED,
} CellChange;

typedef struct {
    CellChange change;
    const char *shell; /* "" for the main one. Each subshell runs its cells beside the others. */
    int64_t epoch_ns;
    /* Of a cell that began, where known. */
    const char *source;
    int64_t execution_count;
} CellNews;

/* `hear` is called on a thread of the wire's. */
typedef struct {
    void (*hear)(void *data, const CellNews *news);
    void *data;
} CellListener;
