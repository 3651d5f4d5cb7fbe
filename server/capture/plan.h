/* A choice of tool and flags for a kernel, checked before anything is restarted. */
#pragma once

#include "store/settings.h"
#include "tools/flags.h"

typedef struct {
    Tool *tool;
    GStrv args;
    Flags flags;
} Plan;

typedef struct {
    Settings *settings;
    const char *scratch;
    const json_t *kernel; /* The mount's description. */
    ToolKind tool;
    char *const *args; /* NULL for those of the settings. */
} PlanRequest;

/* Fails with the reason why that kernel cannot run so. Finish `plan` either way. */
bool plan_init(Plan *plan, const PlanRequest *request, Error **error);
void plan_finish(Plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_finish)
