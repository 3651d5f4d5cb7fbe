/* The command line of `cellsight run`. Whatever flag is not ours is the tool's, which GLib's parser
 * could not tell from an operand. */
#pragma once

#include "program/program_order.h"

/* Its texts point into the command line. */
typedef struct {
    ProgramOrder order; /* With no `command` for a notebook. */
    const char *notebook;
    GPtrArray *args;      /* Holds the order's. */
    GPtrArray *handed_on; /* Our options as the notebook's runner takes them. */
    bool json;
    bool help;
} RunLine;

/* Finish `line` either way. */
bool run_line_init(RunLine *line, char **argv, Error **error);
void run_line_finish(RunLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunLine, run_line_finish)

void run_line_print_help(void);
