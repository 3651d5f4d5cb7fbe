/* Finding nsys and ncu. Safe on any thread. */
#pragma once

#include "base/error.h"

typedef enum {
    TOOL_NONE,
    TOOL_NSYS,
    TOOL_NCU,
} ToolKind;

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

/* "nsys" or "ncu"; NULL for TOOL_NONE. */
const char *tool_name(ToolKind kind);

/* "Nsight Systems" or "Nsight Compute". */
const char *tool_title(ToolKind kind);

/* The reverse of tool_name: TOOL_NONE for NULL and any other text. */
ToolKind tool_from_name(const char *name);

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
