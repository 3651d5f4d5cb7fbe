/* What the provisioner tells us as kernel processes come and go. Each call takes the `params` of a
 * call on the mount's channel, and returns its result. */
#pragma once

#include "capture/kernels.h"

/* A kernel is about to start: {kernel, first} and, to start it under a tool of the caller's own
 * choosing, `choice`: {tool, args}. Returns session_describe's object, or `{}` for a plain start.
 */
json_t *lifecycle_prepare(Kernels *kernels, const json_t *params);

/* The tool's process has started: {id, pid}. Returns `{pid}` of the kernel once it answers. Else
 * the provisioner must start it again, as by lifecycle_prepare's result: under a new session, or
 * plainly. */
json_t *lifecycle_launched(Kernels *kernels, const json_t *params);

/* The kernel's process has ended: {id, restart}. */
json_t *lifecycle_ended(Kernels *kernels, const json_t *params);

/* The tool has ended, but its kernel runs on: {id, session}. */
json_t *lifecycle_tool_ended(Kernels *kernels, const json_t *params);

/* The kernel {id} as the API shows it. */
json_t *lifecycle_describe(Kernels *kernels, const json_t *params);

/* Kills the kernels that are under a tool at once, without waiting for their captures to end. */
void lifecycle_kill_all(Kernels *kernels);

/* Picks up the kernels that the mount lists, with the sessions that earlier daemons left. Those in
 * the scratch folders of dead servers are ended, and their reports delivered. */
void lifecycle_resume(Kernels *kernels, const json_t *specs, char *const *abandoned);
