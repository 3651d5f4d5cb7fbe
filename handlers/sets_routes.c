#include "handlers/sets_routes.h"

#include "base/json.h"
#include "base/limits.h"
#include "handlers/services.h"
#include "library/sets.h"

/* An absent list is empty. */
static GStrv read_texts(const Request *request, const char *name, Error **error)
{
    const json_t *list = json_object_get(request->body, name);
    bool is_sound = list == NULL || json_is_null(list) || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        is_sound = is_sound && json_is_string(item) &&
                   json_string_length(item) <= LIMIT_TEXT_BYTES &&
                   json_string_length(item) == strlen(json_string_value(item));
    }
    if (!is_sound) {
        error_set(error, ERROR_INVALID, "invalid_field", "Give a list of texts, or leave it out.",
                  "`%s` is not a list of texts of up to %d bytes.", name, LIMIT_TEXT_BYTES);
        return NULL;
    }
    return json_to_strv(list);
}

static bool add_set(Services *services, Request *request, Error **error)
{
    if (!request_body_only(request, (const char *[]){"paths", "ids", NULL}, error)) {
        return false;
    }
    g_auto(GStrv) paths = read_texts(request, "paths", error);
    g_auto(GStrv) ids = read_texts(request, "ids", error);
    return paths != NULL && ids != NULL &&
           request_reply(request, STATUS_OK, library_add_set(services->library, paths, ids, error));
}

static bool get_set(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK,
                         library_get_set(services->library, request_param(request, "id"), error));
}

const Route sets_routes[] = {
    {"POST", "sets", add_set, NEEDS_READ_CONTENTS, false},
    {"GET", "sets/{id}", get_set, NEEDS_READ_CONTENTS, false},
    {0},
};
