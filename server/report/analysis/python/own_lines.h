/* The lines of the user's own code, which label the events of LANE_PYTHON, and how to name them. */
#pragma once

#include "report/analysis/subject.h"

typedef struct {
    const char *file;
    int64_t line; /* Zero if unknown, as for an await that is one of several. */
    const char *function;
    const char *source; /* NULL if unknown. */
} OwnLine;

OwnLine own_line(Pool *pool, const Subject *subject, uint32_t label);

/* The one label for a line that has two, as samples with no line are found to lie in it. */
uint32_t own_line_label(const Subject *subject, uint32_t label);

/* "`total += x` (train.py, line 3, in step)". */
const char *own_line_words(Pool *pool, const OwnLine *line);

/* The innermost site of a stack that is in the user's code, or NO_ID. */
uint32_t own_site(const NsysIndex *index, uint32_t innermost);

/* " It is reached from Cell [2], line 3, through fit() and step()."; "" if it has no such caller.
 */
const char *own_path_words(Pool *pool, const NsysIndex *index, uint32_t innermost);

/* A library's function with its package: "pinv() of numpy". */
const char *library_function_words(Pool *pool, const NsysIndex *index, uint32_t frame);

/* The frame of the library function that the user's line calls in a stack, or NO_ID. */
uint32_t own_callee(const NsysIndex *index, uint32_t innermost);
