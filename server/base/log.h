/* The log is GLib's: g_debug, g_message and g_warning. */
#pragma once

/* Writes each entry to standard error as one line, "<D|I|W|E> <text>", which the mount passes to
 * Jupyter's log. Debug entries need CELLSIGHT_DEBUG in the environment. */
void log_init(void);
