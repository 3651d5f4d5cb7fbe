/* The two tools, and their names. */
#pragma once

typedef enum {
    TOOL_NONE,
    TOOL_NSYS,
    TOOL_NCU,
} ToolKind;

/* "nsys" or "ncu"; NULL for TOOL_NONE. */
const char *tool_name(ToolKind kind);

/* "Nsight Systems" or "Nsight Compute". */
const char *tool_title(ToolKind kind);

/* The reverse of tool_name: TOOL_NONE for NULL and any other text. */
ToolKind tool_from_name(const char *name);
