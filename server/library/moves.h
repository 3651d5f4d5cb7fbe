/* The list follows what Jupyter does to its files. */
#pragma once

#include "library/library_config.h"

/* Says that the file or folder at the Jupyter path `from` is now at `to`, or for NULL that it has
 * been deleted. A locked catalogue follows later. */
void library_follow_move(Library *library, const char *from, const char *to);

/* Frees the moves that were never followed. */
void library_forget_moves(Library *library);
