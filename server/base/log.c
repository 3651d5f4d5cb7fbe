#include "base/log.h"

#include <stdio.h>

#include <glib.h>

static void write_entry(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                        void *data G_GNUC_UNUSED)
{
    char letter = 'E';
    if (level & G_LOG_LEVEL_DEBUG) {
        letter = 'D';
    } else if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_MESSAGE)) {
        letter = 'I';
    } else if (level & G_LOG_LEVEL_WARNING) {
        letter = 'W';
    }
    if (letter != 'D' || g_getenv("CELLSIGHT_DEBUG") != NULL) {
        g_autofree char *line = g_strdelimit(g_strdup(message), "\r\n", ' ');
        (void)fprintf(stderr, "%c %s\n", letter, line);
    }
}

void log_init(void)
{
    g_log_set_default_handler(write_entry, NULL);
}
