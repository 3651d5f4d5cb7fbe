/* The operations that give a report's code with its costs. */
#pragma once

#include "operations/operation.h"
#include "report/analysis/ncu/launch_source.h"

/* The first call for a launch imports its code from the report's file, which takes seconds. With
 * `max_rows`, each file's lines begin with those that say the most. */
LaunchSource *find_launch_source(Call *call, const Arguments *arguments, Error **error);

/* The costliest lines, of the user's Python or of one launch: by default the longest. */
bool run_annotated_source(Call *call, const Arguments *arguments, Error **error);
