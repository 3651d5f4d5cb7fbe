#include "capture/backend.h"

#include "capture/ncu.h"
#include "capture/nsys.h"

const Backend *backend_of(ToolKind kind)
{
    return kind == TOOL_NSYS ? &nsys_backend : &ncu_backend;
}
