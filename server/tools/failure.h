/* What the tools' messages mean. */
#pragma once

#include "tools/tool.h"

/* Fixes that are also given before the tool has had a chance to fail. */
#define FIX_COUNTERS                                                                               \
    "Start the container with --cap-add=SYS_ADMIN, or have the nvidia module loaded with "         \
    "NVreg_RestrictProfilingToAdminUsers=0. Nsight Systems works without counters."
#define FIX_DRIVER                                                                                 \
    "Nsight Compute needs an NVIDIA GPU and its driver: check `nvidia-smi`, and start a "          \
    "container with --gpus all. Nsight Systems profiles the CPU without them."
#define FIX_NO_KERNELS                                                                             \
    "Check that the code launches GPU kernels, in the kernel's own process rather than a child, "  \
    "and that the filter flags match them."
#define FIX_SAMPLING                                                                               \
    "Set kernel.perf_event_paranoid to 2 or less, and start a container with "                     \
    "--cap-add=SYS_ADMIN. `nsys status -e` shows which is missing."

/* nsys now and then loses its agent as it starts. Until the user's code has begun, that costs only
 * time, so a start is tried this often. */
#define TOOL_STARTS_MAX 3

/* If `output` tells of a failure that we know, sets `error` to its cause and fix, with the tool's
 * own words kept, and returns true. */
bool failure_recognise(const char *output, Error **error);

/* Whether nsys, which was starting a program, says that its agent has gone. */
bool failure_is_agent_lost(const char *output);

/* Sets `error` for a tool that failed while `doing` something ("start the capture"): as
 * failure_recognise would, else as "tool_failed" with its words. Always false. */
bool failure_explain(ToolKind kind, const char *doing, const char *output, Error **error);

/* Likewise for a tool that failed to start a kernel or a program. The reason is "tool_died" if
 * nsys says that its agent has gone. */
bool failure_explain_launch(ToolKind kind, const char *doing, const char *output, Error **error);

/* Whether a start that failed with `error`, before any of the user's code, may succeed next time.
 */
bool failure_is_worth_another_start(ToolKind kind, const Error *error);
