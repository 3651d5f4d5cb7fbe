#include "streamer/fetch.h"

#include <curl/curl.h>
#include <pthread.h>

#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"

/* Room for the list of containers of a busy host. */
#define REPLY_BYTES_MAX (16 * MIB)
#define CONNECT_TIMEOUT_MS 10000L
/* An engine says nothing while it verifies a large layer. */
#define SILENCE_MAX_S 600L

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)

typedef struct {
    CURL *curl;
    const FetchSpec *spec;
    FetchReply *reply;
} Transfer;

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void hand_over_lines(const FetchSpec *spec, GString *text)
{
    char *start = text->str;
    for (char *end = NULL; (end = strchr(start, '\n')) != NULL; start = end + 1) {
        *end = '\0';
        spec->on_line(spec->data, start);
    }
    g_string_erase(text, 0, start - text->str);
}

static size_t on_received(char *bytes, size_t unit, size_t count, void *data)
{
    Transfer *transfer = data;
    FetchReply *reply = transfer->reply;
    size_t size = unit * count;
    if (reply->body->len + size > REPLY_BYTES_MAX) {
        return 0;
    }
    g_string_append_len(reply->body, bytes, (gssize)size);
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (transfer->spec->on_line != NULL && fetch_reply_ok(reply)) {
        hand_over_lines(transfer->spec, reply->body);
    }
    return size;
}

static size_t on_sending(char *bytes, size_t unit, size_t count, void *data)
{
    const FetchUpload *upload = data;
    ssize_t size = upload->read(upload->data, bytes, unit * count);
    return size < 0 ? CURL_READFUNC_ABORT : (size_t)size;
}

/* libcurl calls this at least once a second, also while nothing flows. */
static int on_tick(void *cancel, G_GNUC_UNUSED curl_off_t down_total, G_GNUC_UNUSED curl_off_t down,
                   G_GNUC_UNUSED curl_off_t up_total, G_GNUC_UNUSED curl_off_t up)
{
    return cancel_check(cancel, NULL) ? 0 : 1;
}

/* The libcurl inside a wheel knows only the paths of the machine that built it. */
static void trust_system_certificates(CURL *curl)
{
    const char *bundles[] = {
        g_getenv("SSL_CERT_FILE"),
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++) {
        if (bundles[i] != NULL && file_size(bundles[i]) > 0) {
            curl_easy_setopt(curl, CURLOPT_CAINFO, bundles[i]);
            return;
        }
    }
}

static void set_tls_file(CURL *curl, CURLoption option, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    curl_easy_setopt(curl, option, path);
}

static void set_connection(CURL *curl, const FetchSpec *spec)
{
    curl_easy_setopt(curl, CURLOPT_URL, spec->url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, spec->socket_path);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "cellsight/" CELLSIGHT_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)spec->timeout_ms);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_MAX_S);
    if (!spec->use_proxy) {
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
    if (spec->any_certificate) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (spec->tls_folder == NULL) {
        trust_system_certificates(curl);
        return;
    }
    set_tls_file(curl, CURLOPT_CAINFO, spec->tls_folder, "ca.pem");
    set_tls_file(curl, CURLOPT_SSLCERT, spec->tls_folder, "cert.pem");
    set_tls_file(curl, CURLOPT_SSLKEY, spec->tls_folder, "key.pem");
}

/* Gives the headers that go with the body; they must outlive the request. */
static HeaderList *set_body(CURL *curl, const FetchSpec *spec)
{
    const char *type = "application/json";
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, spec->method);
    if (spec->upload != NULL) {
        type = spec->upload->content_type;
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)spec->upload->size);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_sending);
        curl_easy_setopt(curl, CURLOPT_READDATA, spec->upload);
    } else if (g_strcmp0(spec->method, "POST") == 0) {
        g_autofree char *text = spec->json != NULL ? json_to_text(spec->json) : g_strdup("");
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, text);
    } else {
        return NULL;
    }
    g_autofree char *header = g_strconcat("Content-Type: ", type, NULL);
    return curl_slist_append(curl_slist_append(NULL, header), "Expect:");
}

bool fetch(const FetchSpec *spec, FetchReply *reply, Error **error)
{
    /* On first use, so that a daemon that never needs libcurl does not pay for its set-up. */
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libcurl);

    *reply = (FetchReply){.body = g_string_new(NULL)};
    char detail[CURL_ERROR_SIZE] = "";
    g_autoptr(HeaderList) headers = NULL;
    g_autoptr(CURL) curl = curl_easy_init();
    Transfer transfer = {curl, spec, reply};
    set_connection(curl, spec);
    headers = set_body(curl, spec);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_received);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, spec->cancel);

    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK) {
        return cancel_check(spec->cancel, error) &&
               error_set(error, ERROR_UPSTREAM, "fetch_failed", "Try again.", "%s.",
                         detail[0] != '\0' ? detail : curl_easy_strerror(code));
    }
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (spec->on_line != NULL && fetch_reply_ok(reply) && reply->body->len > 0) {
        spec->on_line(spec->data, reply->body->str);
    }
    return true;
}

bool fetch_reply_ok(const FetchReply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}

json_t *fetch_reply_json(const FetchReply *reply)
{
    return json_loadb(reply->body->str, reply->body->len, 0, NULL);
}

void fetch_reply_finish(FetchReply *reply)
{
    if (reply->body != NULL) {
        g_string_free(g_steal_pointer(&reply->body), true);
    }
}
