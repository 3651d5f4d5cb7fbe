/* What the settings, Jupyter's own set-up and a request say about one streamer. No I/O. */
#pragma once

#include "streamer/image.h"
#include "streamer/inputs.h"
#include "streamer/ports.h"

/* Where the image serves its page, and where we put files in the container. */
#define BLUEPRINT_PAGE_PORT 8080
#define BLUEPRINT_FOLDER "/tmp"
#define BLUEPRINT_CERT_NAME "cellsight-cert.pem"
#define BLUEPRINT_KEY_NAME "cellsight-key.pem"
#define BLUEPRINT_USERNAME "cellsight"

typedef struct {
    json_t *settings;  /* Holds the texts that `image` and the binds point to. */
    char *running_url; /* A streamer that is already running; if set, nothing below applies. */

    char *file;
    char *name_inside;
    ImageChoice image;
    PortPool http_pool;
    PortPool media_pool;
    const char *http_bind; /* An IP address of the Docker host, or "" for all. */
    const char *media_bind;
    char *host;           /* The Docker host as browsers reach it; IPv6 has no brackets. */
    char *proxy_path;     /* What precedes the port in the page's path, or NULL with no proxy. */
    const char *certfile; /* NULL unless the page is served over HTTPS. */
    const char *keyfile;
    char *warning;
} Blueprint;

/* What is one container's own. */
typedef struct {
    int http_port;
    int media_port;
    char *password;
    char *turn_password; /* Of the TURN server in the container. */
} Access;

/* Fails with "gui_disabled", or names what is wrong with the report, the host or a setting.
 * `config` must outlive the blueprint. */
Blueprint *blueprint_create(const StreamersConfig *config, json_t *settings,
                            const StreamerRequest *request, Error **error);
void blueprint_destroy(Blueprint *blueprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blueprint, blueprint_destroy)

/* The page's address for a browser. Behind a proxy it is a path on Jupyter's origin. */
char *blueprint_page_url(const Blueprint *blueprint, int http_port);

/* The body of the Engine API's ContainerCreate, without labels. */
json_t *blueprint_container(const Blueprint *blueprint, const Image *image, const Access *access);

/* Replaces each password in `text`, which comes from the container. */
void blueprint_redact(const Blueprint *blueprint, const Access *access, GString *text);
