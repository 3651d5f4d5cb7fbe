#include "capture/backends.h"

#include "capture/ncu.h"
#include "capture/nsys.h"

const Backend *backend_of(ToolKind kind)
{
    return kind == TOOL_NSYS ? &nsys_backend : &ncu_backend;
}

Error *backend_explain_end(const Session *session, bool tool_was_killed)
{
    const Backend *backend = backend_of(session->tool->kind);
    Error *words = NULL;
    if (backend->explain_end != NULL) {
        backend->explain_end(session, tool_was_killed, &words);
    }
    return words;
}
