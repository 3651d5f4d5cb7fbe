/* Parts: a method, a path, the caller's grants, a field's name, its value in the query, a body.
 * The routes are the real ones, but no handler runs. The value is also given to each operation that
 * has a parameter of that name. */
#include "base/limits.h"
#include "fuzz.h"
#include "handlers/routes.h"
#include "operations/operations.h"
#include "report/analysis/timeline.h"

enum {
    METHOD,
    PATH,
    GRANTS,
    NAME,
    VALUE,
    BODY,
    PART_COUNT
};

#define LANES 10

#define CHECKED(call)                                                                              \
    do {                                                                                           \
        g_autoptr(Error) error = NULL;                                                             \
        bool succeeded = (call);                                                                   \
        fuzz_check_outcome(succeeded, error);                                                      \
    } while (0)

static bool admit_any_kernel(Services *services G_GNUC_UNUSED, const Route *route G_GNUC_UNUSED,
                             const Request *request G_GNUC_UNUSED)
{
    return true;
}

static void find_route(const GPtrArray *parts, const char *kernel)
{
    g_autofree char *method = fuzz_text(parts->pdata[METHOD]);
    g_autofree char *path = fuzz_text(parts->pdata[PATH]);
    g_autofree char *letters = fuzz_text(parts->pdata[GRANTS]);
    unsigned grants = router_parse_grants(letters);
    Router router = routes_router(NULL);
    router.admit_kernel = admit_any_kernel;
    g_auto(Request) request = {0};
    request_init(&request);
    request.kernel = kernel;
    const Route *route = NULL;
    CHECKED((route = router_find(&router, method, path, grants, &request, &error)) != NULL);
    if (route != NULL) {
        g_assert(kernel != NULL ? route->for_kernels : (route->needs & ~grants) == 0);
        const char *id = request_param(&request, "id");
        g_assert((id != NULL) == (strstr(route->pattern, "{id}") != NULL));
        g_assert(id == NULL || (g_utf8_validate(id, -1, NULL) && strchr(id, '/') == NULL));
    }
}

static void read_parameters(const char *name, const char *text)
{
    for (const Operation *operation = operations; operation->name != NULL; operation++) {
        for (const Parameter *const *next = operation->parameters; *next != NULL; next++) {
            if (g_str_equal((*next)->name, name)) {
                g_autoptr(Call) call = call_create(operation, (Finder){0});
                CHECKED(call_set(call, name, text, &error));
            }
        }
    }
    bool chosen[LANES] = {0};
    CHECKED(timeline_choose_lanes(text != NULL ? text : "", chosen, LANES, &error));
}

static void read_query(Request *request, const char *name, GBytes *value)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(value, &size);
    CHECKED(request_add_query(request, name, bytes, size, &error));
    const char *text = request_query(request, name);
    g_assert(text == NULL || g_utf8_validate(text, -1, NULL));
    int64_t number = 1;
    CHECKED(request_query_int(request, name, 1, LIMIT_PAGE_REPORTS, &number, &error));
    g_assert(number >= 1 && number <= LIMIT_PAGE_REPORTS);
    bool flag = false;
    CHECKED(request_query_bool(request, name, &flag, &error));
    read_parameters(name, text);
}

static void read_body(Request *request, const char *name, GBytes *body)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(body, &size);
    bool read = false;
    CHECKED(read = request_set_body(request, bytes, size, &error));
    if (!read) {
        return;
    }
    const char *text = "";
    CHECKED(request_body_text(request, name, LIMIT_NAME_BYTES, &text, &error));
    g_assert(strlen(text) <= LIMIT_NAME_BYTES);
    bool flag = false;
    CHECKED(request_body_bool(request, name, &flag, &error));
    const char *const names[] = {name, NULL};
    CHECKED(request_body_only(request, names, &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, PART_COUNT);
    find_route(parts, NULL);
    find_route(parts, "a-kernel");
    g_autofree char *name = fuzz_text(parts->pdata[NAME]);
    g_auto(Request) request = {0};
    request_init(&request);
    read_query(&request, name, parts->pdata[VALUE]);
    read_body(&request, name, parts->pdata[BODY]);
    return 0;
}
