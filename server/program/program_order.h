/* What `cellsight run` is asked to do with a command. */
#pragma once

#include "program/rank.h"
#include "tools/tool.h"

typedef struct {
    ToolKind tool;
    char *const *command;
    char *const *args;  /* The tool's flags, laid over those of the settings. */
    const char *output; /* A name, a path, or NULL. */
    int repeat;
    double delay_s;    /* Before collection begins. */
    double duration_s; /* Of collection, or 0 for as long as the program runs. */
    Rank rank;
    bool spares_stdout; /* The program's output goes to our standard error. */
} ProgramOrder;
