/* The parts of the daemon that handlers call. */
#pragma once

#include "library/library.h"
#include "net/route.h"
#include "store/settings.h"

struct Services {
    Host host;
    Settings *settings;
    Library *library;
    struct Kernels *kernels;
    struct Streamers *streamers;
};
