/* The operations whose replies are safe to share. operations.c has their rows. */
#pragma once

#include "operations/operation.h"

bool run_export_html(Call *call, const Arguments *arguments, Error **error);
bool run_export_perfetto(Call *call, const Arguments *arguments, Error **error);
bool run_export_comparison(Call *call, const Arguments *arguments, Error **error);

bool run_set_export_html(Call *call, const Arguments *arguments, Error **error);
bool run_set_export_perfetto(Call *call, const Arguments *arguments, Error **error);
bool run_set_export_comparison(Call *call, const Arguments *arguments, Error **error);
