#include "streamer/plan.h"

#include <arpa/inet.h>

#include "base/json.h"
#include "base/limits.h"

#define HOST_NAME_PATTERN "^[A-Za-z0-9_][A-Za-z0-9._-]{0,252}\\z"
#define KNOWN_NSYS_TAG "2026.1.1"
#define KNOWN_NCU_TAG "2025.4.1"
/* Docker's default of 64 MiB is too little for a desktop's frame buffers. */
#define SHARED_MEMORY_BYTES (512 * MIB)

typedef struct {
    const char *extension;
    const char *image_setting;
    const char *tag_setting;
    const char *known_tag;
} ReportKind;

static const ReportKind kinds[] = {
    {".nsys-rep", "nsysImage", "nsysTag", KNOWN_NSYS_TAG},
    {".qdrep", "nsysImage", "nsysTag", KNOWN_NSYS_TAG},
    {".ncu-rep", "ncuImage", "ncuTag", KNOWN_NCU_TAG},
    {".ncu-repz", "ncuImage", "ncuTag", KNOWN_NCU_TAG},
};

static const char *setting(const Plan *plan, const char *key)
{
    return settings_text(plan->settings, "ui", key);
}

static char *without_brackets(const char *host)
{
    bool bracketed = host[0] == '[' && g_str_has_suffix(host, "]");
    return bracketed ? g_strndup(host + 1, strlen(host) - 2) : g_strdup(host);
}

static bool is_ip_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static bool is_loopback(const char *host)
{
    return host != NULL &&
           (g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
            (g_str_has_prefix(host, "127.") && is_ip_address(host)));
}

static bool choose_image(Plan *plan, const json_t *report, Error **error)
{
    const char *file = json_get_text(report, "file");
    for (const ReportKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!g_str_has_suffix(file, kind->extension)) {
            continue;
        }
        plan->file = g_strdup(file);
        /* The name becomes part of a command line in the container, so it is never the user's. */
        plan->name_inside = g_strconcat("report", kind->extension, NULL);
        plan->image = (ImageChoice){
            .name = setting(plan, kind->image_setting),
            .tag = setting(plan, kind->tag_setting),
            .known_tag = kind->known_tag,
            .lookup_url = setting(plan, "tagLookupUrl"),
        };
        return true;
    }
    return error_set(error, ERROR_UNPROCESSABLE, "gui_cannot_open",
                     "Open it in Cellsight's viewer, or open the report that it was made from.",
                     "NVIDIA's GUI opens only .nsys-rep, .qdrep, .ncu-rep and .ncu-repz files.");
}

static const char *configured_host(const Plan *plan)
{
    const char *host = setting(plan, "dockerHost");
    return host != NULL ? host : setting(plan, "host");
}

static bool choose_host(Plan *plan, const char *browser_host, Error **error)
{
    const char *host = configured_host(plan);
    host = host != NULL ? host : browser_host;
    plan->host = without_brackets(host != NULL ? host : "localhost");
    return is_ip_address(plan->host) || g_regex_match_simple(HOST_NAME_PATTERN, plan->host, 0, 0) ||
           error_set(error, ERROR_INVALID, "invalid_host",
                     "Give a host name or an IP address, with no scheme or port.",
                     "\"%s\" is not a host name.", plan->host);
}

static bool choose_binds(Plan *plan, const char *listen_ip, Error **error)
{
    const char *chosen = setting(plan, "bindAddress");
    if (chosen != NULL) {
        plan->http_bind = plan->media_bind = chosen;
        return is_ip_address(chosen) ||
               error_set(error, ERROR_UNPROCESSABLE, "invalid_bind_address",
                         "Give an IP address, such as 127.0.0.1 or 0.0.0.0.",
                         "The setting ui.bindAddress is not an IP address: \"%s\".", chosen);
    }
    plan->http_bind = plan->media_bind = "";
    if (!is_loopback(listen_ip)) {
        return true;
    }
    const char *loopback = is_ip_address(listen_ip) ? listen_ip : "127.0.0.1";
    if (configured_host(plan) == NULL || is_loopback(plan->host)) {
        plan->http_bind = plan->media_bind = loopback;
    } else if (plan->proxy_path != NULL && setting(plan, "dockerHost") == NULL) {
        /* The proxy reaches Jupyter on loopback, so it reaches the page there too. */
        plan->http_bind = loopback;
    }
    return true;
}

static char *address_warning(const Plan *plan)
{
    const json_t *ui = json_object_get(plan->settings, "ui");
    if (configured_host(plan) != NULL || json_get_bool(ui, "suppressServerAddressWarning")) {
        return NULL;
    }
    bool unreachable = is_loopback(plan->media_bind) && !is_loopback(plan->host);
    return g_strdup_printf("The Docker host's address is not set, so %s was guessed.%s If no "
                           "picture comes, set ui.host or ui.dockerHost.",
                           plan->host,
                           unreachable ? " The GUI's ports are published on loopback only." : "");
}

Plan *plan_create(const StreamersConfig *config, json_t *settings, const StreamerRequest *request,
                  Error **error)
{
    if (!json_get_bool(json_object_get(settings, "ui"), "enabled")) {
        error_set(error, ERROR_CONFLICT, "gui_disabled",
                  "Turn on the setting ui.enabled, or open the report in Cellsight's viewer.",
                  "NVIDIA's GUI is turned off.");
        return NULL;
    }
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->settings = json_incref(settings);
    if (!choose_image(plan, request->report, error)) {
        return NULL;
    }
    const char *running = setting(plan, "defaultStreamerAddress");
    if (running != NULL) {
        const char *scheme = config->certfile != NULL ? "https://" : "http://";
        plan->running_url = g_strconcat(strstr(running, "://") ? "" : scheme, running, NULL);
        plan->warning = g_strdup_printf(
            "This streamer was already running: open %s from its File menu.", plan->file);
        return g_steal_pointer(&plan);
    }
    const char *domain = setting(plan, "proxyDomain");
    if (domain != NULL) {
        const char *base_url = config->base_url != NULL ? config->base_url : "";
        plan->proxy_path = g_build_path("/", "/", base_url, domain, "/", NULL);
    } else {
        /* A browser shows no plain HTTP inside an HTTPS page. */
        plan->certfile = config->certfile;
        plan->keyfile = config->keyfile != NULL ? config->keyfile : config->certfile;
    }
    if (!choose_host(plan, request->browser_host, error) ||
        !choose_binds(plan, config->listen_ip, error) ||
        !port_pool_init(&plan->http_pool, "ui.httpPorts", setting(plan, "httpPorts"), error) ||
        !port_pool_init(&plan->media_pool, "ui.mediaPorts", setting(plan, "mediaPorts"), error)) {
        return NULL;
    }
    /* The media port has the same number inside the container, where the page has this one. */
    port_set_remove(&plan->media_pool.ports, PLAN_PAGE_PORT);
    plan->warning = address_warning(plan);
    return g_steal_pointer(&plan);
}

void plan_destroy(Plan *plan)
{
    json_decref(plan->settings);
    g_free(plan->running_url);
    g_free(plan->file);
    g_free(plan->name_inside);
    g_free(plan->host);
    g_free(plan->proxy_path);
    g_free(plan->warning);
    g_free(plan);
}

char *plan_page_url(const Plan *plan, int http_port)
{
    if (plan->proxy_path != NULL) {
        return g_strdup_printf("%s%d/", plan->proxy_path, http_port);
    }
    return g_uri_join(G_URI_FLAGS_NONE, plan->certfile != NULL ? "https" : "http", NULL, plan->host,
                      http_port, "/", NULL, NULL);
}

static void add_variable(json_t *env, const char *name, const char *value)
{
    json_array_append_new(env, json_sprintf("%s=%s", name, value != NULL ? value : ""));
}

/* Older images read the first name of each pair, and newer ones the second. */
static void add_turn_variables(json_t *env, const Plan *plan, const Access *access)
{
    const char *outside = setting(plan, "turnHost");
    int64_t outside_port = json_get_int(json_object_get(plan->settings, "ui"), "turnPort");
    g_autofree char *host = without_brackets(outside != NULL ? outside : plan->host);
    g_autofree char *port = g_strdup_printf("%d", outside ? (int)outside_port : access->media_port);
    const char *const variables[][3] = {
        {"SELKIES_TURN_HOST", "CLIENT_TURN_HOST", host},
        {"TURN_PORT", "CLIENT_TURN_PORT", port},
        {"TURN_USERNAME", "CLIENT_TURN_USERNAME",
         outside ? setting(plan, "turnUsername") : PLAN_USERNAME},
        {"TURN_PASSWORD", "CLIENT_TURN_PASSWORD",
         outside ? setting(plan, "turnPassword") : access->turn_password},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        add_variable(env, variables[i][0], variables[i][2]);
        add_variable(env, variables[i][1], variables[i][2]);
    }
}

static json_t *build_environment(const Plan *plan, const Image *image, const Access *access)
{
    json_t *env = json_array();
    g_autofree char *command =
        g_strconcat(image->command, " " PLAN_FOLDER "/", plan->name_inside, NULL);
    add_variable(env, "DEVTOOL_CMD", command);
    add_variable(env, "HOST_IP", plan->host);
    add_variable(env, "HTTP_PORT", G_STRINGIFY(PLAN_PAGE_PORT));
    add_variable(env, "WEB_USERNAME", PLAN_USERNAME);
    add_variable(env, "WEB_PASSWORD", access->password);
    add_variable(env, "ENABLE_RESIZE", "true");
    add_turn_variables(env, plan, access);
    if (setting(plan, "maxResolution") != NULL) {
        add_variable(env, "MAX_RESOLUTION", setting(plan, "maxResolution"));
    }
    if (plan->certfile != NULL) {
        add_variable(env, "SELKIES_ENABLE_HTTPS", "true");
        add_variable(env, "SELKIES_HTTPS_CERT", PLAN_FOLDER "/" PLAN_CERT_NAME);
        add_variable(env, "SELKIES_HTTPS_KEY", PLAN_FOLDER "/" PLAN_KEY_NAME);
    }
    return env;
}

static void publish(json_t *exposed, json_t *bindings, int inside, const char *bind, int outside)
{
    g_autofree char *key = g_strdup_printf("%d/tcp", inside);
    json_object_set_new(exposed, key, json_object());
    json_object_set_new(
        bindings, key,
        json_pack("[{s:s, s:o}]", "HostIp", bind, "HostPort", json_sprintf("%d", outside)));
}

json_t *plan_container(const Plan *plan, const Image *image, const Access *access)
{
    json_t *exposed = json_object();
    json_t *bindings = json_object();
    publish(exposed, bindings, PLAN_PAGE_PORT, plan->http_bind, access->http_port);
    publish(exposed, bindings, access->media_port, plan->media_bind, access->media_port);
    /* With a terminal, the engine keeps the container's log as plain text. */
    return json_pack("{s:s, s:b, s:o, s:o, s:{s:o, s:I}}", "Image", image->reference, "Tty", true,
                     "Env", build_environment(plan, image, access), "ExposedPorts", exposed,
                     "HostConfig", "PortBindings", bindings, "ShmSize",
                     (json_int_t)SHARED_MEMORY_BYTES);
}

void plan_redact(const Plan *plan, const Access *access, GString *text)
{
    const char *secrets[] = {
        access->password,
        access->turn_password,
        setting(plan, "turnHost") != NULL ? setting(plan, "turnPassword") : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (secrets[i] != NULL) {
            g_string_replace(text, secrets[i], "***", 0);
        }
    }
}
