/* One streamer's container on the engine. */
#pragma once

#include "streamer/blueprint.h"

/* All borrowed. */
typedef struct {
    const Engine *engine;
    const char *name;
    const Blueprint *blueprint;
    const Access *access;
    const Cancel *cancel;
} Container;

/* Makes it. This cannot be cancelled, or the engine might finish after we had tidied up. */
bool container_create(const Container *container, const Image *image, json_t *labels,
                      Error **error);

/* Copies in the report, and Jupyter's certificate if the blueprint says so. */
bool container_copy_files(const Container *container, Error **error);

/* Fails with "port_taken" if the engine cannot publish a port, and adds that port to `busy`. */
bool container_start(const Container *container, PortSet *busy, Error **error);

/* Fails with "streamer_ended", and the end of its log, once it has stopped or was removed. An
 * engine that does not answer proves neither. `answers`, if not NULL, tells whether the page is
 * served yet. */
bool container_check(const Container *container, bool *answers, Error **error);

/* Removes a container by name or id, running or not. One that is already gone is no error. */
bool container_remove(const Engine *engine, const char *name, Error **error);

/* Adds the ports that the engine's running containers publish. */
void container_list_ports(const Engine *engine, const Cancel *cancel, PortSet *busy);
