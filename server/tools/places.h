/* Where Nsight's programs may be. Each function gives executable files, the likeliest first. */
#pragma once

#include <glib.h>

#include "tools/kind.h"

/* What an `installationPath` holds: the program itself, or a folder of any known layout. */
GPtrArray *places_installed(ToolKind kind, const char *installation_path);

/* PATH, the conda environment, CUDA toolkits and the usual install folders. For nsys also the copy
 * inside Nsight Compute, whose `installationPath` is `ncu_path` (or NULL). */
GPtrArray *places_usual(ToolKind kind, const char *ncu_path);

/* The QdstrmImporter of the nsys at `nsys_path`. */
GPtrArray *places_importer(const char *nsys_path);
