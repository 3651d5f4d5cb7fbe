/* Room in the temporary folder. nsys records there from inside the kernel, and kills it when the
 * disk is full. */
#pragma once

#include "base/error.h"

/* A tight loop of NVTX calls records over 10 MiB in this time. */
#define ROOM_LOOK_MS 50
/* The recording grows by leaps, so its pace is taken over a second. */
#define ROOM_LOOKS_A_SECOND (1000 / ROOM_LOOK_MS)

/* Fails unless the disk of `folder` has the room that a capture needs to begin. */
bool room_check(const char *folder, Error **error);

/* Follows how a capture fills its folder. */
typedef struct {
    const char *folder;
    int64_t first_bytes;
    int64_t recorded[ROOM_LOOKS_A_SECOND];
    int look;
} RoomGauge;

void room_gauge_init(RoomGauge *gauge, const char *folder);

/* To be called every ROOM_LOOK_MS. Returns why the capture must stop now, or NULL. */
char *room_gauge_look(RoomGauge *gauge);
