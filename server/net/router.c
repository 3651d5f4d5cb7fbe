#include "net/router.h"

static const struct {
    Needs need;
    char letter;
    const char *words;
} permissions[] = {
    {NEEDS_READ_KERNELS, 'K', "read kernels"},
    {NEEDS_EXECUTE, 'X', "execute code in kernels"},
    {NEEDS_READ_CONTENTS, 'R', "read files"},
    {NEEDS_WRITE_CONTENTS, 'W', "write files"},
};

unsigned router_parse_grants(const char *letters)
{
    unsigned grants = 0;
    for (size_t i = 0; letters != NULL && i < G_N_ELEMENTS(permissions); i++) {
        grants |= strchr(letters, permissions[i].letter) != NULL ? permissions[i].need : 0;
    }
    return grants;
}

static bool match(const char *pattern, GStrv segments, GHashTable *params)
{
    g_auto(GStrv) expected = g_strsplit(pattern, "/", -1);
    g_hash_table_remove_all(params);
    if (g_strv_length(expected) != g_strv_length(segments)) {
        return false;
    }
    for (size_t i = 0; expected[i] != NULL; i++) {
        if (expected[i][0] == '{' && segments[i][0] != '\0') {
            g_hash_table_insert(params, g_strndup(expected[i] + 1, strlen(expected[i]) - 2),
                                g_utf8_make_valid(segments[i], -1));
        } else if (!g_str_equal(expected[i], segments[i])) {
            return false;
        }
    }
    return true;
}

static bool admit(const Router *router, const Route *route, unsigned grants, const Request *request,
                  Error **error)
{
    if (request->kernel != NULL) {
        return (route->for_kernels && router->admit_kernel(router->services, route, request)) ||
               error_set(error, ERROR_FORBIDDEN, "forbidden", "Ask through Jupyter instead.",
                         "A kernel may only reach itself and its own reports.");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(permissions); i++) {
        if (route->needs & permissions[i].need & ~grants) {
            return error_set(error, ERROR_FORBIDDEN, "forbidden",
                             "Ask whoever runs this Jupyter server for that permission.",
                             "You are not allowed to %s on this server.", permissions[i].words);
        }
    }
    return true;
}

const Route *router_find(const Router *router, const char *method, const char *path,
                         unsigned grants, Request *request, Error **error)
{
    g_autofree char *trimmed = g_strdup(path + (*path == '/'));
    if (g_str_has_suffix(trimmed, "/")) {
        trimmed[strlen(trimmed) - 1] = '\0';
    }
    g_auto(GStrv) segments = g_strsplit(trimmed, "/", -1);
    g_autoptr(GString) methods = g_string_new(NULL);
    for (const Route *const *table = router->tables; *table != NULL; table++) {
        for (const Route *route = *table; route->pattern != NULL; route++) {
            if (!match(route->pattern, segments, request->params)) {
                continue;
            }
            if (g_str_equal(route->method, method)) {
                request->route = route;
                return admit(router, route, grants, request, error) ? route : NULL;
            }
            g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
        }
    }
    if (methods->len == 0) {
        error_set(error, ERROR_NOT_FOUND, "route_not_found", "docs/api.md lists the routes.",
                  "There is no route %.200s.", trimmed);
        return NULL;
    }
    g_autofree char *hint = g_strdup_printf("It takes: %s.", methods->str);
    error_set(error, ERROR_NOT_ALLOWED, "method_not_allowed", hint,
              "The route %.200s does not take %.20s.", trimmed, method);
    request->allowed_methods = g_strdup(methods->str);
    return NULL;
}
