/* Where a program's report goes, and how the list of reports knows it. */
#pragma once

#include "capture/plan.h"
#include "library/library.h"
#include "program/program_order.h"
#include "program/rank_name.h"

/* Lists the report as `working`, and returns its entry, as library_reserve does. A rank's name is
 * held in `*held`. `settings` is from settings_get. */
json_t *program_reserve(Library *library, const json_t *settings, const ProgramOrder *order,
                        const Plan *plan, RankName *held, Error **error);

/* The command as it would be typed, but for the values that `env NAME=value` would set. */
char *program_describe(char *const *command);
