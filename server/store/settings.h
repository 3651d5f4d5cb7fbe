/* The settings in force: the schema's defaults, under inherited ones, under the user's own. */
#pragma once

#include "store/database.h"

typedef struct Settings Settings;

/* `inherited` lists other programs' settings files, lowest priority first, each as {file, values}
 * or {file, error}. */
Settings *settings_create(Database *database, const json_t *inherited);
void settings_destroy(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_destroy)

/* Their JSON Schema. Borrowed. */
json_t *settings_schema(const Settings *settings);

/* What is wrong with the inherited files and with the database: [text]. */
json_t *settings_warnings(const Settings *settings);

/* Applies a JSON merge patch, in which null resets: all of it, or none. */
bool settings_patch(Settings *settings, json_t *patch, Error **error);

/* A copy of all but the passwords, as they were typed. */
json_t *settings_get_public(Settings *settings, Error **error);

/* A copy of all of them, passwords included, shaped as schema/settings.json says. Each
 * `installationPath` is expanded as by path_expand, unless that fails. */
json_t *settings_get(Settings *settings, Error **error);

/* The `installationPath` settings of such a copy, borrowed from it, as ToolPaths. */
#define SETTINGS_TOOL_PATHS(values)                                                                \
    {.nsys = settings_text(values, "nsys", "installationPath"),                                    \
     .ncu = settings_text(values, "ncu", "installationPath")}

/* The text at `section`.`key` (or at `key`, for a NULL section) in such a copy; NULL if unset or
 * empty. */
const char *settings_text(const json_t *values, const char *section, const char *key);
