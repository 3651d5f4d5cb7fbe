#include "folder.h"

#include <unistd.h>

#include "base/files.h"

int folder_enter(void **state)
{
    *state = g_dir_make_tmp("cellsight-test-XXXXXX", NULL);
    return *state != NULL ? chdir(*state) : -1;
}

int folder_leave(void **state)
{
    folder_remove(*state);
    g_free(*state);
    return chdir("/");
}
