#include "streamer/blueprint.h"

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

static const char *setting(const Blueprint *blueprint, const char *key)
{
    return settings_text(blueprint->settings, "ui", key);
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

static bool choose_image(Blueprint *blueprint, const json_t *report, Error **error)
{
    const char *file = json_get_text(report, "file");
    for (const ReportKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!g_str_has_suffix(file, kind->extension)) {
            continue;
        }
        blueprint->file = g_strdup(file);
        /* The name becomes part of a command line in the container, so it is never the user's. */
        blueprint->name_inside = g_strconcat("report", kind->extension, NULL);
        blueprint->image = (ImageChoice){
            .name = setting(blueprint, kind->image_setting),
            .tag = setting(blueprint, kind->tag_setting),
            .known_tag = kind->known_tag,
            .lookup_url = setting(blueprint, "tagLookupUrl"),
        };
        return true;
    }
    return error_set(error, ERROR_UNPROCESSABLE, "gui_cannot_open",
                     "Open it in Cellsight's viewer, or open the report that it was made from.",
                     "NVIDIA's GUI opens only .nsys-rep, .qdrep, .ncu-rep and .ncu-repz files.");
}

static const char *configured_host(const Blueprint *blueprint)
{
    const char *host = setting(blueprint, "dockerHost");
    return host != NULL ? host : setting(blueprint, "host");
}

static bool choose_host(Blueprint *blueprint, const char *browser_host, Error **error)
{
    const char *host = configured_host(blueprint);
    host = host != NULL ? host : browser_host;
    blueprint->host = without_brackets(host != NULL ? host : "localhost");
    return is_ip_address(blueprint->host) ||
           g_regex_match_simple(HOST_NAME_PATTERN, blueprint->host, 0, 0) ||
           error_set(error, ERROR_INVALID, "invalid_host",
                     "Give a host name or an IP address, with no scheme or port.",
                     "\"%s\" is not a host name.", blueprint->host);
}

static bool choose_binds(Blueprint *blueprint, const char *listen_ip, Error **error)
{
    const char *chosen = setting(blueprint, "bindAddress");
    if (chosen != NULL) {
        blueprint->http_bind = blueprint->media_bind = chosen;
        return is_ip_address(chosen) ||
               error_set(error, ERROR_UNPROCESSABLE, "invalid_bind_address",
                         "Give an IP address, such as 127.0.0.1 or 0.0.0.0.",
                         "The setting ui.bindAddress is not an IP address: \"%s\".", chosen);
    }
    blueprint->http_bind = blueprint->media_bind = "";
    if (!is_loopback(listen_ip)) {
        return true;
    }
    const char *loopback = is_ip_address(listen_ip) ? listen_ip : "127.0.0.1";
    if (configured_host(blueprint) == NULL || is_loopback(blueprint->host)) {
        blueprint->http_bind = blueprint->media_bind = loopback;
    } else if (blueprint->proxy_path != NULL && setting(blueprint, "dockerHost") == NULL) {
        /* The proxy reaches Jupyter on loopback, so it reaches the page there too. */
        blueprint->http_bind = loopback;
    }
    return true;
}

static char *address_warning(const Blueprint *blueprint)
{
    const json_t *ui = json_object_get(blueprint->settings, "ui");
    if (configured_host(blueprint) != NULL || json_get_bool(ui, "suppressServerAddressWarning")) {
        return NULL;
    }
    bool unreachable = is_loopback(blueprint->media_bind) && !is_loopback(blueprint->host);
    return g_strdup_printf("The Docker host's address is not set, so %s was guessed.%s If no "
                           "picture comes, set ui.host or ui.dockerHost.",
                           blueprint->host,
                           unreachable ? " The GUI's ports are published on loopback only." : "");
}

Blueprint *blueprint_create(const StreamersConfig *config, json_t *settings,
                            const StreamerRequest *request, Error **error)
{
    if (!json_get_bool(json_object_get(settings, "ui"), "enabled")) {
        error_set(error, ERROR_CONFLICT, "gui_disabled",
                  "Turn on the setting ui.enabled, or open the report in Cellsight's viewer.",
                  "NVIDIA's GUI is turned off.");
        return NULL;
    }
    g_autoptr(Blueprint) blueprint = g_new0(Blueprint, 1);
    blueprint->settings = json_incref(settings);
    if (!choose_image(blueprint, request->report, error)) {
        return NULL;
    }
    const char *running = setting(blueprint, "defaultStreamerAddress");
    if (running != NULL) {
        const char *scheme = config->certfile != NULL ? "https://" : "http://";
        blueprint->running_url = g_strconcat(strstr(running, "://") ? "" : scheme, running, NULL);
        blueprint->warning = g_strdup_printf(
            "This streamer was already running: open %s from its File menu.", blueprint->file);
        return g_steal_pointer(&blueprint);
    }
    const char *domain = setting(blueprint, "proxyDomain");
    if (domain != NULL) {
        const char *base_url = config->base_url != NULL ? config->base_url : "";
        blueprint->proxy_path = g_build_path("/", "/", base_url, domain, "/", NULL);
    } else {
        /* A browser shows no plain HTTP inside an HTTPS page. */
        blueprint->certfile = config->certfile;
        blueprint->keyfile = config->keyfile != NULL ? config->keyfile : config->certfile;
    }
    if (!choose_host(blueprint, request->browser_host, error) ||
        !choose_binds(blueprint, config->listen_ip, error) ||
        !port_pool_init(&blueprint->http_pool, "ui.httpPorts", setting(blueprint, "httpPorts"),
                        error) ||
        !port_pool_init(&blueprint->media_pool, "ui.mediaPorts", setting(blueprint, "mediaPorts"),
                        error)) {
        return NULL;
    }
    /* The media port has the same number inside the container, where the page has this one. */
    port_set_remove(&blueprint->media_pool.ports, BLUEPRINT_PAGE_PORT);
    blueprint->warning = address_warning(blueprint);
    return g_steal_pointer(&blueprint);
}

void blueprint_destroy(Blueprint *blueprint)
{
    json_decref(blueprint->settings);
    g_free(blueprint->running_url);
    g_free(blueprint->file);
    g_free(blueprint->name_inside);
    g_free(blueprint->host);
    g_free(blueprint->proxy_path);
    g_free(blueprint->warning);
    g_free(blueprint);
}

char *blueprint_page_url(const Blueprint *blueprint, int http_port)
{
    if (blueprint->proxy_path != NULL) {
        return g_strdup_printf("%s%d/", blueprint->proxy_path, http_port);
    }
    return g_uri_join(G_URI_FLAGS_NONE, blueprint->certfile != NULL ? "https" : "http", NULL,
                      blueprint->host, http_port, "/", NULL, NULL);
}

static void add_variable(json_t *env, const char *name, const char *value)
{
    json_array_append_new(env, json_sprintf("%s=%s", name, value != NULL ? value : ""));
}

/* Older images read the first name of each pair, and newer ones the second. */
static void add_turn_variables(json_t *env, const Blueprint *blueprint, const Access *access)
{
    const char *outside = setting(blueprint, "turnHost");
    int64_t outside_port = json_get_int(json_object_get(blueprint->settings, "ui"), "turnPort");
    g_autofree char *host = without_brackets(outside != NULL ? outside : blueprint->host);
    g_autofree char *port = g_strdup_printf("%d", outside ? (int)outside_port : access->media_port);
    const char *const variables[][3] = {
        {"SELKIES_TURN_HOST", "CLIENT_TURN_HOST", host},
        {"TURN_PORT", "CLIENT_TURN_PORT", port},
        {"TURN_USERNAME", "CLIENT_TURN_USERNAME",
         outside ? setting(blueprint, "turnUsername") : BLUEPRINT_USERNAME},
        {"TURN_PASSWORD", "CLIENT_TURN_PASSWORD",
         outside ? setting(blueprint, "turnPassword") : access->turn_password},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        add_variable(env, variables[i][0], variables[i][2]);
        add_variable(env, variables[i][1], variables[i][2]);
    }
}

static json_t *build_environment(const Blueprint *blueprint, const Image *image,
                                 const Access *access)
{
    json_t *env = json_array();
    g_autofree char *command =
        g_strconcat(image->command, " " BLUEPRINT_FOLDER "/", blueprint->name_inside, NULL);
    add_variable(env, "DEVTOOL_CMD", command);
    add_variable(env, "HOST_IP", blueprint->host);
    add_variable(env, "HTTP_PORT", G_STRINGIFY(BLUEPRINT_PAGE_PORT));
    add_variable(env, "WEB_USERNAME", BLUEPRINT_USERNAME);
    add_variable(env, "WEB_PASSWORD", access->password);
    add_variable(env, "ENABLE_RESIZE", "true");
    add_turn_variables(env, blueprint, access);
    if (setting(blueprint, "maxResolution") != NULL) {
        add_variable(env, "MAX_RESOLUTION", setting(blueprint, "maxResolution"));
    }
    if (blueprint->certfile != NULL) {
        add_variable(env, "SELKIES_ENABLE_HTTPS", "true");
        add_variable(env, "SELKIES_HTTPS_CERT", BLUEPRINT_FOLDER "/" BLUEPRINT_CERT_NAME);
        add_variable(env, "SELKIES_HTTPS_KEY", BLUEPRINT_FOLDER "/" BLUEPRINT_KEY_NAME);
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

json_t *blueprint_container(const Blueprint *blueprint, const Image *image, const Access *access)
{
    json_t *exposed = json_object();
    json_t *bindings = json_object();
    publish(exposed, bindings, BLUEPRINT_PAGE_PORT, blueprint->http_bind, access->http_port);
    publish(exposed, bindings, access->media_port, blueprint->media_bind, access->media_port);
    /* With a terminal, the engine keeps the container's log as plain text. */
    return json_pack("{s:s, s:b, s:o, s:o, s:{s:o, s:I}}", "Image", image->reference, "Tty", true,
                     "Env", build_environment(blueprint, image, access), "ExposedPorts", exposed,
                     "HostConfig", "PortBindings", bindings, "ShmSize",
                     (json_int_t)SHARED_MEMORY_BYTES);
}

void blueprint_redact(const Blueprint *blueprint, const Access *access, GString *text)
{
    const char *secrets[] = {
        access->password,
        access->turn_password,
        setting(blueprint, "turnHost") != NULL ? setting(blueprint, "turnPassword") : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (secrets[i] != NULL) {
            g_string_replace(text, secrets[i], "***", 0);
        }
    }
}
