#include "streamer/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/json.h"

#define DEFAULT_ADDRESS "unix:///var/run/docker.sock"
#define PLAIN_PORT 2375
#define TLS_PORT 2376
#define GREETING_TIMEOUT_MS 10000
#define REFUSAL_CHARS_MAX 1000

#define HINT_UNAVAILABLE                                                                           \
    "Start Docker, or set DOCKER_HOST for Jupyter. If Jupyter runs in a container, mount "         \
    "/var/run/docker.sock into it."
#define HINT_FORBIDDEN                                                                             \
    "Ask an administrator to let Jupyter's user use Docker (the docker group, which is as good "   \
    "as root), or point DOCKER_HOST at a rootless engine."

struct Engine {
    char *address;
    char *socket_path;
    char *remote_host;
    char *tls_folder;
    char *base_url;
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool use_socket(Engine *engine, const char *path, Error **error)
{
    engine->socket_path = g_strdup(path);
    engine->base_url = g_strdup("http://docker");
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
        return true;
    }
    if (errno == EACCES) {
        return error_set(error, ERROR_FORBIDDEN, "engine_forbidden", HINT_FORBIDDEN,
                         "Jupyter's user has no permission to use the Docker engine at %s.",
                         engine->address);
    }
    /* Any other fault, such as a read-only mount, shows when we connect if it matters. */
    return errno != ENOENT ||
           error_set(error, ERROR_UNAVAILABLE, "engine_unavailable", HINT_UNAVAILABLE,
                     "There is no Docker engine at %s.", engine->address);
}

static void use_tcp(Engine *engine, GUri *uri)
{
    bool tls = variable("DOCKER_TLS_VERIFY") != NULL;
    if (tls) {
        const char *folder = variable("DOCKER_CERT_PATH");
        engine->tls_folder =
            folder ? g_strdup(folder) : g_build_filename(g_get_home_dir(), ".docker", NULL);
    }
    int port = g_uri_get_port(uri);
    if (port < 0) {
        port = tls ? TLS_PORT : PLAIN_PORT;
    }
    engine->remote_host = g_strdup(g_uri_get_host(uri));
    engine->base_url = g_uri_join(G_URI_FLAGS_NONE, tls ? "https" : "http", NULL,
                                  engine->remote_host, port, "", NULL, NULL);
}

static bool locate(Engine *engine, Error **error)
{
    const char *address = variable("DOCKER_HOST");
    engine->address = g_strdup(address != NULL ? address : DEFAULT_ADDRESS);
    if (g_str_has_prefix(engine->address, "unix://")) {
        return use_socket(engine, engine->address + strlen("unix://"), error);
    }
    g_autoptr(GUri) uri = g_uri_parse(engine->address, G_URI_FLAGS_NONE, NULL);
    if (uri == NULL || !g_str_equal(g_uri_get_scheme(uri), "tcp") || g_uri_get_host(uri) == NULL ||
        g_uri_get_host(uri)[0] == '\0') {
        return error_set(error, ERROR_UNAVAILABLE, "engine_unsupported",
                         "For an ssh:// engine, forward its socket with `ssh -L` and name that.",
                         "DOCKER_HOST must be unix:///path or tcp://host:port.");
    }
    use_tcp(engine, uri);
    return true;
}

/* What we use has not changed since API 1.25, and engines drop old versions: take the engine's. */
static bool agree_on_version(Engine *engine, const Cancel *cancel, Error **error)
{
    FetchSpec call = {.url = "/version", .timeout_ms = GREETING_TIMEOUT_MS, .cancel = cancel};
    g_auto(FetchReply) reply = {0};
    if (!engine_call(engine, &call, &reply, error)) {
        return false;
    }
    g_autoptr(json_t) about = fetch_reply_json(&reply);
    const char *version = json_get_text(about, "ApiVersion");
    if (version == NULL || !g_regex_match_simple("^\\d+\\.\\d+$", version, 0, 0)) {
        return error_set(error, ERROR_UNAVAILABLE, "engine_unavailable", HINT_UNAVAILABLE,
                         "What answers at %s is not a Docker engine.", engine->address);
    }
    g_autofree char *origin = engine->base_url;
    engine->base_url = g_strconcat(origin, "/v", version, NULL);
    return true;
}

Engine *engine_connect(const Cancel *cancel, Error **error)
{
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    if (!locate(engine, error) || !agree_on_version(engine, cancel, error)) {
        return NULL;
    }
    return g_steal_pointer(&engine);
}

void engine_destroy(Engine *engine)
{
    g_free(engine->address);
    g_free(engine->socket_path);
    g_free(engine->remote_host);
    g_free(engine->tls_folder);
    g_free(engine->base_url);
    g_free(engine);
}

const char *engine_remote_host(const Engine *engine)
{
    return engine->remote_host;
}

static bool refuse(const FetchReply *reply, Error **error)
{
    g_autoptr(json_t) body = fetch_reply_json(reply);
    const char *words = json_get_text(body, "message");
    if (words == NULL) {
        words = g_strstrip(reply->body->str);
    }
    /* Callers match patterns in the message, which needs valid UTF-8. */
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    g_autofree char *quoted =
        g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), REFUSAL_CHARS_MAX));
    bool forbidden = reply->status == ERROR_FORBIDDEN;
    const char *reason = reply->status == ERROR_NOT_FOUND ? "engine_not_found" : "engine_failed";
    return error_set(error, forbidden ? ERROR_FORBIDDEN : ERROR_UPSTREAM,
                     forbidden ? "engine_forbidden" : reason,
                     forbidden ? HINT_FORBIDDEN : "Try again. Docker's own log may say more.",
                     "Docker answered %ld: %s", reply->status, quoted);
}

bool engine_call(const Engine *engine, const FetchSpec *call, FetchReply *reply, Error **error)
{
    g_auto(FetchReply) unwanted = {0};
    if (reply == NULL) {
        reply = &unwanted;
    }
    g_autofree char *url = g_strconcat(engine->base_url, call->url, NULL);
    FetchSpec spec = *call;
    spec.url = url;
    spec.socket_path = engine->socket_path;
    spec.tls_folder = engine->tls_folder;
    g_autoptr(Error) failure = NULL;
    if (!fetch(&spec, reply, &failure)) {
        return cancel_check(call->cancel, error) &&
               error_set(error, ERROR_UNAVAILABLE, "engine_unavailable", HINT_UNAVAILABLE,
                         "The Docker engine at %s does not answer: %s", engine->address,
                         failure->message);
    }
    return fetch_reply_ok(reply) || refuse(reply, error);
}

json_t *engine_get(const Engine *engine, const char *path, const Cancel *cancel, Error **error)
{
    FetchSpec call = {.url = path, .timeout_ms = ENGINE_TIMEOUT_MS, .cancel = cancel};
    g_auto(FetchReply) reply = {0};
    if (!engine_call(engine, &call, &reply, error)) {
        return NULL;
    }
    json_t *value = fetch_reply_json(&reply);
    if (value == NULL) {
        error_set(error, ERROR_UPSTREAM, "engine_failed", "Check what DOCKER_HOST points at.",
                  "Docker's answer to %s is not JSON.", path);
    }
    return value;
}

char *engine_filtered_path(const char *path, const char *filter, const char *value)
{
    g_autoptr(json_t) filters = json_pack("{s:[o]}", filter, json_text(value));
    g_autofree char *text = json_to_text(filters);
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    return g_strconcat(path, strchr(path, '?') ? "&" : "?", "filters=", escaped, NULL);
}

bool engine_error_is_not_found(const Error *error)
{
    return g_str_equal(error->reason, "engine_not_found");
}
