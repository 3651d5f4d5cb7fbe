/* Code with each line's cost beside it. */
#pragma once

#include "report/analysis/annotated_source.h"
#include "report/present/share/markup.h"

/* Of a long file, or where the code is left out, only the lines that matter are listed. */
void shown_source_add(Markup *markup, const AnnotatedSource *source);
