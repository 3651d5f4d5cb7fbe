/* The flags that an installed tool has, learnt from its `--help`. */
#pragma once

#include "tools/tool.h"

typedef enum {
    PLACE_LAUNCH,  /* On the command that wraps the kernel. */
    PLACE_CAPTURE, /* On `nsys start`, or on cutting out and printing an ncu capture. */
} Place;

typedef enum {
    VALUE_NONE,
    VALUE_REQUIRED,
    VALUE_OPTIONAL, /* Only as "--name=value". */
} ValueUse;

typedef struct {
    char *name;  /* With its dashes. */
    char letter; /* Of the short form, or 0. */
    Place place; /* The help that lists it. */
    ValueUse value;
    bool withdrawn; /* Listed only to say that it no longer works. */
    GString *about; /* Its description, on one line. */
} Option;

typedef struct {
    ToolKind kind;
    GPtrArray *options;
} Help;

/* Reads help texts, which must be UTF-8: those of `nsys launch` and `nsys start`, or that of ncu
 * and NULL. Runs nothing. */
Help *help_parse(ToolKind kind, const char *launch_text, const char *start_text);

/* Reads the help of an installed tool. */
Help *help_load(const Tool *tool, Error **error);

/* The option with exactly this name, or this letter; else NULL. */
const Option *help_find(const Help *help, const char *name);
const Option *help_find_letter(const Help *help, char letter);

/* The one option that `name` abbreviates. Fails with "ambiguous_flag", or with "unknown_flag" and
 * the nearest spelling. */
const Option *help_complete(const Help *help, const char *name, Error **error);

/* Whether the option takes `true` or `false` and nothing else. */
bool option_is_boolean(const Option *option);

void help_destroy(Help *help);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Help, help_destroy)
