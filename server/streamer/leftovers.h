/* Labels that say whose a container is, and the removal of those that nobody serves any more.
 *
 * Many users share an engine, and a user may run two servers. So each container names the data
 * folder (by a random id kept there), the Jupyter server and the daemon that made it. */
#pragma once

#include "streamer/engine.h"
#include "streamer/streamers.h"

/* Whether a container was ever made for this data folder. */
bool leftovers_possible(const StreamersConfig *config);

/* The labels of a new container of the daemon `daemon_id`. */
json_t *leftovers_labels(const StreamersConfig *config, const char *daemon_id, Error **error);

/* Removes this data folder's containers whose server is dead, or is ours with another daemon. */
void leftovers_remove(const StreamersConfig *config, const char *daemon_id, const Engine *engine,
                      const Cancel *cancel);
