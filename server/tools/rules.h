/* What Cellsight does with the flags that it cannot just pass on. */
#pragma once

#include "tools/tool.h"

typedef enum {
    RULE_PASS,         /* Goes where the tool's help puts it. */
    RULE_REFUSED,      /* Except with the value `harmless`, which changes nothing and is dropped. */
    RULE_IMPLIED,      /* Cellsight always gives it, so it is dropped. */
    RULE_NAME,         /* Names a capture's report. */
    RULE_ENABLE_ONLY,  /* A flag of `nsys start` that would outlast its capture. */
    RULE_CAPTURE_ONLY, /* An ncu flag that prints, or that cannot filter what is measured. */
    RULE_FILTER,       /* An ncu flag that chooses launches: to measure, or to keep of a capture. */
} RuleKind;

typedef struct {
    RuleKind kind;
    const char *names;   /* Separated by spaces. */
    const char *why;     /* Of a refusal or a misplaced flag: completes a sentence after a colon. */
    const char *instead; /* What to do, then. */
    const char *harmless; /* Optional. */
} Rule;

/* The rule for a flag in its full spelling, or for a short one that the help does not list.
 * Never NULL. */
const Rule *rule_for(ToolKind kind, const char *name);

/* Likewise for `cellsight run`, which profiles a program whole. */
const Rule *rule_for_program(ToolKind kind, const char *name);

/* Whether the flag's value is a path, whose meaning may depend on the current directory. */
bool rule_takes_path(const char *name);
