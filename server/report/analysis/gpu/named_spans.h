/* Finding events by what they are called. */
#pragma once

#include "report/index/index.h"
#include "report/index/spans.h"

const char *name_short_text(const NsysIndex *index, uint32_t name);

/* A flag for each name: whether it is of `kind`, and its short text matches `pattern`. */
bool *names_matching(const NsysIndex *index, EventKind kind, const char *pattern);

/* Whether any of those flags is set. A rule that asks first spares a pass over the events. */
bool names_any(const NsysIndex *index, const bool *flags);

/* Adds to `spans` the events of threads whose names are flagged, each with its lane as its label.
 */
void spans_add_named(GArray *spans, const NsysIndex *index, const bool *flags);
