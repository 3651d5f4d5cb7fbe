/* Reads NVTX_EVENTS: ranges, marks, and the Python samples that nsys records as marks. */
#include <string.h>

#include "base/clock.h"
#include "report/import/nsys/python.h"
#include "report/import/nsys/readers.h"

#define TABLE "NVTX_EVENTS"
#define COLUMNS                                                                                    \
    "start end eventType globalTid endGlobalTid domainId textId text jsonText jsonTextId "         \
    "binaryData"
enum {
    START,
    END,
    TYPE,
    THREAD,
    END_THREAD,
    DOMAIN,
    TEXT_ID,
    TEXT,
    JSON,
    JSON_ID,
    BLOB
};

enum {
    TYPE_MARK = 34,
    TYPE_PUSH_POP = 59,
    TYPE_START_END = 60,
    TYPE_IMPORTED_PUSH_POP = 70,
    TYPE_IMPORTED_START_END = 71,
    TYPE_DOMAIN = 75,
};

/* How long after the recording a range may truly end. */
#define END_SLACK_NS NS_PER_S
#define DOMAIN_BYTES_MAX 200
/* After a longer gap between two samples, the first says nothing about the time between. */
#define SAMPLE_GAP_MAX_NS NS_PER_S

/* A label's identity. A domain's name may come after its events, so names are made at the end. */
typedef struct {
    int64_t domain;
    uint32_t process;
    TextId text;
    uint32_t kind;
    uint32_t start_end;
} RangeKey;

typedef struct {
    RangeKey key;
    uint32_t label;
} PendingLabel;

typedef struct {
    Draft *draft;
    PythonReader *python;
    Memo *texts;     /* By the text's id. */
    Memo *domains;   /* By process and id: the name's text. */
    Memo *labels;    /* By RangeKey. */
    GArray *pending; /* Of PendingLabel. */
    int64_t horizon_ns;
    int64_t last_range_end_ns;
} NvtxReader;

/* Marks an end that is only known once all ranges are read. */
#define END_UNKNOWN (-TIME_MAX_NS)

static TextId read_text(NvtxReader *reader, const Value *row)
{
    Draft *draft = reader->draft;
    int64_t id = value_int(row[TEXT_ID], -1);
    if (id < 0) {
        return draft_text(draft, value_text(row[TEXT]));
    }
    uint32_t *text = memo_pair(reader->texts, id, 0);
    if (*text == NO_ID) {
        *text = draft_text(draft, draft_string(draft, id));
    }
    return *text;
}

static uint32_t pending_label(NvtxReader *reader, RangeKey key)
{
    uint32_t *label = memo_slot(reader->labels, &key, sizeof key);
    if (*label == NO_ID) {
        *label = draft_label(reader->draft, 0, NULL);
        PendingLabel pending = {key, *label};
        g_array_append_val(reader->pending, pending);
    }
    return *label;
}

/* A range that is open when collection stops is exported with times on the tool's own clock,
 * for its end or for both bounds. True if this is one, which is then mended. */
static bool mend_open_range(const NvtxReader *reader, const Value *row, Span *span)
{
    const Recording *recording = &reader->draft->recording;
    int64_t start_ns = value_int(row[START], 0);
    int64_t end_ns = value_int(row[END], -1);
    if (row[START].type != VALUE_INTEGER || end_ns <= reader->horizon_ns ||
        end_ns < recording->clock_start_ns ||
        end_ns - recording->clock_start_ns > reader->horizon_ns) {
        return false;
    }
    span->start_ns =
        start_ns > reader->horizon_ns ? start_ns - recording->clock_start_ns : start_ns;
    span->start_ns = CLAMP(span->start_ns, 0, recording->duration_ns);
    span->end_ns = recording->duration_ns;
    return true;
}

static bool read_range_times(NvtxReader *reader, const Value *row, Span *span)
{
    Draft *draft = reader->draft;
    if (mend_open_range(reader, row, span)) {
        draft->losses[LOSS_OPEN_RANGE]++;
        return true;
    }
    bool unended = row[END].type == VALUE_NULL;
    if (!draft_exported_times(draft, row[START], row[unended ? START : END], span) ||
        (!draft_clip(draft, span) && !unended)) {
        return false;
    }
    if (unended) {
        draft->losses[LOSS_OPEN_RANGE]++;
        span->end_ns = END_UNKNOWN;
    }
    reader->last_range_end_ns = MAX(reader->last_range_end_ns, span->end_ns);
    return true;
}

static void add_annotation(NvtxReader *reader, const Value *row, EventKind kind, bool start_end)
{
    Draft *draft = reader->draft;
    bool projects = kind == KIND_NVTX && row[END_THREAD].type == VALUE_NULL;
    Span span = {.link = projects ? 0 : NO_ID};
    bool placed = kind == KIND_NVTX ? read_range_times(reader, row, &span)
                                    : draft_times(draft, row[START], row[START], &span);
    DraftThread *thread = placed ? draft_thread(draft, row[THREAD]) : NULL;
    if (thread) {
        RangeKey key = {value_int(row[DOMAIN], 0), thread->process, read_text(reader, row), kind,
                        start_end};
        span.label = pending_label(reader, key);
        draft_add(draft, thread->events[LANE_NVTX], span);
    }
}

/* Reads a sample's stack from its blob, or else from its JSON. */
static bool read_stack(NvtxReader *reader, const Value *row, uint32_t *site, bool *is_backtrace)
{
    Draft *draft = reader->draft;
    if (python_read_blob(reader->python, row[BLOB], site)) {
        *is_backtrace = python_is_backtrace(reader->python, row[BLOB]);
        return true;
    }
    const char *json = value_text(row[JSON]);
    int64_t json_id = value_int(row[JSON_ID], -1);
    g_autofree char *fetched = NULL;
    if (!json && json_id >= 0) {
        json = fetched = g_strdup(export_db_string(draft->db, json_id));
    }
    if (json) {
        *is_backtrace = strstr(json, "\"" PYTHON_BACKTRACE_KEY "\"") != NULL;
        return python_read_json(reader->python, json, site);
    }
    uint32_t process = draft_process(draft, value_int(row[THREAD], 0));
    TextId domain = *memo_pair(reader->domains, process, value_int(row[DOMAIN], 0));
    draft->losses[LOSS_UNREADABLE_SAMPLE] +=
        g_str_equal(draft_text_at(draft, domain), PYTHON_SAMPLE_KEY);
    return false;
}

/* A mark with no text is a payload from nsys itself, of which we read the Python samples. */
static void add_payload(NvtxReader *reader, const Value *row)
{
    Draft *draft = reader->draft;
    Span span = {0};
    uint32_t site = NO_ID;
    bool is_backtrace = false;
    if (!draft_is_own_thread(draft, row[THREAD]) &&
        draft_times(draft, row[START], row[START], &span) &&
        read_stack(reader, row, &site, &is_backtrace)) {
        span_set_site(&span, site);
        DraftThread *thread = draft_thread(draft, row[THREAD]);
        draft_add(draft, is_backtrace ? thread->backtraces : thread->python_samples, span);
    }
}

static void visit_event(void *data, const Value *row)
{
    NvtxReader *reader = data;
    int64_t type = value_int(row[TYPE], 0);
    bool start_end = type == TYPE_START_END || type == TYPE_IMPORTED_START_END;
    if (start_end || type == TYPE_PUSH_POP || type == TYPE_IMPORTED_PUSH_POP) {
        add_annotation(reader, row, KIND_NVTX, start_end);
    } else if (type == TYPE_MARK && !value_text(row[TEXT]) && value_int(row[TEXT_ID], -1) < 0) {
        add_payload(reader, row);
    } else if (type == TYPE_MARK) {
        add_annotation(reader, row, KIND_MARK, false);
    } else if (type == TYPE_DOMAIN) {
        uint32_t process = draft_process(reader->draft, value_int(row[THREAD], 0));
        *memo_pair(reader->domains, process, value_int(row[DOMAIN], 0)) = read_text(reader, row);
    }
}

static void name_labels(NvtxReader *reader)
{
    Draft *draft = reader->draft;
    for (guint i = 0; i < reader->pending->len; i++) {
        const PendingLabel *pending = &g_array_index(reader->pending, PendingLabel, i);
        const RangeKey *key = &pending->key;
        TextId domain = *memo_pair(reader->domains, key->process, key->domain);
        g_autofree char *text =
            g_strdup_printf("%.*s%s%s", DOMAIN_BYTES_MAX, draft_text_at(draft, domain),
                            domain == NO_ID ? "" : ":", draft_text_at(draft, key->text));
        uint32_t name = draft_name(draft, key->kind, text, NULL, key->start_end);
        g_array_index(draft->sections[SECTION_LABELS], Label, pending->label).name = name;
    }
}

/* As in `nsys stats`, a range with no end lasts until the last one that has one. */
static void close_ranges(GArray *ranges, int64_t last_end_ns)
{
    for (guint i = 0; i < ranges->len; i++) {
        Span *range = spans_at(ranges, i);
        if (range->end_ns == END_UNKNOWN) {
            range->end_ns = MAX(range->start_ns, last_end_ns);
        }
    }
}

/* A sample stands for the time until the next, as the sampler skips beats on a busy machine.
 * Those in the user's code also become events, each named for its line. */
static void stretch_samples(NvtxReader *reader, DraftThread *thread)
{
    GArray *samples = thread->python_samples;
    int64_t period_ns = reader->draft->recording.sample_period_ns;
    spans_sort(samples);
    python_place_awaits(reader->python, thread);
    for (guint i = 0; i < samples->len; i++) {
        Span *sample = spans_at(samples, i);
        int64_t gap_ns = i + 1 < samples->len ? sample[1].start_ns - sample->start_ns : period_ns;
        sample->end_ns =
            time_clamp(sample->start_ns + (gap_ns <= SAMPLE_GAP_MAX_NS ? gap_ns : period_ns));
        uint32_t label = python_line_label(reader->python, (uint32_t)span_value(sample));
        if (label != NO_ID) {
            spans_add(thread->events[LANE_PYTHON],
                      (Span){sample->start_ns, sample->end_ns, label, NO_ID});
        }
    }
}

/* Replaces each backtrace's call site with the label of its line. */
static void label_backtraces(NvtxReader *reader, GArray *backtraces)
{
    for (guint i = 0; i < backtraces->len; i++) {
        Span *backtrace = spans_at(backtraces, i);
        span_set_value(backtrace,
                       python_line_label(reader->python, (uint32_t)span_value(backtrace)));
    }
}

static void read_nvtx(Draft *draft)
{
    g_autoptr(PythonReader) python = python_reader_create(draft);
    g_autoptr(Memo) texts = memo_create();
    g_autoptr(Memo) domains = memo_create();
    g_autoptr(Memo) labels = memo_create();
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(PendingLabel));
    int64_t duration_ns = draft->recording.duration_ns;
    int64_t horizon_ns =
        duration_ns ? MAX(duration_ns, draft->last_end_ns) + END_SLACK_NS : INT64_MAX;
    NvtxReader reader = {draft, python, texts, domains, labels, pending, horizon_ns, 0};
    draft_scan(draft, TABLE, COLUMNS, visit_event, &reader);

    name_labels(&reader);
    for (guint i = 0; i < draft->threads->len; i++) {
        DraftThread *thread = draft->threads->pdata[i];
        label_backtraces(&reader, thread->backtraces);
        close_ranges(thread->events[LANE_NVTX], reader.last_range_end_ns);
        stretch_samples(&reader, thread);
    }
}

const Reader nvtx_reader = {STAGE_ANNOTATIONS, TABLE,
                            PAYLOAD_SCHEMAS_TABLE " " PAYLOAD_ENTRIES_TABLE, read_nvtx};
