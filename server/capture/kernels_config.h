/* What the kernels of one server are kept with. */
#pragma once

#include "library/library.h"
#include "store/settings.h"

typedef struct Kernels Kernels;

/* All of it must outlive the kernels. */
typedef struct {
    Settings *settings;
    Library *library;
    Host host;
    const char *scratch; /* A private folder that lasts as long as Jupyter. */
} KernelsConfig;
