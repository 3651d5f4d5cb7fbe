/* The settings in force: the schema's defaults, under inherited ones, under the user's own. */
#pragma once

#include "base/error.h"

typedef struct Settings Settings;

/* A copy of all of them, passwords included, shaped as schema/settings.json says. */
json_t *settings_get(Settings *settings, Error **error);

/* The text at `section`.`key` (or at `key`, for a NULL section) in such a copy; NULL if unset or
 * empty. */
const char *settings_text(const json_t *values, const char *section, const char *key);
