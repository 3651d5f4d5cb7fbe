/* An operation is a question about reports. REST and the command line both ask through these, so
 * they cannot give different answers. operations.c has the table of them. */
#pragma once

#include "net/route.h"
#include "report/analysis/compare.h"
#include "report/analysis/tables/tables.h"
#include "report/present/document.h"
#include "report/report.h"

typedef struct ReportSet ReportSet;

/* A report that an operation is about. All but `reference` is set by the time that it runs. */
typedef struct {
    const char *reference; /* The caller's word for it: an id, or a file. */
    Report *report;
    Subject subject;
    ReportSet *set; /* Of a PARAMETER_SET, in place of those two. */
} Operand;

/* The values of all operations' parameters. One that is not given is NULL, false or its `absent`.
 */
typedef struct {
    Operand report;
    Operand base;
    Operand new;
    ReportWindow window;
    const char *format;
    const char *table;
    const char *kind;
    const char *lanes;
    const char *focus;
    const char *text;
    int64_t offset;
    int64_t limit;
    int64_t max_rows; /* Of every list in the reply; zero for no bound. */
    int64_t width_px;
    int64_t lane;
    int64_t event;
    int64_t frame;
    int64_t gpu_launch;
    int64_t from_event;
    int64_t from_ns;
    double slower_percent;
    bool exact;
    bool folded;
    bool backward;
    bool bottom_up;
    bool native;
    bool longer;
    bool no_source;
} Arguments;

typedef enum {
    PARAMETER_REPORT,  /* An Operand. */
    PARAMETER_SET,     /* An Operand too. */
    PARAMETER_TEXT,    /* One of `choices`, if there are any. */
    PARAMETER_INTEGER, /* From `min` to `max`. */
    PARAMETER_ID,      /* An integer from an earlier reply. */
    PARAMETER_PERCENT, /* A double. */
    PARAMETER_FLAG,
} ParameterType;

typedef struct {
    const char *name;
    ParameterType type;
    size_t offset; /* In Arguments. */
    bool required;
    int64_t min;
    int64_t max;
    int64_t absent;
    const char *const *choices; /* NULL-terminated. */
} Parameter;

/* What its caller knows about a report, beyond its file. Any pointer may be NULL but `name`. */
typedef struct {
    const char *name;
    const char *file; /* Absolute. */
    const char *id;
    const char *baseline_id; /* Its cell's pinned report, or last whole capture. */
    bool baseline_is_pinned;
    bool can_be_pinned;
} Listing;

/* How a caller's references become reports. */
typedef struct {
    /* Waits for the report's import. */
    Report *(*open)(void *data, const char *reference, Error **error);
    /* Optional: the texts go in `pool`. Without it, a report is named by its reference. */
    bool (*look_up)(void *data, const char *reference, Pool *pool, Listing *listing, Error **error);
    /* Needed where `look_up` gives a `baseline_id`. NULL at once unless it is imported. */
    Report *(*open_if_ready)(void *data, const char *reference);
    void *data;
    /* Needed for the operations on sets. Waits for their imports. */
    ReportSet *(*open_set)(void *data, const char *reference, Error **error);
} Finder;

typedef struct Call Call;

#define OPERATION_PARAMETERS_MAX 10

typedef struct {
    const char *name;
    const char *route; /* Its pattern under GET, or NULL if REST does not offer it. */
    const Parameter *parameters[OPERATION_PARAMETERS_MAX + 1];
    unsigned needs;   /* Of Jupyter's authorizer. */
    bool for_kernels; /* Whether a kernel may ask it of its own reports. */
    /* Writes `call->reply`, or fails. It may block. */
    bool (*run)(Call *call, const Arguments *arguments, Error **error);
} Operation;

/* One use of an operation. */
struct Call {
    const Operation *operation;
    Finder finder;
    Arguments arguments;
    Pool *pool; /* Holds the reports open, and all that the reply is made from. */

    Document *reply;
    /* Optional, in place of `reply`: makes its bytes as they are read, as document_read does. */
    void (*read_stream)(void *stream, GString *piece);
    void *stream;
    const char *content_type; /* JSON, unless the operation sets another constant. */
    const char *file_name;    /* To save the reply under, or NULL. */
    const char *objection;    /* From a check that was carried out and not passed, or NULL. */
};

#define CONTENT_JSON "application/json"

Call *call_create(const Operation *operation, Finder finder);
void call_destroy(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_destroy)

/* Gives one of the operation's parameters the value in `text`, or refuses it. NULL changes nothing,
 * and is refused for a parameter that is required. */
bool call_set(Call *call, const char *name, const char *text, Error **error);

/* Opens the reports, which may wait for their imports, and runs the operation. */
bool call_run(Call *call, Error **error);

/* Appends the reply's next bytes to `piece`, which is empty. It stays so at the end. */
void call_read(const Call *call, GString *piece);

/* For operations. */

/* The operand for an open report, which the call takes. */
Operand call_adopt(Call *call, const char *reference, Report *report);

/* What the finder knows about an operand. */
bool call_look_up(Call *call, const Operand *operand, Listing *listing, Error **error);

/* The summary of all of a report. It is worked out once, and kept while the report is open. */
const Summary *operand_summary(const Operand *operand);

/* Replies with a struct as JSON. False for NULL, so that an operation can end with
 * `return call_reply(call, &shape, analyse(..., error));`. */
bool call_reply(Call *call, const Shape *shape, const void *value);

/* Whether the call's `format` is this one. */
bool call_wants(const Call *call, const char *format);

/* Replies with the plain text of a MIME bundle, which it takes. Always true. */
bool call_reply_text(Call *call, json_t *bundle);

/* Adds a table to the object `tables` of a reply. */
void call_add_table(Call *call, const Table *table, bool is_first);
