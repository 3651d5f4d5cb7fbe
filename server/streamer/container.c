#include "streamer/container.h"

#include "base/json.h"
#include "streamer/archive.h"

#define PROBE_TIMEOUT_MS 1000
/* Jupyter is waiting to exit; what is not removed in this time is removed at the next start. */
#define REMOVE_TIMEOUT_MS 15000
#define LOG_LINES 10
#define LOG_BYTES_MAX 2000
/* How Docker, its rootless mode and Podman say that a port is taken. */
#define PORT_TAKEN_PATTERN "already allocated|already in use"

bool container_create(const Container *container, const Image *image, json_t *labels, Error **error)
{
    g_autoptr(json_t) body = blueprint_container(container->blueprint, image, container->access);
    json_object_set(body, "Labels", labels);
    g_autofree char *path = g_strconcat("/containers/create?name=", container->name, NULL);
    FetchSpec call = {.method = "POST", .url = path, .json = body, .timeout_ms = ENGINE_TIMEOUT_MS};
    return engine_call(container->engine, &call, NULL, error) ||
           error_prefix(error, "Cannot make the container. ");
}

bool container_copy_files(const Container *container, Error **error)
{
    const Blueprint *blueprint = container->blueprint;
    g_autoptr(Archive) archive = archive_create();
    if (!archive_add(archive, blueprint->file, blueprint->name_inside, error)) {
        return false;
    }
    if (blueprint->certfile != NULL &&
        (!archive_add(archive, blueprint->certfile, BLUEPRINT_CERT_NAME, error) ||
         !archive_add(archive, blueprint->keyfile, BLUEPRINT_KEY_NAME, error))) {
        return false;
    }
    FetchUpload upload = archive_upload(archive);
    g_autofree char *path =
        g_strdup_printf("/containers/%s/archive?path=" BLUEPRINT_FOLDER, container->name);
    FetchSpec call = {.method = "PUT", .url = path, .upload = &upload, .cancel = container->cancel};
    g_autoptr(Error) failure = NULL;
    if (engine_call(container->engine, &call, NULL, &failure)) {
        return true;
    }
    error_prefix(&failure, "Cannot copy the report into the container. ");
    return archive_check(archive, error) && error_propagate(error, failure);
}

static bool names_port(const char *text, int port)
{
    g_autofree char *pattern = g_strdup_printf(":%d\\b", port);
    return g_regex_match_simple(pattern, text, 0, 0);
}

bool container_start(const Container *container, PortSet *busy, Error **error)
{
    g_autofree char *path = g_strdup_printf("/containers/%s/start", container->name);
    FetchSpec call = {.method = "POST", .url = path, .timeout_ms = ENGINE_TIMEOUT_MS};
    g_autoptr(Error) failure = NULL;
    if (engine_call(container->engine, &call, NULL, &failure)) {
        return true;
    }
    error_prefix(&failure, "Cannot start the container. ");
    if (!g_regex_match_simple(PORT_TAKEN_PATTERN, failure->message, 0, 0)) {
        return error_propagate(error, failure);
    }
    const Access *access = container->access;
    bool media = names_port(failure->message, access->media_port);
    port_set_add(busy, media ? access->media_port : access->http_port);
    return error_set(error, ERROR_CONFLICT, "port_taken", "Allow other ports in the settings.",
                     "%s", failure->message);
}

static bool probe(const Container *container, const char *host, int port)
{
    if (host == NULL || host[0] == '\0') {
        return false;
    }
    const char *scheme = container->blueprint->certfile != NULL ? "https" : "http";
    g_autofree char *url =
        g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "/health", NULL, NULL);
    FetchSpec spec = {
        .url = url,
        .timeout_ms = PROBE_TIMEOUT_MS,
        .cancel = container->cancel,
        .any_certificate = true,
    };
    g_auto(FetchReply) reply = {0};
    /* A demand for the password is an answer too. */
    return fetch(&spec, &reply, NULL) && reply.status < ERROR_INTERNAL;
}

static bool page_answers(const Container *container, const json_t *about)
{
    int port = container->access->http_port;
    const char *remote = engine_remote_host(container->engine);
    if (remote != NULL) {
        return probe(container, remote, port);
    }
    const char *bind = container->blueprint->http_bind;
    bool everywhere = bind[strspn(bind, "0.:")] == '\0';
    /* If Jupyter is in a container too, its loopback is not the Docker host's. */
    const json_t *networks = json_object_get(json_object_get(about, "NetworkSettings"), "Networks");
    const char *inside = json_get_text(json_object_get(networks, "bridge"), "IPAddress");
    return probe(container, everywhere ? "127.0.0.1" : bind, port) ||
           probe(container, inside, BLUEPRINT_PAGE_PORT);
}

static char *read_log(const Container *container)
{
    g_autofree char *path = g_strdup_printf("/containers/%s/logs?stdout=1&stderr=1&tail=%d",
                                            container->name, LOG_LINES);
    FetchSpec call = {.url = path, .timeout_ms = ENGINE_TIMEOUT_MS, .cancel = container->cancel};
    g_auto(FetchReply) reply = {0};
    if (!engine_call(container->engine, &call, &reply, NULL)) {
        return g_strdup("");
    }
    GString *log = reply.body;
    blueprint_redact(container->blueprint, container->access, log);
    g_string_replace(log, "\r", "", 0);
    return g_strstrip(g_strdup(log->str + log->len - MIN(log->len, LOG_BYTES_MAX)));
}

bool container_check(const Container *container, bool *answers, Error **error)
{
    const char *hint = "Open the report again.";
    g_autofree char *path = g_strdup_printf("/containers/%s/json", container->name);
    g_autoptr(Error) failure = NULL;
    g_autoptr(json_t) about = engine_get(container->engine, path, container->cancel, &failure);
    if (about == NULL) {
        return !engine_error_is_not_found(failure) ||
               error_set(error, ERROR_UPSTREAM, "streamer_ended", hint,
                         "Something else removed the GUI's container.");
    }
    const json_t *state = json_object_get(about, "State");
    if (!json_get_bool(state, "Running")) {
        g_autofree char *log = read_log(container);
        return error_set(error, ERROR_UPSTREAM, "streamer_ended", hint,
                         "The GUI's container ended with status %d.%s%s",
                         (int)json_get_int(state, "ExitCode"),
                         log[0] != '\0' ? " Its last output:\n" : "", log);
    }
    if (answers != NULL) {
        *answers = page_answers(container, about);
    }
    return true;
}

bool container_remove(const Engine *engine, const char *name, Error **error)
{
    g_autofree char *path = g_strdup_printf("/containers/%s?force=1&v=1", name);
    FetchSpec call = {.method = "DELETE", .url = path, .timeout_ms = REMOVE_TIMEOUT_MS};
    g_auto(FetchReply) reply = {0};
    g_autoptr(Error) failure = NULL;
    /* With force, a conflict means that its removal is already under way. */
    if (engine_call(engine, &call, &reply, &failure) || engine_error_is_not_found(failure) ||
        reply.status == ERROR_CONFLICT) {
        return true;
    }
    error_prefix(&failure, "Cannot remove the container %s. ", name);
    g_warning("%s", failure->message);
    return error_propagate(error, failure);
}

void container_list_ports(const Engine *engine, const Cancel *cancel, PortSet *busy)
{
    g_autoptr(json_t) containers = engine_get(engine, "/containers/json", cancel, NULL);
    for (size_t i = 0; i < json_array_size(containers); i++) {
        const json_t *ports = json_object_get(json_array_get(containers, i), "Ports");
        for (size_t j = 0; j < json_array_size(ports); j++) {
            int64_t port = json_get_int(json_array_get(ports, j), "PublicPort");
            if (port > 0 && port < PORT_COUNT) {
                port_set_add(busy, (int)port);
            }
        }
    }
}
