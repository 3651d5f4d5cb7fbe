/* Labels that say whose a container is, and the removal of those that nobody serves any more.
 *
 * Many users share an engine, and a user may run two servers. So each container names the data
 * folder (by a random id kept there), the Jupyter server and the streamer that made it. */
#pragma once

#include "streamer/streamer.h"

/* Whether a container was ever made for this data folder. */
bool leftovers_possible(const StreamersConfig *config);

/* The labels of a streamer's container. */
json_t *leftovers_labels(const Streamer *streamer, Error **error);

/* Removes this data folder's containers whose server is dead, and this server's whose streamer is
 * not open. */
void leftovers_remove(StreamerHost *host, const Engine *engine, const Cancel *cancel);
