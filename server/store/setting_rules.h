/* Holding one setting against its rule: the part of JSON Schema that schema/settings.json uses. */
#pragma once

#include "base/error.h"

/* Fails with "invalid_setting", naming `key`, unless `value` fits `rule`. */
bool setting_check(const json_t *rule, const char *key, const json_t *value, Error **error);

/* What a value from a file that people edit is meant to be: "3478" where a number belongs, or the
 * reverse. A new reference, to `value` itself if there is nothing to mend. */
json_t *setting_coerce(const json_t *rule, json_t *value);
