/* Room in the temporary folder. nsys records there from inside the kernel, and kills it when the
 * disk is full. */
#pragma once

#include "capture/session.h"

/* Fails unless the disk of `folder` has the room that a capture needs to begin. */
bool room_check(const char *folder, Error **error);

/* In the background, while that capture collects: cuts it short before it fills the disk. */
void room_watch(Session *session, const char *report_id);
