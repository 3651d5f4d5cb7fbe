#include "store/data_folder.h"

#include <glib.h>

char *data_folder_find(void)
{
    const char *chosen = g_getenv("JUPYTER_DATA_DIR");
    g_autofree char *folder =
        chosen != NULL && *chosen != '\0'
            ? g_build_filename(chosen, "cellsight", NULL)
            : g_build_filename(g_get_user_data_dir(), "jupyter", "cellsight", NULL);
    return g_canonicalize_filename(folder, NULL);
}
