/* What a library is made from. */
#pragma once

#include "base/host.h"
#include "store/settings.h"

typedef struct Library Library;

/* All of it must outlive the library. */
typedef struct {
    Database *database;
    Settings *settings;
    Host host;
    const char *owner; /* This Jupyter server, as proc_owner_name has it. */
    const char *root;
    const char *data_folder;
    bool allow_hidden;
    bool local_contents; /* Else Jupyter's files are reached through the mount. */
} LibraryConfig;
