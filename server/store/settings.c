#include "store/settings.h"

#include "base/files.h"
#include "base/json.h"
#include "store/embedded.h"
#include "store/setting_rules.h"

#define SELECT_ALL "SELECT key, value FROM settings"

/* Inside this file settings are flat, with dotted keys. */
struct Settings {
    Database *database;
    json_t *schema;
    json_t *rules;
    json_t *defaults;
    json_t *warnings;
    GMutex lock;
    json_t *rows; /* As last read, so that a busy database delays no kernel. */
};

static char *join_key(const char *group, const char *member)
{
    return group != NULL ? g_strconcat(group, ".", member, NULL) : g_strdup(member);
}

static json_t *section_rules(const Settings *settings, const char *section)
{
    return json_object_get(
        json_object_get(json_object_get(settings->schema, "properties"), section), "properties");
}

static void add_rule(Settings *settings, const char *group, const char *member, json_t *rule)
{
    g_autofree char *key = join_key(group, member);
    json_object_set(settings->rules, key, rule);
    json_object_set(settings->defaults, key, json_object_get(rule, "default"));
}

static void read_rules(Settings *settings)
{
    const char *name = NULL;
    json_t *rule = NULL;
    json_object_foreach (json_object_get(settings->schema, "properties"), name, rule) {
        json_t *members = section_rules(settings, name);
        if (members == NULL) {
            add_rule(settings, NULL, name, rule);
        }
        const char *member = NULL;
        json_t *member_rule = NULL;
        json_object_foreach (members, member, member_rule) {
            add_rule(settings, name, member, member_rule);
        }
    }
}

/* A null section stands for a null in each of its members. Any other misfit keeps its own key,
 * which has no rule. */
static json_t *flatten(const Settings *settings, json_t *nested)
{
    json_t *flat = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (nested, name, value) {
        json_t *members = section_rules(settings, name);
        if (members == NULL || !(json_is_object(value) || json_is_null(value))) {
            json_object_set(flat, name, value);
            continue;
        }
        const char *member = NULL;
        json_t *member_value = NULL;
        json_t *listed = json_is_null(value) ? members : value;
        json_object_foreach (listed, member, member_value) {
            g_autofree char *key = join_key(name, member);
            json_object_set(flat, key, json_is_null(value) ? value : member_value);
        }
    }
    return flat;
}

static bool check(const Settings *settings, const char *key, const json_t *value, Error **error)
{
    const json_t *rule = json_object_get(settings->rules, key);
    if (rule != NULL) {
        return json_is_null(value) || setting_check(rule, key, value, error);
    }
    if (section_rules(settings, key) != NULL) {
        return error_set(error, ERROR_INVALID, "invalid_setting",
                         "Give an object with the settings to change, or null to reset them all.",
                         "%s is a group of settings.", key);
    }
    return error_set(error, ERROR_INVALID, "unknown_setting",
                     "Check its spelling in the manual's list of settings.",
                     "There is no setting called %.100s.", key);
}

static void warn(Settings *settings, const char *file, const char *trouble)
{
    g_autofree char *warning = g_strdup_printf("Ignored in %s: %s", file, trouble);
    g_warning("%s", warning);
    json_array_append_new(settings->warnings, json_text(warning));
}

static void inherit(Settings *settings, const json_t *source)
{
    const char *file = json_get_text(source, "file");
    if (json_get_text(source, "error") != NULL) {
        warn(settings, file, json_get_text(source, "error"));
    }
    g_autoptr(json_t) flat = flatten(settings, json_object_get(source, "values"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (flat, key, value) {
        const json_t *rule = json_object_get(settings->rules, key);
        g_autoptr(json_t) meant = setting_coerce(rule, value);
        g_autoptr(Error) error = NULL;
        if (!check(settings, key, meant, &error)) {
            /* Those files have keys of their own, which are no fault. */
            if (!g_str_equal(error->reason, "unknown_setting")) {
                g_autofree char *trouble = g_strjoin(" ", error->message, error->hint, NULL);
                warn(settings, file, trouble);
            }
        } else if (!json_is_null(meant)) {
            json_object_set(settings->defaults, key, meant);
        }
    }
}

Settings *settings_create(Database *database, const json_t *inherited)
{
    Settings *settings = g_new0(Settings, 1);
    g_mutex_init(&settings->lock);
    settings->database = database;
    settings->schema = json_loads(embedded_settings_schema, 0, NULL);
    settings->rules = json_object();
    settings->defaults = json_object();
    settings->warnings = json_array();
    read_rules(settings);
    for (size_t i = 0; i < json_array_size(inherited); i++) {
        inherit(settings, json_array_get(inherited, i));
    }
    return settings;
}

void settings_destroy(Settings *settings)
{
    json_decref(settings->schema);
    json_decref(settings->rules);
    json_decref(settings->defaults);
    json_decref(settings->warnings);
    json_decref(settings->rows);
    g_mutex_clear(&settings->lock);
    g_free(settings);
}

json_t *settings_schema(const Settings *settings)
{
    return settings->schema;
}

json_t *settings_warnings(const Settings *settings)
{
    json_t *warnings = json_copy(settings->warnings);
    g_autofree char *warning = database_warning(settings->database);
    if (warning != NULL) {
        json_array_append_new(warnings, json_text(warning));
    }
    return warnings;
}

/* The user's own choices. Read each time, because their other server may have changed them. */
static json_t *read_rows(Settings *settings, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&settings->lock);
    json_t *rows = settings->rows != NULL
                       ? database_peek(settings->database, SELECT_ALL)
                       : database_query(settings->database, SELECT_ALL, NULL, error);
    if (rows != NULL) {
        json_decref(settings->rows);
        settings->rows = rows;
    }
    return json_incref(settings->rows);
}

static void nest(json_t *nested, const char *key, json_t *value)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", 2);
    if (parts[1] == NULL) {
        json_object_set(nested, key, value);
        return;
    }
    if (json_object_get(nested, parts[0]) == NULL) {
        json_object_set_new(nested, parts[0], json_object());
    }
    json_object_set(json_object_get(nested, parts[0]), parts[1], value);
}

static json_t *in_force(Settings *settings, bool with_passwords, Error **error)
{
    g_autoptr(json_t) rows = read_rows(settings, error);
    if (rows == NULL) {
        return NULL;
    }
    g_autoptr(json_t) flat = json_copy(settings->defaults);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *key = json_get_text(json_array_get(rows, i), "key");
        const char *text = json_get_text(json_array_get(rows, i), "value");
        g_autoptr(json_t) value = json_loads(text, JSON_DECODE_ANY, NULL);
        if (key != NULL && value != NULL && check(settings, key, value, NULL)) {
            json_object_set(flat, key, value);
        }
    }
    json_t *nested = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (flat, key, value) {
        if (with_passwords || !json_get_bool(json_object_get(settings->rules, key), "writeOnly")) {
            nest(nested, key, value);
        }
    }
    return nested;
}

json_t *settings_get(Settings *settings, Error **error)
{
    json_t *values = in_force(settings, true, error);
    const char *name = NULL;
    json_t *section = NULL;
    json_object_foreach (values, name, section) {
        const char *typed = json_get_text(section, "installationPath");
        g_autofree char *path = typed != NULL && *typed != '\0' ? path_expand(typed, NULL) : NULL;
        if (path != NULL) {
            json_object_set_new(section, "installationPath", json_text(path));
        }
    }
    return values;
}

json_t *settings_get_public(Settings *settings, Error **error)
{
    return in_force(settings, false, error);
}

bool settings_patch(Settings *settings, json_t *patch, Error **error)
{
    g_autoptr(json_t) flat = flatten(settings, patch);
    g_autoptr(json_t) statements = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (flat, key, value) {
        if (!check(settings, key, value, error)) {
            return false;
        }
        g_autofree char *text = json_to_text(value);
        json_array_append_new(
            statements,
            json_is_null(value)
                ? json_pack("[s, [s]]", "DELETE FROM settings WHERE key = ?", key)
                : json_pack("[s, [s, s]]", "REPLACE INTO settings VALUES (?, ?)", key, text));
    }
    if (!database_change(settings->database, g_steal_pointer(&statements), error)) {
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&settings->lock);
    g_clear_pointer(&settings->rows, json_decref);
    return true;
}

const char *settings_text(const json_t *values, const char *section, const char *key)
{
    const char *text = json_get_text(section ? json_object_get(values, section) : values, key);
    return text != NULL && *text != '\0' ? text : NULL;
}
