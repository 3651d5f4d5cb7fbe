#include "streamer/leftovers.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "streamer/container.h"

#define MARKER_NAME "streamer-id"
#define LABEL_HOME "cellsight.home"
#define LABEL_OWNER "cellsight.owner"
#define LABEL_STREAMER "cellsight.streamer"

static char *read_home_id(const StreamersConfig *config)
{
    g_autofree char *path = g_build_filename(config->data_dir, MARKER_NAME, NULL);
    g_autofree char *id = NULL;
    bool found = g_file_get_contents(path, &id, NULL, NULL) && g_uuid_string_is_valid(id);
    return found ? g_steal_pointer(&id) : NULL;
}

static char *make_home_id(const StreamersConfig *config, Error **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *path = g_build_filename(config->data_dir, MARKER_NAME, NULL);
    g_autofree char *draft = g_strconcat(path, ".", id, NULL);
    if (!file_replace(draft, id, error)) {
        return NULL;
    }
    /* If two servers get here together, both must end up with the first one's id. */
    int code = file_move(draft, path);
    unlink(draft);
    char *kept = code == EEXIST ? read_home_id(config) : NULL;
    if (kept != NULL) {
        return kept;
    }
    return code == 0 || file_replace(path, id, error) ? g_steal_pointer(&id) : NULL;
}

bool leftovers_possible(const StreamersConfig *config)
{
    g_autofree char *id = read_home_id(config);
    return id != NULL;
}

json_t *leftovers_labels(const StreamersConfig *config, const char *streamer_id, Error **error)
{
    g_autofree char *home = read_home_id(config);
    home = home != NULL ? home : make_home_id(config, error);
    if (home == NULL) {
        return NULL;
    }
    return json_pack("{s:s, s:o, s:s}", LABEL_HOME, home, LABEL_OWNER, json_text(config->owner),
                     LABEL_STREAMER, streamer_id);
}

void leftovers_remove(const StreamersConfig *config, const Engine *engine, const Cancel *cancel,
                      bool (*is_open)(void *data, const char *streamer_id), void *data)
{
    g_autofree char *home = read_home_id(config);
    if (home == NULL) {
        return;
    }
    g_autofree char *label = g_strconcat(LABEL_HOME "=", home, NULL);
    g_autofree char *path = engine_filtered_path("/containers/json?all=1", "label", label);
    g_autoptr(json_t) containers = engine_get(engine, path, cancel, NULL);
    for (size_t i = 0; i < json_array_size(containers); i++) {
        const json_t *container = json_array_get(containers, i);
        const json_t *labels = json_object_get(container, "Labels");
        const char *id = json_get_text(container, "Id");
        /* The label is checked again, since a proxy in front of the engine may drop the filter. */
        if (id == NULL || g_strcmp0(json_get_text(labels, LABEL_HOME), home) != 0) {
            continue;
        }
        const char *owner = json_get_text(labels, LABEL_OWNER);
        bool abandoned = g_strcmp0(owner, config->owner) == 0
                             ? !is_open(data, json_get_text(labels, LABEL_STREAMER))
                             : owner != NULL && !config->owner_is_alive(owner);
        if (abandoned && container_remove(engine, id, NULL)) {
            g_message("Removed the leftover Nsight Streamer container %.12s.", id);
        }
    }
}
