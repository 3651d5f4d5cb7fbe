/* Readers fill a draft from an export. Those of events are listed in index/kinds.h, and the others
 * in readers.c. What nsys is asked to export, and what counts towards the limit on events, follow
 * from the tables that they name. */
#pragma once

#include "report/import/nsys/draft.h"

/* Readers run stage by stage. */
typedef enum {
    STAGE_RECORDING,   /* What the others need to know. */
    STAGE_EVENTS,      /* The usual one. */
    STAGE_ACTIVITY,    /* What tells of any thread, so that those with events come first. */
    STAGE_ANNOTATIONS, /* What needs to know where the other events end. */
    STAGE_LAST,        /* What needs all events, or their threads and streams. */
    STAGE_COUNT,
} Stage;

/* Tables are separated by spaces, and either list may be NULL. */
typedef struct {
    Stage stage;
    const char *event_tables; /* Each row of these is held in memory as an event. */
    const char *other_tables;
    void (*read)(Draft *draft);
} Reader;

// NOLINTBEGIN(bugprone-macro-parentheses,readability-redundant-declaration)
#define DECLARE_READER(name, word, timed, reader, ...) extern const Reader reader;
FOR_EACH_EVENT_KIND(DECLARE_READER, DECLARE_READER)
// NOLINTEND(bugprone-macro-parentheses,readability-redundant-declaration)

extern const Reader recording_reader;
extern const Reader environment_reader;
extern const Reader own_threads_reader;
extern const Reader native_stacks_reader;
extern const Reader devices_reader;
extern const Reader switches_reader;
extern const Reader samples_reader;
extern const Reader counters_reader;
extern const Reader owner_names_reader;
extern const Reader ranks_reader;

/* The tables that the readers name: all of them, or only those of events. */
GStrv readers_tables(bool only_events);

void readers_run(Draft *draft);
