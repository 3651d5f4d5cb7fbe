/* The names of a job's reports. Its ranks cannot talk to each other, and may be on several hosts,
 * so they agree through their folder: all take NAME.rankN, or if another launch has or has had that
 * name, all take NAME_2.rankN, and so on. */
#pragma once

#include "program/rank.h"

typedef struct {
    char *stem;  /* What the launch's reports share. */
    char *name;  /* This rank's, without an extension. */
    char *claim; /* A link that keeps other launches off the name until a report has it. */
} RankName;

void rank_name_init(RankName *name, const Rank *rank, const char *folder, const char *wanted);

/* To be called once the report and its manifest are in place, or never will be. */
void rank_name_finish(RankName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankName, rank_name_finish)
