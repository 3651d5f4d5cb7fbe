/* The processes of a session: how they start, which of them is the kernel, and their end. */
#pragma once

#include "capture/session.h"

/* `{session, argv, env}`: what the provisioner starts in place of the kernel's own command. */
json_t *session_describe(const Session *session, const json_t *kernel);

/* The kernel's process, or none if the tool has yet to start it. */
Proc session_find_kernel(const Session *session);

/* Waits until the kernel that `launcher` starts answers. Fails with the tool's words. */
bool session_attach(Session *session, pid_t launcher, Error **error);

/* Finishes its capture, then removes the tool's processes and its folder. It ends the kernel too,
 * unless the tool has gone and left it running. Blocks. */
void session_end(Session *session, bool keep_kernel);
