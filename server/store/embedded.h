/* Files of schema/, built into the executable. */
#pragma once

extern const char *const embedded_settings_schema;
extern const char *const embedded_migrations[];
extern const int embedded_migration_count;
