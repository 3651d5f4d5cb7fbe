/* What the files of the library share. Nothing outside this folder includes it. */
#pragma once

#include "base/workers.h"
#include "library/library_config.h"
#include "library/root.h"
#include "library/set_shelf.h"
#include "library/shelf.h"

struct Library {
    LibraryConfig config;
    Root root;
    ReportCache *cache;
    Shelf *shelf;
    SetShelf *sets;
    Workers *workers;

    GMutex naming;     /* Held from choosing a report's file until its row is added. */
    GMutex announcing; /* Keeps the events about a report in the order of its states. */
    GMutex following;  /* Of `moves`, and held while they are followed. */
    GQueue moves;      /* What Jupyter did to its files, and the catalogue does not show yet. */

    GMutex lock; /* Of all below. */
    GCond changed;
    bool stopping;
    GHashTable *captures;  /* By id, ours that are not listed yet: whether each is collecting. */
    GQueue unindexed;      /* The ids of delivered captures. The first is being indexed. */
    GHashTable *readings;  /* By id, of reports that are being opened. */
    GHashTable *importing; /* The ids of those among them that are being imported. */
    GHashTable *versions; /* By id, the version of its file that clients know; "" if they differ. */
};
