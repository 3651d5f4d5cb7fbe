/* What a capture is asked to be, and the flags that follow from that. */
#pragma once

#include "tools/flags.h"

/* What `start` is asked for. */
typedef struct {
    GStrv args;
    /* Each of these may be NULL. */
    const char *name;
    const char *notebook;
    const char *cell_id;
    const char *source;
    const char *shell; /* The subshell that runs the magic. */
    bool is_cell_magic;
    bool from_kernel; /* The caller is the busy kernel itself, and does the steps. */
} CaptureOrder;

typedef struct {
    Flags flags;       /* The tool's. */
    int repeat;        /* From `--repeat N`, which is ours; else 1. */
    char *magic_flags; /* Those that came from a cell magic in the order's source, or NULL. */
} OrderFlags;

/* Reads the order's `args`, over the flags of a `%%nsys` or `%%ncu` that its source begins with.
 * Finish `read` either way. */
bool order_flags_init(OrderFlags *read, const CaptureOrder *order, const Tool *tool, Error **error);
void order_flags_finish(OrderFlags *read);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderFlags, order_flags_finish)
