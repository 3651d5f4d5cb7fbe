/* Calls of operations from the command line, where reports are named by their files. */
#pragma once

#include "operations/operation.h"

#define EXIT_SLOWER 1
#define EXIT_TROUBLE 2

/* The reports that a command was given. Start from zeroes; it must outlive its calls. */
typedef struct {
    char *nsys; /* Where each tool is installed, or NULL to look for it. */
    char *ncu;
    ReportCache *cache;
    GHashTable *paths; /* Of each reference. */
} NamedFiles;

void named_files_finish(NamedFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamedFiles, named_files_finish)

/* The reference for one report, or for the ranks of one job. `paths` is NULL-terminated. */
const char *named_files_add(NamedFiles *files, const char *const *paths);

/* A call of an operation, or of its namesake for sets if any reference so far is to a set. */
Call *named_files_call(NamedFiles *files, const char *operation, Error **error);

/* Runs a call and prints its reply, or with NULL prints `*error`. Returns the exit status. With
 * `json`, an error goes to standard output as JSON too. */
int cli_answer(Call *call, bool json, Error **error);

/* The parts of that, for a command that has no call. */
bool cli_print(const char *text, size_t size, Error **error);
int cli_print_error(const Error *error, bool json);

/* Fails with "invalid_usage", and points to the help of the command `name`. */
bool cli_fail_usage(const char *name, const char *problem, Error **error);
