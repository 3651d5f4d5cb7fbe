/* The operations on sets. Each answers as its namesake does for one report. */
#pragma once

#include "operations/operation.h"

bool run_set_summary(Call *call, const Arguments *arguments, Error **error);
bool run_set_summary_with_tables(Call *call, const Arguments *arguments, Error **error);
bool run_set_brief(Call *call, const Arguments *arguments, Error **error);
bool run_set_lanes(Call *call, const Arguments *arguments, Error **error);
bool run_set_timeline(Call *call, const Arguments *arguments, Error **error);
bool run_set_event(Call *call, const Arguments *arguments, Error **error);
bool run_set_event_at(Call *call, const Arguments *arguments, Error **error);
bool run_set_search(Call *call, const Arguments *arguments, Error **error);
