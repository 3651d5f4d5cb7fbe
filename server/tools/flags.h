/* A user's flags, understood as the tool would and sorted by where they act. */
#pragma once

#include "tools/help.h"

typedef enum {
    FLAGS_FOR_ENABLE,
    FLAGS_FOR_CAPTURE,
    FLAGS_FOR_PROGRAM, /* Both at once. */
} FlagUse;

/* In both lists each flag is one word in its full spelling, "--name" or "--name=value". */
typedef struct {
    GStrv launch;  /* For the command that wraps the kernel. Empty for FLAGS_FOR_CAPTURE. */
    GStrv capture; /* For `nsys start`, or for cutting out and printing an ncu capture. */
    char *name;    /* From -o and its kin, or NULL. */
} Flags;

/* The words of `args`: NULL, JSON null, a string as typed in a shell, or an array of strings. */
GStrv flags_split(const json_t *args, Error **error);

/* Sorts `words` into `flags`. Refuses unknown, ambiguous, forbidden and misplaced flags and bad
 * values, saying what to do. Finish `flags` either way: `g_auto(Flags) flags = {0};`. */
bool flags_parse(Flags *flags, const Tool *tool, FlagUse use, char *const *words, Error **error);

/* The part of flags_parse that runs no process: all but the tool's own judgement of the values. */
bool flags_sort(Flags *flags, const Help *help, FlagUse use, char *const *words, Error **error);

/* Whether this version of the tool has the flag `name` ("--python-sampling"). */
bool flags_supported(const Tool *tool, const char *name);

/* One of Flags' lists laid over another: all of `chosen`, after those of `defaults` that it does
 * not name. */
GStrv flags_merge(char *const *defaults, char *const *chosen);

/* The value that one of Flags' lists gives to `name` ("--stats"): "" if it has none, NULL if the
 * flag is absent. */
const char *flags_value(char *const *list, const char *name);

void flags_finish(Flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_finish)
