/* What is known of one capture. capture.c moves it through its phases; backends add to it. */
#pragma once

#include "base/error.h"
#include "base/proc.h"

typedef enum {
    CAPTURE_STARTING,
    CAPTURE_COLLECTING,
    CAPTURE_CLOSING,  /* The closing step runs; if that is refused, collection goes on. */
    CAPTURE_STOPPING, /* The tool has yet to end collection. */
    CAPTURE_WRITING,  /* The kernel is free. */
} CapturePhase;

typedef struct {
    char *id;     /* Its report's. */
    char *folder; /* Private, and removed once the report is delivered. */
    GStrv flags;
    GString *tool_output; /* What a backend has to tell the user. */
    json_t *entry;        /* From library_reserve. */
    char *shell;          /* The subshell whose magic started it, or NULL. */
    bool opened_by_cell;  /* A magic started it. */
    char *magic_flags;    /* Those that it took from the first line of its cell, or NULL. */
    int repeat;           /* How many times its code is run. */
    bool resumed;         /* An earlier daemon began it. */
    /* Under the session's lock. */
    CapturePhase phase;
    int64_t started_ns;
    int64_t ended_ns;
    ProcTimes times_at_start; /* The kernel's, like the next. A later daemon lacks them. */
    ProcTimes times_at_end;
    bool synced;
    char *last_status; /* Of the cell whose magic stopped it, or NULL. */
    /* From a cell magic, or NULL: [clock time] of each run's start, then of the last one's end. */
    json_t *run_bounds;
} Capture;

/* Takes `flags`. */
Capture *capture_create(GStrv flags);

/* Gives it its report's entry, which it takes, and a folder inside its session's. */
void capture_set_entry(Capture *capture, const char *session_folder, json_t *entry);

/* Removes its folder too. */
void capture_destroy(Capture *capture);

/* Adds a paragraph to `tool_output`. */
void capture_tell(Capture *capture, const char *text);

/* Tells its message and its hint. */
void capture_tell_error(Capture *capture, const Error *error);

/* If a tool's output warns of something that we know, tells its cause and fix. */
void capture_tell_warning(Capture *capture, const char *output);

/* What a later daemon needs of it (NULL if it has no report yet), and the reverse. */
json_t *capture_to_json(const Capture *capture);
Capture *capture_from_json(const char *session_folder, const json_t *saved);
