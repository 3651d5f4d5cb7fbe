/* How the index's stacks are shown: which frames are one function, and where each stack begins. */
#pragma once

#include "base/pool.h"
#include "report/index/stacks.h"

typedef struct StackMap StackMap;

StackMap *stack_map_create(Pool *pool, const NsysIndex *index);

/* The lowest frame of the same function, which stands for it. `frame` must be one of the index. */
uint32_t stack_map_function(const StackMap *map, uint32_t frame);

typedef enum {
    STACK_HIDDEN,     /* Jupyter's or Cellsight's own work, or no stack at all. */
    STACK_BACKGROUND, /* Any other. */
    STACK_TOP_LEVEL,  /* Under the top-level code of a cell or of the user's script. */
} StackRole;

StackRole stack_map_role(const StackMap *map, uint32_t site);

/* Appends a stack's frames, the innermost first, and at most `room` of them. It leaves out what
 * Jupyter has above a cell, and a function that calls itself counts once. A native stack ends
 * with the interpreter's innermost loop, or with `below_python` just before it. */
void stack_map_append(const StackMap *map, uint32_t site, bool below_python, size_t room,
                      GArray *frames);

/* A function as replies show it. */
typedef struct {
    const char *function;
    const char *short_name;
    const char *file; /* Of native code, its library. */
    const char *kind; /* "user", "library" or "native". */
} FunctionName;

FunctionName function_name(Pool *pool, const NsysIndex *index, uint32_t id);

static inline bool frame_is_native(const Frame *frame)
{
    return frame->path == NO_ID;
}
