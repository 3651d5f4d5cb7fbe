/* The tool and flags for a program, checked before it starts. */
#pragma once

#include "capture/plan.h"
#include "program/program_order.h"

/* `settings` is from settings_get. Finish `plan` either way. */
bool program_plan_init(Plan *plan, const ProgramOrder *order, const json_t *settings,
                       Error **error);
