/* A capture around a command, from the choice of flags to the listed report. */
#pragma once

#include "library/library.h"
#include "program/program_runs.h"

typedef struct {
    Settings *settings;
    Library *library; /* Its root is the current folder. */
    const char *scratch;
    const Relay *relay;
} ProgramContext;

typedef struct {
    bool has_run;
    ProgramRun last_run;
    int ending;      /* The signal that asked us to end, or 0. */
    char *report_id; /* Of a program that has run. The report may be listed as failed. */
    char *job_stem;  /* What the names of a rank's fellows begin with. */
} ProgramOutcome;

/* Fails if the program could not be started. Finish `outcome` either way. */
bool program_profile(const ProgramContext *context, const ProgramOrder *order,
                     ProgramOutcome *outcome, Error **error);

void program_outcome_finish(ProgramOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramOutcome, program_outcome_finish)
