/* Every limit that a user can meet, each with its reason. docs/limits.md lists the same. */
#pragma once

#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* A request's body is mostly one cell's source. */
#define LIMIT_BODY_BYTES (4 * MIB)
/* No request nests deeper than three levels. */
#define LIMIT_JSON_DEPTH 32
/* More than the words of the longest `args`. A parsed value can take 80 times its text's size. */
#define LIMIT_JSON_VALUES 20000
/* All of a tool's arguments together: room for hundreds of ncu metric names. */
#define LIMIT_ARGS_BYTES (32 * KIB)
/* A report's name must leave room for a suffix and an extension in a 255-byte file name. */
#define LIMIT_NAME_BYTES 200
/* Any other text in a request: a path, a search, a setting. */
#define LIMIT_TEXT_BYTES 4096
/* Requests being served at once; each has a thread. */
#define LIMIT_CONNECTIONS 256
/* Reports on one page of the list. */
#define LIMIT_PAGE_REPORTS 1000
/* Rows on one page of a comparison: a few megabytes. */
#define LIMIT_PAGE_CHANGES 10000
/* A list shows this much of each report's source, and searches it. */
#define LIMIT_EXCERPT_CHARACTERS 1000
/* Reports open at once in NVIDIA's GUI; each has a container and a thread. */
#define LIMIT_STREAMERS 32

/* One WebSocket serves a whole browser tab. */
#define LIMIT_EVENT_CLIENTS 128
/* Unsent events for one client. Past this it is dropped; reconnecting gives it a snapshot. */
#define LIMIT_EVENT_BACKLOG_BYTES (1 * MIB)

/* Runs of `--repeat`. The report lists each with its source, and more add little certainty. */
#define LIMIT_REPEAT 100
/* The outputs that `profile` keeps of one cell. */
#define LIMIT_CELL_OUTPUT_BYTES (8 * MIB)
/* One message of a kernel. A larger one could not be kept anyway, and is slow to check. */
#define LIMIT_MESSAGE_BYTES (9 * MIB)
/* The sources kept of a kernel's earlier cells, for hot lines; also of the cells in a capture. */
#define LIMIT_CELL_SOURCES_BYTES (4 * MIB)
/* A manifest holds a capture's cells and sources, and the files below. */
#define LIMIT_MANIFEST_BYTES (64 * MIB)
/* More than the most cells that a capture keeps. */
#define LIMIT_MANIFEST_VALUES 1000000
/* The user's own Python files that a manifest keeps, all together. */
#define LIMIT_MANIFEST_FILES_BYTES (4 * MIB)
/* A cell's earlier captures that a manifest remembers. */
#define LIMIT_HISTORY_CAPTURES 19
/* What is kept of each stream of a tool's own output. */
#define LIMIT_TOOL_OUTPUT_BYTES (1 * MIB)
/* A capture needs this much room in TMPDIR: nsys kills its kernel when that fills up. */
#define LIMIT_TMP_FREE_BYTES (256 * MIB)
/* A capture is stopped when it has only this much left there, or less than it needs to end. */
#define LIMIT_TMP_RESERVE_BYTES (128 * MIB)
/* A capture needs this much room in the output folder. */
#define LIMIT_OUTPUT_FREE_BYTES (4 * MIB)

/* Two 8K screens side by side. */
#define LIMIT_TIMELINE_WIDTH_PX 16384
/* The frames of one stack that count, from the innermost. A deep model has about a hundred. */
#define LIMIT_STACK_DEPTH 256
/* An exported page: small enough for any mail. */
#define LIMIT_SHARED_PAGE_BYTES (4 * MIB)
/* An import needs about 40 bytes of memory an event. */
#define LIMIT_REPORT_EVENTS INT64_C(200000000)
/* The files of one job. Each is mapped into memory while the job is open. */
#define LIMIT_SET_FILES 1024
/* Calls of collectives in all the files of a job. Each takes about 200 bytes of memory. */
#define LIMIT_JOB_COLLECTIVE_CALLS 4000000
/* Sets that the daemon remembers; the least recently used go first. */
#define LIMIT_SETS 64
/* All indexes together; the least recently used go first. */
#define LIMIT_CACHE_BYTES (10 * GIB)
