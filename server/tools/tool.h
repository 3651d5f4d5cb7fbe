/* Finding nsys and ncu. Safe on any thread. */
#pragma once

#include "base/error.h"
#include "tools/kind.h"

typedef struct {
    ToolKind kind;
    char *path;    /* Absolute. */
    char *version; /* Such as "2026.1.1". */
} Tool;

/* The `installationPath` settings. NULL or empty: look in the usual places. */
typedef struct {
    const char *nsys;
    const char *ncu;
} ToolPaths;

/* Finds a tool, or fails with "tool_not_found". Runs it only if it has changed since last time. */
Tool *tool_find(ToolKind kind, const ToolPaths *paths, Error **error);

/* Fails with "tool_too_old" unless this version can capture. */
bool tool_check_version(const Tool *tool, Error **error);

/* The QdstrmImporter that goes with this nsys. */
char *tool_find_importer(const Tool *nsys, Error **error);

/* A path as the tools' output flags take it: they expand %h, %p and %q{} in it. */
char *tool_escape_path(const char *path);

void tool_destroy(Tool *tool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tool, tool_destroy)
