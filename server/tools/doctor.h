/* Everything that a capture needs of this machine, checked before it is missed. */
#pragma once

#include "tools/tool.h"

/* {checks: [{id, title, status, detail, fix}]}. A status is "fail" where Nsight Systems could not
 * give a report, "warn" where a part would be missing, else "ok", whose `fix` is null.
 * `output_folder` is absolute and need not exist yet; or it is NULL, and `output_refusal` says why.
 * Changes nothing. */
json_t *doctor_examine(const ToolPaths *paths, const char *output_folder,
                       const Error *output_refusal);
