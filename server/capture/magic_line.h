/* The first line of a cell that begins with %%nsys or %%ncu. */
#pragma once

#include "tools/tool.h"

/* The flags that it gives that tool. NULL if `source` (which may be NULL) has no such line, or if
 * only the kernel can tell them, because they name its variables. */
GStrv magic_line_words(const char *source, ToolKind tool);
