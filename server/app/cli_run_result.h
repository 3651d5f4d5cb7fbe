/* What `cellsight run` prints once a program has ended. */
#pragma once

#include "app/cli_run_line.h"
#include "program/program.h"

/* Reads the program's report, which completes its manifest, and prints its summary. False, having
 * said why, if there is no report. */
bool run_result_print(const ProgramContext *context, const RunLine *line,
                      const ProgramOutcome *outcome);

/* For a program that was never started. */
void run_result_print_failure(const RunLine *line, const Error *error);
