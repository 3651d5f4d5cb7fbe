#include "handlers/analysis_routes.h"

#include "handlers/services.h"
#include "library/sets.h"
#include "operations/operations.h"

static Report *open_listed(void *library, const char *id, Error **error)
{
    return library_open(library, id, error);
}

static ReportSet *open_set(void *library, const char *id, Error **error)
{
    return library_open_set(library, id, error);
}

static Report *open_indexed(void *library, const char *id)
{
    return library_open_indexed(library, id);
}

static bool look_up(void *library, const char *id, Pool *pool, Listing *listing, Error **error)
{
    g_autoptr(json_t) entry = library_get(library, id, error);
    *listing = (Listing){
        .name = pool_text(pool, json_get_text(entry, "name")),
        .file = pool_text(pool, json_get_text(entry, "file")),
        .id = id,
        .can_be_pinned = json_is_boolean(json_object_get(entry, "pinned")),
    };
    listing->baseline_id =
        pool_keep(pool, library_baseline(library, id, &listing->baseline_is_pinned), g_free);
    return entry != NULL;
}

static bool read_reply(void *call, GString *piece, Error **error G_GNUC_UNUSED)
{
    call_read(call, piece);
    return true;
}

/* Takes `call`. */
static bool send_reply(Request *request, Call *call, Error **error)
{
    GBytes *whole = call->read_stream == NULL ? document_take_written(call->reply) : NULL;
    if (whole == NULL) {
        const Producer producer = {read_reply, (GDestroyNotify)call_destroy, call};
        return request_reply_stream(request, call->content_type, call->file_name, producer, error);
    }
    bool sent = request_reply_bytes(request, call->content_type, call->file_name, whole);
    call_destroy(call);
    return sent;
}

static bool answer(Services *services, Request *request, Error **error)
{
    const Operation *operation = operations;
    while (operation->route != request->route->pattern) {
        operation++;
    }
    g_autoptr(Call) call = call_create(
        operation, (Finder){open_listed, look_up, open_indexed, services->library, open_set});
    for (const Parameter *const *next = operation->parameters; *next != NULL; next++) {
        const char *name = (*next)->name;
        const char *in_path = request_param(request, name);
        if (!call_set(call, name, in_path ? in_path : request_query(request, name), error)) {
            return false;
        }
    }
    return call_run(call, error) && send_reply(request, g_steal_pointer(&call), error);
}

static void *list_routes(void *unused G_GNUC_UNUSED)
{
    GArray *routes = g_array_new(true, true, sizeof(Route));
    for (const Operation *operation = operations; operation->name != NULL; operation++) {
        if (operation->route != NULL) {
            Route route = {"GET", operation->route, answer, operation->needs,
                           operation->for_kernels};
            g_array_append_val(routes, route);
        }
    }
    return g_array_free(routes, false);
}

const Route *analysis_routes(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, list_routes, NULL);
}
