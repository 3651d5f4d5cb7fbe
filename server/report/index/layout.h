/* The index file: a header, then sections that are plain arrays in the machine's byte order.
 *
 * Events are in packed columns, and an event's id is its position in them. The events of a lane
 * are contiguous, in time order, and never overlap, so they can be searched by time. The columns
 * of times go on past the events, with bare intervals: busy times, samples and counters' steps. */
#pragma once

#include <stdint.h>

#include "report/index/kinds.h"
#include "report/window.h"

/* Raise INDEX_VERSION with any change to the layout or to what an import computes. */
#define INDEX_MAGIC UINT64_C(0x5844495359534e43)
#define INDEX_VERSION 14

#define NO_ID UINT32_MAX
#define NO_DEVICE (-1)
/* Times stay within what JavaScript counts exactly, and so do their differences. */
#define TIME_MAX_NS (INT64_C(1) << 52)
/* Each aggregate covers this many entries of the level below it. */
#define BLOCK_BITS 4
#define BLOCK_SIZE (1U << BLOCK_BITS)
/* Deeper lanes count in tables and searches, but are not drawn. */
#define DEPTH_SHOWN 64

typedef enum {
    GROUP_CELLS,
    GROUP_GPU,
    GROUP_STREAM,
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_PAGE_FAULTS,
    GROUP_COUNTERS,
    GROUP_COUNTER,
    GROUP_KIND_COUNT,
} GroupKind;

/* An offset into TEXTS, where each text is valid UTF-8 and ends in a NUL; or NO_ID. */
typedef uint32_t TextId;

/* Consecutive events or intervals. */
typedef struct {
    uint32_t first;
    uint32_t count;
} Run;

/* What a table groups by. */
typedef struct {
    TextId text;
    TextId short_text;
    TextId symbol;      /* A kernel's mangled name, if it was recorded; else NO_ID. */
    uint16_t kind;      /* EventKind. */
    uint16_t start_end; /* Whether an NVTX range is of that style, rather than push/pop. */
} Name;

/* All that an event says beside its times. Events share labels, which keeps them small. */
typedef struct {
    uint32_t name;
    uint32_t detail; /* Or NO_ID. */
} Label;

/* The name's kind selects the member. */
typedef union {
    struct {
        uint32_t grid[3];
        uint32_t block[3];
        uint32_t registers;
        uint32_t shared_bytes;
    } kernel;
    struct {
        int64_t bytes;
        uint32_t from; /* CUPTI's memory kinds, or NO_ID. */
        uint32_t to;
        uint32_t operation; /* CUPTI's copy kind. */
        uint32_t cause;     /* Of a migration of unified memory, CUPTI's; else zero. */
    } memory;
    struct {
        uint32_t result; /* Zero if it succeeded. */
    } call;
    struct {
        uint32_t type; /* nsys's. */
    } overhead;
    struct {
        uint32_t count;
        uint32_t on_gpu;
    } faults;
    struct {
        TextId file;
        TextId function;
        TextId source;
        uint32_t line;
    } python;
    struct {
        int64_t execution_count; /* Negative if unknown. */
        TextId cell_id;
        TextId source;
    } cell;
} Detail;

#define MEMORY_PAGEABLE 0
#define COPY_HOST_TO_DEVICE 1
#define COPY_DEVICE_TO_HOST 2
#define COPY_PEER_TO_PEER 10
/* Copies from this kind on are migrations of unified memory. */
#define COPY_UNIFIED_FIRST 11
#define COPY_UNIFIED_TO_HOST 12
#define MIGRATION_UNKNOWN 0
#define MIGRATION_REQUESTED 1
#define MIGRATION_EVICTION 4
#define OVERHEAD_JIT 2
#define OVERHEAD_MODULE_LOADING 6
#define OVERHEAD_FUNCTION_LOADING 7
#define OVERHEAD_COMMAND_BUFFER_FULL 8

typedef struct {
    Run run;
    uint32_t kind; /* LaneKind. */
    uint32_t group;
    uint32_t depth;
    uint32_t shown_as; /* Its own id, or for a lane too deep to draw, the last one above it. */
    uint32_t counter;  /* In LANE_COUNTER, the one that it draws. */
} Lane;

typedef struct {
    uint32_t kind; /* GroupKind. */
    uint32_t parent;
    TextId label;
    uint32_t idle;
    uint32_t pid;  /* Of a stream, a process or a thread; else NO_ID. */
    uint32_t rank; /* That process's in MPI_COMM_WORLD, or NO_ID. */
} Group;

typedef struct {
    TextId name;
    TextId process;
    uint32_t pid;
    uint32_t tid;
    uint32_t group;
    uint32_t serves; /* The thread on whose behalf it launches GPU work, or NO_ID. */
    /* The part of the recording in which its context switches tell what it did. */
    ReportWindow observed;
    Run on_cpu;
    Run runnable;       /* Off a core though it could have run; see has_thread_states. */
    Run samples;        /* Instants: those of the CPU, with native stacks. */
    Run python_samples; /* Each lasts until the next. All of them, whatever code they are in. */
    Run os_runtime;     /* The outermost calls. */
    Run cuda_api;
    Run backtraces; /* Instants: Python stacks of CUDA calls, each with its line's label. */
} Thread;

/* The GPU work that an NVTX range launched. As in `nsys stats`, the bounds leave out CUDA graphs
 * and what another thread launched on its behalf; with nothing else they are reversed. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t gpu_ns;
} Projection;

/* The longest event of a block. */
typedef struct {
    int64_t duration_ns;
    uint32_t event;
    uint32_t label;
} Longest;

typedef enum {
    MEASURE_TIME,
    MEASURE_BYTES,
    MEASURE_PROJECTION,
    MEASURE_COUNT,
} Measure;

/* One name's statistics in one measure. */
typedef struct {
    uint32_t name;
    uint32_t count;
    int64_t total;
    int64_t median;
    int64_t min;
    int64_t max;
    int64_t stddev;
    int64_t gpu_ns;
} Row;

typedef struct {
    int64_t device;         /* CUDA's number, or the machine's if processes disagree on that. */
    int64_t machine_device; /* The machine's number. */
    TextId name;            /* Or NO_ID. */
    Run busy;               /* The union of its work; never empty. */
    uint32_t unused;
} Gpu;

/* Whose code a frame is. */
typedef enum {
    OWNER_LIBRARY, /* The standard library, an installed package, or any native code. */
    OWNER_JUPYTER,
    OWNER_CELLSIGHT,
    OWNER_USER, /* Any other Python file. */
    OWNER_CELL,
} Owner;

/* A line of a Python function, or a native function. A text that does not apply is NO_ID. */
typedef struct {
    TextId function; /* NO_ID for native code with no symbol. */
    TextId module;   /* Of native code: the path of its library or program. */
    TextId path;     /* Of Python code: its file, as Python had it. */
    TextId file;     /* The same, but for a known cell its title. */
    uint32_t line;   /* In a known cell, as its editor counts. */
    uint32_t source; /* A known cell's position among the sources; else NO_ID. */
    uint32_t owner;  /* Owner. */
} Frame;

/* A stack. Stacks share the sites of the frames that they have in common. */
typedef struct {
    uint32_t caller; /* Or NO_ID. */
    uint32_t frame;
} CallSite;

typedef enum {
    COUNTER_GPU_METRIC,
    /* Bytes that a process has allocated, less those that it has freed, since the capture began. */
    COUNTER_MEMORY,
} CounterKind;

typedef enum {
    UNIT_UNKNOWN,
    UNIT_PERCENT,
    UNIT_HERTZ,
    UNIT_BYTES,
    UNIT_COUNT,
} CounterUnit;

typedef struct {
    int64_t machine_device; /* As in Gpu. */
    uint32_t kind;          /* CounterKind. */
    TextId name;            /* Of a metric, nsys's. */
    uint32_t pid;           /* Of memory, like the next; else NO_ID. */
    uint32_t memory_kind;   /* CUPTI's. */
    Run steps;              /* Intervals with no gap between them, each with another value. */
    int64_t device;         /* As in Gpu, but NO_DEVICE for memory of the host. */
    int64_t low;            /* With the next, the values at the bottom and the top of its graph. */
    int64_t high;
    uint32_t unit;     /* CounterUnit. */
    uint32_t is_minor; /* Whether it says little of the program, or is of a GPU that did no work. */
} Counter;

/* One of nsys's own warnings, other than those that sound reports have too. */
typedef struct {
    TextId text;
    uint32_t is_error;
} Diagnostic;

/* A cell that some frame is in. */
typedef struct {
    int64_t execution_count; /* Negative if unknown. */
    TextId title;            /* What Python lines have as their file. */
    TextId text;
    uint32_t earlier; /* Whether it ran before the capture. */
    uint32_t unused;
} Source;

/* Of a value in the recorded environment, or a piece of one; see environment.h. */
typedef struct {
    uint32_t head; /* A few bits of a hash of its first bytes. */
    uint32_t length;
    uint64_t digest;
} EnvironmentDigest;

/* What an import drops or clamps. */
typedef enum {
    LOSS_BAD_TIME,
    LOSS_BAD_END,
    LOSS_OPEN_RANGE,
    LOSS_NO_NAME,
    LOSS_LONG_TEXT,
    LOSS_UNREADABLE_SAMPLE,
    LOSS_TOO_DEEP,
    LOSS_UNPLACED_CELL,
    LOSS_COUNT,
} Loss;

/* What the export says of the recording. */
typedef struct {
    int64_t duration_ns;        /* Zero if unknown, like the next two. */
    int64_t epoch_ns;           /* The report's start, by the wall clock. */
    int64_t clock_start_ns;     /* The report's start, by the tool's own clock. */
    int64_t sample_period_ns;   /* Of Python sampling. */
    int64_t first_ns;           /* When the capture began: zero, unless the export shifted times. */
    TextId host;                /* The machine's name, or NO_ID. */
    uint32_t has_thread_states; /* Whether context switches say why a thread left its core. */
    uint32_t cuda_not_traced;
    uint32_t machine_has_gpu;
    TextId unknown_schema; /* The export's version, unless it is one that we know; else NO_ID. */
    TextId unread_tables;  /* Those with rows, separated by spaces; or NO_ID. */
    /* What a launcher told the program. All are zero if it was not started as a rank. */
    uint32_t rank;
    uint32_t world_size;
    uint64_t job; /* A hash of the job's id, or zero. */
} Recording;

typedef enum {
    COLUMN_STARTS, /* Of events, then of bare intervals, like the next. */
    COLUMN_DURATIONS,
    COLUMN_LABELS, /* Of events, like the next. */
    /* A link plus one, or zero. Of GPU work, the call that launched it; of a call, its first
     * position in LAUNCHED; of an NVTX range, the position of its Projection. */
    COLUMN_LINKS,
    COLUMN_VALUES,   /* Of bare intervals: a sample's call site, or a counter's value. */
    COLUMN_LAUNCHED, /* GPU work, grouped by call. */
    COLUMN_PROJECTION_STARTS,
    COLUMN_PROJECTION_ENDS,
    COLUMN_PROJECTION_TIMES,
    COLUMN_ID_COUNT,
} ColumnId;

typedef enum {
    SECTION_BUSY_BEFORE, /* uint64_t: the sum, modulo 2^64, of all durations before each block. */
    SECTION_LONGEST,     /* Longest: of each whole block of events, then of blocks of those... */
    SECTION_TEXTS,
    SECTION_NAMES,
    SECTION_LABELS,
    SECTION_DETAILS,
    SECTION_LANES, /* Those that are shown come first. */
    SECTION_GROUPS,
    SECTION_THREADS,
    SECTION_GPUS,
    SECTION_DIAGNOSTICS,
    SECTION_SOURCES,
    SECTION_FRAMES,
    SECTION_CALL_SITES,
    SECTION_COUNTERS,
    SECTION_ENVIRONMENT,
    SECTION_ROWS, /* The whole report's, the largest total first: one section for each Measure. */
    SECTION_PACKS = SECTION_ROWS + MEASURE_COUNT, /* One for each column, like the next. */
    SECTION_WORDS = SECTION_PACKS + COLUMN_ID_COUNT,
    SECTION_COUNT = SECTION_WORDS + COLUMN_ID_COUNT,
} SectionId;

typedef struct {
    int64_t start_ns; /* The bounds of everything on the timeline. */
    int64_t end_ns;
    int64_t duration_ns;
    uint32_t shown_lanes;
    uint32_t has_context_switches;
    Recording recording;
    int64_t losses[LOSS_COUNT];
    uint64_t column_counts[COLUMN_ID_COUNT];
} Overview;

typedef struct {
    uint64_t checksum; /* Of the rest of the header. */
    uint64_t magic;
    uint64_t version;
    Overview overview;
    struct {
        uint64_t size; /* In bytes. Each section starts at the next multiple of 8. */
        uint64_t checksum;
    } sections[SECTION_COUNT];
} Header;
