#include "report/import/nsys/python.h"

#include <string.h>

#include "base/json.h"
#include "report/import/nsys/awaits.h"

/* Most samples repeat an earlier stack, and so need no look at each frame. */
#define STACKS_REMEMBERED 4096
#define SOURCE_LINE_BYTES_MAX 500
/* For a memo, in which NO_ID stands for what is not known yet. */
#define NONE (NO_ID - 1)

struct PythonReader {
    Draft *draft;
    CellFiles *cells;
    PayloadSchemas *schemas;
    GArray *payload; /* Of PayloadFrame: the blob being read. */
    GArray *stack;   /* The ids of its frames, the innermost first. */
    Memo *blobs;     /* By a blob's frames: the site or NONE, like the next. */
    Memo *jsons;
    Memo *texts;  /* By string id. */
    Memo *owners; /* By path. */
    Memo *frames; /* By path, function and line. */
    Memo *labels; /* By site: the label or NONE. */
    Memo *lines;  /* By the file's title and the line: the label. */
};

PythonReader *python_reader_create(Draft *draft)
{
    PythonReader *reader = g_new(PythonReader, 1);
    *reader = (PythonReader){
        .draft = draft,
        .cells = cell_files_create(draft),
        .schemas = payload_schemas_create(),
        .payload = g_array_new(FALSE, FALSE, sizeof(PayloadFrame)),
        .stack = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .blobs = memo_create(),
        .jsons = memo_create(),
        .texts = memo_create(),
        .owners = memo_create(),
        .frames = memo_create(),
        .labels = memo_create(),
        .lines = memo_create(),
    };
    draft_scan(draft, PAYLOAD_SCHEMAS_TABLE, PAYLOAD_SCHEMAS_COLUMNS, payload_visit_schema,
               reader->schemas);
    draft_scan(draft, PAYLOAD_ENTRIES_TABLE, PAYLOAD_ENTRIES_COLUMNS, payload_visit_entry,
               reader->schemas);
    return reader;
}

void python_reader_destroy(PythonReader *reader)
{
    cell_files_destroy(reader->cells);
    payload_schemas_destroy(reader->schemas);
    g_array_unref(reader->payload);
    g_array_unref(reader->stack);
    Memo *memos[] = {reader->blobs,  reader->jsons,  reader->texts, reader->owners,
                     reader->frames, reader->labels, reader->lines};
    for (size_t i = 0; i < G_N_ELEMENTS(memos); i++) {
        memo_destroy(memos[i]);
    }
    g_free(reader);
}

/* A frame's file or function, which the export has HTML-escaped. */
static TextId unescape(Draft *draft, const char *escaped)
{
    static const char *const entities[][2] = {
        {"&lt;", "<"},   {"&gt;", ">"},  {"&quot;", "\""},
        {"&apos;", "'"}, {"&#39;", "'"}, {"&amp;", "&"},
    };
    g_autoptr(GString) text = g_string_new(escaped);
    g_string_truncate(text, PATH_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        g_string_replace(text, entities[i][0], entities[i][1], 0);
    }
    return draft_text(draft, text->str);
}

static TextId text_by_id(PythonReader *reader, int64_t id)
{
    uint32_t *text = memo_pair(reader->texts, id, 0);
    if (*text == NO_ID) {
        *text = unescape(reader->draft, export_db_string(reader->draft->db, id));
    }
    return *text;
}

static Owner path_owner(const char *path)
{
    if (cell_files_is_cell(path)) {
        return OWNER_CELL;
    }
    if (strstr(path, "/cellsight/kernel/")) {
        return OWNER_CELLSIGHT;
    }
    if (strstr(path, "/ipykernel/") || strstr(path, "/IPython/")) {
        return OWNER_JUPYTER;
    }
    /* A function that can be imported is sent by name, so these are seldom a library's. */
    if (g_str_equal(path, PICKLED_PATH)) {
        return OWNER_USER;
    }
    /* A package's command, such as torchrun, lies in bin/ with no suffix. */
    bool library = g_regex_match_simple("/bin/[^/.]+$", path, G_REGEX_RAW, 0) || path[0] == '\0' ||
                   path[0] == '<' || path[0] == '[' || strstr(path, "-packages/") ||
                   strstr(path, "/lib/python") || strstr(path, "/lib64/python");
    return library ? OWNER_LIBRARY : OWNER_USER;
}

/* Adds the next frame outwards to the stack being read. */
static void push_frame(PythonReader *reader, TextId path, TextId function, int64_t line)
{
    Draft *draft = reader->draft;
    line = CLAMP(line, 0, INT32_MAX);
    uint32_t *id = memo_pair(reader->frames, path, (line << 32) | function);
    if (*id == NO_ID) {
        uint32_t *owner = memo_pair(reader->owners, path, 0);
        *owner = *owner == NO_ID ? path_owner(draft_text_at(draft, path)) : *owner;
        Frame frame = {function, NO_ID, path, path, (uint32_t)line, NO_ID, *owner};
        cell_files_locate(reader->cells, &frame);
        *id = draft_frame(draft, &frame);
    }
    g_array_append_val(reader->stack, *id);
}

/* The site of the stack that was read, or NONE. */
static uint32_t end_stack(PythonReader *reader)
{
    Draft *draft = reader->draft;
    uint32_t site = NO_ID;
    Frame cell = {.source = NO_ID};
    for (guint i = reader->stack->len; i > 0; i--) {
        uint32_t id = g_array_index(reader->stack, uint32_t, i - 1);
        Frame frame = g_array_index(draft->sections[SECTION_FRAMES], Frame, id);
        if (frame.owner != OWNER_CELL && cell_files_locate_body(reader->cells, &frame, &cell)) {
            id = draft_frame(draft, &frame);
        }
        cell = frame.owner == OWNER_CELL ? frame : cell;
        site = draft_call_site(draft, site, id);
    }
    g_array_set_size(reader->stack, 0);
    return MIN(site, NONE);
}

static uint32_t from_memo(uint32_t id)
{
    return id == NONE ? NO_ID : id;
}

bool python_is_backtrace(PythonReader *reader, Value blob)
{
    return payload_is_backtrace(reader->schemas, blob.bytes, blob.size);
}

bool python_read_blob(PythonReader *reader, Value blob, uint32_t *site)
{
    GArray *payload = reader->payload;
    if (blob.type != VALUE_BLOB ||
        !payload_read_stack(reader->schemas, blob.bytes, blob.size, payload)) {
        return false;
    }
    *site = NO_ID;
    if (payload->len == 0) {
        return true;
    }
    /* The blob itself would not do as the key: its padding holds stray bytes. */
    memo_limit(reader->blobs, STACKS_REMEMBERED);
    uint32_t *known = memo_slot(reader->blobs, payload->data, payload->len * sizeof(PayloadFrame));
    if (*known == NO_ID) {
        for (guint i = 0; i < payload->len; i++) {
            const PayloadFrame *frame = &g_array_index(payload, PayloadFrame, i);
            TextId path = text_by_id(reader, frame->file);
            push_frame(reader, path, text_by_id(reader, frame->function), frame->line);
        }
        *known = end_stack(reader);
    }
    *site = *known;
    return true;
}

static TextId text_in_json(PythonReader *reader, const json_t *frame, const char *key)
{
    const json_t *value = json_object_get(frame, key);
    return json_is_integer(value) ? text_by_id(reader, json_integer_value(value))
                                  : unescape(reader->draft, json_string_value(value));
}

bool python_read_json(PythonReader *reader, const char *json, uint32_t *site)
{
    memo_limit(reader->jsons, STACKS_REMEMBERED);
    uint32_t *known = memo_slot(reader->jsons, json, strlen(json));
    if (*known == NO_ID) {
        g_autoptr(json_t) root = json_loads(json, 0, NULL);
        reader->draft->losses[LOSS_UNREADABLE_SAMPLE] += !root;
        const json_t *sample = json_object_get(root, PYTHON_SAMPLE_KEY);
        sample = sample ? sample : json_object_get(root, PYTHON_BACKTRACE_KEY);
        if (!sample) {
            return false;
        }
        const json_t *frames = json_object_get(sample, "Frames");
        for (size_t i = 0; i < json_array_size(frames); i++) {
            const json_t *frame = json_array_get(frames, i);
            TextId path = text_in_json(reader, frame, "File");
            push_frame(reader, path, text_in_json(reader, frame, "Function"),
                       json_get_int(frame, "Line"));
        }
        *known = end_stack(reader);
    }
    *site = from_memo(*known);
    return true;
}

/* The site of the frame that a sample counts for, or NO_ID. */
static uint32_t choose_site(const Draft *draft, uint32_t innermost)
{
    uint32_t chosen = NO_ID;
    bool is_jupyters = false;
    for (uint32_t site = innermost; site != NO_ID; site = draft_site_caller(draft, site)) {
        const Frame *frame = draft_site_frame(draft, site);
        if (frame->owner == OWNER_CELLSIGHT && chosen == NO_ID) {
            return NO_ID; /* A magic is starting or stopping the capture. */
        }
        chosen = chosen == NO_ID && frame->owner >= OWNER_USER ? site : chosen;
        if (frame->owner == OWNER_CELL) {
            return chosen;
        }
        /* With no cell, a file that Jupyter calls is its hook, and one that calls it its launcher.
         * But any thread may print, and the user's tasks run on Jupyter's event loop. */
        if (frame->owner == OWNER_JUPYTER) {
            is_jupyters |= chosen == NO_ID ? !g_str_has_suffix(draft_text_at(draft, frame->path),
                                                               "/iostream.py")
                                           : site == draft_site_caller(draft, chosen);
        }
    }
    return is_jupyters ? NO_ID : chosen;
}

/* A comprehension or a lambda goes by the function around it, if that is on the same line. */
static TextId function_at(const Draft *draft, uint32_t site)
{
    const Frame *frame = draft_site_frame(draft, site);
    const Frame *caller = draft_site_caller(draft, site) == NO_ID
                              ? frame
                              : draft_site_frame(draft, draft_site_caller(draft, site));
    bool inlined = draft_text_at(draft, frame->function)[0] == '<' && frame->path == caller->path &&
                   frame->line == caller->line;
    return inlined ? caller->function : frame->function;
}

static uint32_t label_site(PythonReader *reader, uint32_t site)
{
    Draft *draft = reader->draft;
    const Frame *frame = draft_site_frame(draft, site);
    uint32_t *label = memo_pair(reader->lines, frame->file, frame->line);
    if (*label == NO_ID) {
        bool is_unplaced = frame->line == 0 && frame->source != NO_ID && frame->path == frame->file;
        const char *line = is_unplaced ? AWAIT_UNPLACED : cell_files_line(reader->cells, frame);
        g_autofree char *source = line ? g_strstrip(g_strndup(line, SOURCE_LINE_BYTES_MAX)) : NULL;
        g_autofree char *base = g_path_get_basename(draft_text_at(draft, frame->file));
        Detail detail = {0};
        detail.python.file = frame->file;
        detail.python.function = function_at(draft, site);
        detail.python.source = draft_text(draft, source);
        detail.python.line = frame->line;
        const char *what = source ? source : draft_text_at(draft, detail.python.function);
        g_autofree char *name = is_unplaced
                                    ? g_strdup_printf("%s (%s)", what, base)
                                    : g_strdup_printf("%s (%s, line %u)", what, base, frame->line);
        *label = draft_label(draft, draft_name(draft, KIND_PYTHON, name, NULL, false), &detail);
    }
    return *label;
}

uint32_t python_line_label(PythonReader *reader, uint32_t site)
{
    uint32_t *label = memo_pair(reader->labels, site, 0);
    if (*label == NO_ID) {
        uint32_t chosen = choose_site(reader->draft, site);
        *label = chosen == NO_ID ? NONE : label_site(reader, chosen);
    }
    return from_memo(*label);
}

void python_place_awaits(PythonReader *reader, DraftThread *thread)
{
    awaits_place(reader->draft, reader->cells, thread);
}
