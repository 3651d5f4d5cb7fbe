/* A window's stacks as a tree of functions, for a flame graph. */
#pragma once

#include "report/analysis/stacks/frame_source.h"

typedef struct {
    ReportWindow window;
    int64_t width_px;  /* What would be narrower than one of these is left out. */
    bool bottom_up;    /* Whether a node's children are its callers. */
    bool native;       /* A report with no Python samples has native frames regardless. */
    const char *focus; /* Optional: the frames, with commas, that lead to the node to fill with. */
    const char *text;  /* Optional: what to look for in functions and files. */
} TreeQuery;

typedef struct {
    FunctionName name;
    int64_t parent; /* A position among the nodes, or NO_NUMBER. */
    int64_t frame;  /* The function's line that has the most of this node's time. */
    int64_t line;
    int64_t total_ns;
    int64_t self_ns; /* Of the stacks that end here. */
    bool matches;
} TreeNode;

typedef struct {
    GArray *nodes; /* Level by level. Siblings are together, the largest first. */
    int64_t total_ns;
    int64_t matched_ns; /* Of the stacks with a match, shown or not; NO_NUMBER with no search. */
    int64_t threads;
    bool has_python;
    bool has_native;
} CallTree;

/* The subject must be a Nsight Systems report. Fails with "invalid_field" for a focus that is no
 * list of frames. */
CallTree *call_tree(Pool *pool, const Subject *subject, const TreeQuery *query, Error **error);
