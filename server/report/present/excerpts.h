/* The matches of a search and annotated source: their shapes, and their text for a terminal. */
#pragma once

#include <jansson.h>

#include "report/analysis/annotated_source.h"
#include "report/analysis/search.h"
#include "report/shape.h"

extern const Shape matches_shape;
extern const Shape annotated_source_shape;

/* Each gives `{"text/plain", "text/html"}`. `name` is the report's. */
json_t *excerpt_of_matches(const Matches *matches, const char *name, const char *text);
json_t *excerpt_of_source(const AnnotatedSource *source, const char *name, size_t lines_max);
