/* Labels that say whose a container is, and the removal of those that nobody serves any more.
 *
 * Many users share an engine, and a user may run two servers. So each container names the data
 * folder (by a random id kept there), the Jupyter server and the streamer that made it. */
#pragma once

#include "streamer/engine.h"
#include "streamer/inputs.h"

/* Whether a container was ever made for this data folder. */
bool leftovers_possible(const StreamersConfig *config);

/* The labels of a streamer's container. */
json_t *leftovers_labels(const StreamersConfig *config, const char *streamer_id, Error **error);

/* Removes this data folder's containers whose server is dead, and this server's of whose streamer
 * `is_open` says no. */
void leftovers_remove(const StreamersConfig *config, const Engine *engine, const Cancel *cancel,
                      bool (*is_open)(void *data, const char *streamer_id), void *data);
