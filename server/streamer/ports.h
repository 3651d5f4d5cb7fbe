/* The pools that a container's ports come from. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define PORT_COUNT 65536

typedef struct {
    uint8_t bits[PORT_COUNT / 8];
} PortSet;

void port_set_add(PortSet *set, int port);
void port_set_remove(PortSet *set, int port);
bool port_set_has(const PortSet *set, int port);

typedef struct {
    const char *setting; /* Its name, for messages. */
    PortSet ports;
    bool at_random;
} PortPool;

/* Reads ports and ranges, such as "9001-9003", "49152:49154" or "9001, 9005". NULL or a blank text
 * allows any of some thousands, picked at random. Fails with "invalid_port_pool". */
bool port_pool_init(PortPool *pool, const char *setting, const char *text, Error **error);

/* A port of the pool that is in neither set. With `check_here`, also one that nothing on this
 * machine listens on. Gives 0 and fails with "ports_exhausted" if there is none. */
int port_pool_pick(const PortPool *pool, const PortSet *ours, const PortSet *busy, bool check_here,
                   Error **error);
