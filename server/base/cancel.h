/* A one-way flag by which one thread asks another to give up. It can be waited for in poll. */
#pragma once

#include "base/error.h"

typedef struct Cancel Cancel;

Cancel *cancel_create(void);
void cancel_destroy(Cancel *cancel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_destroy)

void cancel_request(Cancel *cancel);

/* True to carry on; false, with the reason "cancelled", once requested. NULL is never cancelled. */
bool cancel_check(const Cancel *cancel, Error **error);

/* A descriptor that is readable once requested; -1, which poll skips, for NULL. */
int cancel_fd(const Cancel *cancel);
