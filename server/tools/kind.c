#include "tools/kind.h"

#include <glib.h>

static const struct {
    const char *name;
    const char *title;
} kinds[] = {
    [TOOL_NONE] = {0},
    [TOOL_NSYS] = {"nsys", "Nsight Systems"},
    [TOOL_NCU] = {"ncu", "Nsight Compute"},
};

const char *tool_name(ToolKind kind)
{
    return kinds[kind].name;
}

const char *tool_title(ToolKind kind)
{
    return kinds[kind].title;
}

ToolKind tool_from_name(const char *name)
{
    for (ToolKind kind = TOOL_NSYS; kind <= TOOL_NCU; kind++) {
        if (g_strcmp0(name, kinds[kind].name) == 0) {
            return kind;
        }
    }
    return TOOL_NONE;
}
