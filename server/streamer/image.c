#include "streamer/image.h"

#include "base/json.h"

#define NGC_REGISTRY "nvcr.io/"
#define LOOKUP_TIMEOUT_MS 5000
#define TAG_PATTERN "^[A-Za-z0-9_][A-Za-z0-9._-]{0,127}\\z"
#define COMMAND_VARIABLE "DEVTOOL_CMD="
#define PROGRESS_STEP 0.01

typedef struct {
    int64_t bytes; /* 0 until its download starts. */
    double downloaded;
    double extracted;
} Layer;

typedef struct {
    const ImageObserver *observer;
    const char *reference;
    GHashTable *layers;
    double reported;
    char *failure;
} Pull;

static void layer_update(Layer *layer, const char *status, const json_t *detail)
{
    int64_t total = json_get_int(detail, "total");
    double part = total > 0 ? (double)json_get_int(detail, "current") / (double)total : 0;
    if (g_str_equal(status, "Downloading") && total > 0) {
        layer->bytes = total;
        layer->downloaded = CLAMP(part, 0, 1);
    } else if (g_str_equal(status, "Extracting") || g_str_equal(status, "Download complete")) {
        layer->downloaded = 1;
        layer->extracted = CLAMP(part, layer->extracted, 1);
    } else if (g_str_equal(status, "Pull complete")) {
        layer->downloaded = layer->extracted = 1;
    }
}

/* A layer that still waits has no size yet, and counts as an average one. */
static double pull_fraction(const Pull *pull)
{
    double bytes = 0;
    double done = 0;
    double sized = 0;
    double waiting = 0;
    GHashTableIter iterator;
    Layer *layer = NULL;
    g_hash_table_iter_init(&iterator, pull->layers);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&layer)) {
        bytes += (double)layer->bytes;
        done += (double)layer->bytes * (layer->downloaded + layer->extracted) / 2;
        sized += layer->bytes > 0;
        waiting += layer->bytes == 0 && layer->downloaded == 0;
    }
    return bytes > 0 ? done / bytes * sized / (sized + waiting) : 0;
}

static void pull_read_line(void *data, const char *line)
{
    Pull *pull = data;
    g_autoptr(json_t) news = json_loads(line, 0, NULL);
    const char *failure = json_get_text(json_object_get(news, "errorDetail"), "message");
    failure = failure != NULL ? failure : json_get_text(news, "error");
    if (failure != NULL && pull->failure == NULL) {
        pull->failure = g_strdup(failure);
    }
    const char *id = json_get_text(news, "id");
    const char *status = json_get_text(news, "status");
    if (id == NULL || status == NULL) {
        return;
    }
    Layer *layer = g_hash_table_lookup(pull->layers, id);
    if (layer == NULL) {
        if (!g_str_equal(status, "Pulling fs layer") && !g_str_equal(status, "Downloading")) {
            return;
        }
        layer = g_new0(Layer, 1);
        g_hash_table_insert(pull->layers, g_strdup(id), layer);
    }
    layer_update(layer, status, json_object_get(news, "progressDetail"));
    double fraction = pull_fraction(pull);
    if (ABS(fraction - pull->reported) >= PROGRESS_STEP) {
        pull->reported = fraction;
        pull->observer->on_pull(pull->observer->data, pull->reference, fraction);
    }
}

/* Everything that one choice of an image needs. */
typedef struct {
    const Engine *engine;
    const ImageChoice *choice;
    const ImageObserver *observer;
    const Cancel *cancel;
} Search;

static bool pull_image(const Search *search, const char *tag, const char *reference, Error **error)
{
    g_autoptr(GHashTable) layers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Pull pull = {.observer = search->observer, .reference = reference, .layers = layers};
    g_autofree char *path =
        g_strdup_printf("/images/create?fromImage=%s&tag=%s", search->choice->name, tag);
    FetchSpec call = {
        .method = "POST",
        .url = path,
        .on_line = pull_read_line,
        .data = &pull,
        .cancel = search->cancel,
    };
    search->observer->on_pull(search->observer->data, reference, 0);
    g_autoptr(Error) refusal = NULL;
    engine_call(search->engine, &call, NULL, &refusal);
    g_autofree char *failure = pull.failure;
    if (refusal == NULL && failure == NULL) {
        return true;
    }
    return cancel_check(search->cancel, error) &&
           error_set(error, ERROR_UPSTREAM, "pull_failed",
                     "Check that the Docker host can reach the registry, or `docker pull` the "
                     "image yourself. The image and its tag are settings.",
                     "Cannot pull %s. %s", reference, failure ? failure : refusal->message);
}

static const char *find_command(const json_t *about)
{
    size_t i = 0;
    json_t *entry = NULL;
    json_array_foreach (json_object_get(json_object_get(about, "Config"), "Env"), i, entry) {
        const char *text = json_string_value(entry);
        if (text != NULL && g_str_has_prefix(text, COMMAND_VARIABLE)) {
            return text + strlen(COMMAND_VARIABLE);
        }
    }
    return NULL;
}

static bool use_tag(Image *image, const Search *search, const char *tag, Error **error)
{
    g_autofree char *reference = g_strconcat(search->choice->name, ":", tag, NULL);
    g_autofree char *path = g_strdup_printf("/images/%s/json", reference);
    g_autoptr(Error) failure = NULL;
    g_autoptr(json_t) about = engine_get(search->engine, path, search->cancel, &failure);
    if (about == NULL) {
        if (!engine_error_is_not_found(failure)) {
            return error_propagate(error, failure);
        }
        bool pulled = pull_image(search, tag, reference, error);
        about = pulled ? engine_get(search->engine, path, search->cancel, error) : NULL;
        if (about == NULL) {
            return false;
        }
    }
    const char *command = find_command(about);
    if (command == NULL) {
        return error_set(error, ERROR_UNPROCESSABLE, "image_unsuitable",
                         "Name an Nsight Streamer image in the settings.",
                         "The image %s sets no DEVTOOL_CMD, so it cannot be told to open a report.",
                         reference);
    }
    *image = (Image){g_steal_pointer(&reference), g_strdup(command)};
    return true;
}

static char *look_up_newest_tag(const Search *search)
{
    const ImageChoice *choice = search->choice;
    if (choice->lookup_url == NULL || !g_str_has_prefix(choice->name, NGC_REGISTRY)) {
        return NULL;
    }
    g_autofree char *url =
        g_build_path("/", choice->lookup_url, choice->name + strlen(NGC_REGISTRY), NULL);
    FetchSpec spec = {
        .url = url, .timeout_ms = LOOKUP_TIMEOUT_MS, .cancel = search->cancel, .use_proxy = true};
    g_auto(FetchReply) reply = {0};
    g_autoptr(json_t) about =
        fetch(&spec, &reply, NULL) && fetch_reply_ok(&reply) ? fetch_reply_json(&reply) : NULL;
    const char *tag = json_get_text(about, "latestTag");
    if (tag == NULL || !g_regex_match_simple(TAG_PATTERN, tag, 0, 0)) {
        g_message("The look-up of the newest tag of %s failed.", choice->name);
        return NULL;
    }
    return g_strdup(tag);
}

/* Versions rank by number, and above names such as "latest". */
static bool is_newer(const char *tag, const char *other)
{
    if (other == NULL || g_ascii_isdigit(tag[0]) != g_ascii_isdigit(other[0])) {
        return other == NULL || g_ascii_isdigit(tag[0]);
    }
    return strverscmp(tag, other) > 0;
}

static char *find_newest_local_tag(const Search *search)
{
    const char *name = search->choice->name;
    g_autofree char *path = engine_filtered_path("/images/json", "reference", name);
    g_autoptr(json_t) images = engine_get(search->engine, path, search->cancel, NULL);
    g_autofree char *prefix = g_strconcat(name, ":", NULL);
    const char *newest = NULL;
    for (size_t i = 0; i < json_array_size(images); i++) {
        size_t j = 0;
        json_t *entry = NULL;
        json_array_foreach (json_object_get(json_array_get(images, i), "RepoTags"), j, entry) {
            const char *reference = json_string_value(entry);
            if (reference != NULL && g_str_has_prefix(reference, prefix) &&
                is_newer(reference + strlen(prefix), newest)) {
                newest = reference + strlen(prefix);
            }
        }
    }
    return g_strdup(newest);
}

bool image_init(Image *image, const Engine *engine, const ImageChoice *choice,
                const ImageObserver *observer, const Cancel *cancel, Error **error)
{
    Search search = {engine, choice, observer, cancel};
    if (choice->tag != NULL) {
        return use_tag(image, &search, choice->tag, error);
    }
    g_autofree char *newest = look_up_newest_tag(&search);
    g_autoptr(Error) failure = NULL;
    if (newest != NULL && use_tag(image, &search, newest, &failure)) {
        return true;
    }
    g_autofree char *local = find_newest_local_tag(&search);
    if (failure == NULL) {
        return use_tag(image, &search, local != NULL ? local : choice->known_tag, error);
    }
    if (local == NULL || !g_str_equal(failure->reason, "pull_failed")) {
        return error_propagate(error, failure);
    }
    g_autofree char *warning =
        g_strdup_printf("The local image %s stands in for the newest. %s", local, failure->message);
    observer->on_warning(observer->data, warning);
    return use_tag(image, &search, local, error);
}

void image_finish(Image *image)
{
    g_clear_pointer(&image->reference, g_free);
    g_clear_pointer(&image->command, g_free);
}
