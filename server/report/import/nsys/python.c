#include "report/import/nsys/python.h"

#include <string.h>

#include "base/json.h"
#include "report/import/nsys/cell_files.h"

/* Most samples repeat an earlier stack, and so need no parsing. */
#define STACKS_REMEMBERED 4096
#define SOURCE_LINE_BYTES_MAX 500

/* Whose code a file holds. */
typedef enum {
    OWNER_LIBRARY,
    OWNER_JUPYTER,
    OWNER_CELLSIGHT,
    OWNER_USER,
    OWNER_CELL,
} Owner;

struct PythonReader {
    Draft *draft;
    CellFiles *cells;
    Memo *stacks; /* By JSON: the label plus one, or 0 for none. */
    Memo *owners; /* By the file's string id. */
    Memo *lines;  /* By the file's title and the line: the label. */
};

PythonReader *python_reader_create(Draft *draft)
{
    PythonReader *reader = g_new(PythonReader, 1);
    *reader = (PythonReader){draft, cell_files_create(draft->source->cells, draft->source->sources),
                             memo_create(), memo_create(), memo_create()};
    return reader;
}

void python_reader_destroy(PythonReader *reader)
{
    cell_files_store_used(reader->cells, reader->draft);
    cell_files_destroy(reader->cells);
    g_hash_table_unref(reader->stacks);
    g_hash_table_unref(reader->owners);
    g_hash_table_unref(reader->lines);
    g_free(reader);
}

/* A frame's file or function, which the export has HTML-escaped. */
static char *frame_text(PythonReader *reader, const json_t *frame, const char *key)
{
    static const char *const entities[][2] = {
        {"&lt;", "<"},   {"&gt;", ">"},  {"&quot;", "\""},
        {"&apos;", "'"}, {"&#39;", "'"}, {"&amp;", "&"},
    };
    const json_t *value = json_object_get(frame, key);
    const char *escaped = json_is_integer(value)
                              ? export_db_string(reader->draft->db, json_integer_value(value))
                              : json_string_value(value);
    GString *text = g_string_new(escaped);
    g_string_truncate(text, PATH_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        g_string_replace(text, entities[i][0], entities[i][1], 0);
    }
    return g_string_free(text, FALSE);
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
    bool library = path[0] == '\0' || path[0] == '<' || path[0] == '[' ||
                   strstr(path, "-packages/") || strstr(path, "/lib/python") ||
                   strstr(path, "/lib64/python");
    return library ? OWNER_LIBRARY : OWNER_USER;
}

static Owner frame_owner(PythonReader *reader, const json_t *frame)
{
    const json_t *file = json_object_get(frame, "File");
    uint32_t unkept = NO_ID;
    uint32_t *owner =
        json_is_integer(file) ? memo_pair(reader->owners, json_integer_value(file), 0) : &unkept;
    if (*owner == NO_ID) {
        g_autofree char *path = frame_text(reader, frame, "File");
        *owner = path_owner(path);
    }
    return (Owner)*owner;
}

/* The position of the frame that a sample counts for, innermost first; past the end if none. */
static size_t choose_frame(PythonReader *reader, const json_t *frames)
{
    size_t count = json_array_size(frames);
    size_t user_frame = count;
    bool in_jupyter = false;
    for (size_t i = 0; i < count; i++) {
        Owner owner = frame_owner(reader, json_array_get(frames, i));
        if (owner == OWNER_CELL) {
            return i;
        }
        if (owner == OWNER_CELLSIGHT) {
            return count; /* A magic is starting or stopping the capture. */
        }
        in_jupyter |= owner == OWNER_JUPYTER;
        user_frame = owner == OWNER_USER ? MIN(user_frame, i) : user_frame;
    }
    return in_jupyter ? count : user_frame;
}

/* A comprehension or a lambda goes by the function around it, if that is on the same line. */
static char *function_at(PythonReader *reader, const json_t *frames, size_t position)
{
    const json_t *frame = json_array_get(frames, position);
    const json_t *caller = json_array_get(frames, position + 1);
    g_autofree char *function = frame_text(reader, frame, "Function");
    bool inlined = function[0] == '<' &&
                   json_equal(json_object_get(frame, "File"), json_object_get(caller, "File")) &&
                   json_get_int(frame, "Line") == json_get_int(caller, "Line");
    return inlined ? frame_text(reader, caller, "Function") : g_steal_pointer(&function);
}

static uint32_t label_frame(PythonReader *reader, const json_t *frames, size_t position)
{
    Draft *draft = reader->draft;
    const json_t *frame = json_array_get(frames, position);
    g_autofree char *path = frame_text(reader, frame, "File");
    uint32_t number = (uint32_t)CLAMP(json_get_int(frame, "Line"), 0, INT32_MAX);
    CellLine line = cell_files_locate(reader->cells, path, number);
    TextId file = draft_text(draft, line.title);
    uint32_t *label = memo_pair(reader->lines, file, line.number);
    if (*label == NO_ID) {
        g_autofree char *function = function_at(reader, frames, position);
        g_autofree char *source =
            line.text ? g_strstrip(g_strndup(line.text, SOURCE_LINE_BYTES_MAX)) : NULL;
        g_autofree char *base = g_path_get_basename(line.title);
        g_autofree char *name =
            g_strdup_printf("%s (%s, line %u)", source ? source : function, base, line.number);
        Detail detail = {0};
        detail.python.file = file;
        detail.python.function = draft_text(draft, function);
        detail.python.source = draft_text(draft, source);
        detail.python.line = line.number;
        *label = draft_label(draft, draft_name(draft, KIND_PYTHON, name, NULL, false), &detail);
    }
    return *label;
}

static uint32_t label_sample(PythonReader *reader, const char *json)
{
    g_autoptr(json_t) root = json_loads(json, 0, NULL);
    const json_t *frames = json_object_get(json_object_get(root, PYTHON_SAMPLE_KEY), "Frames");
    reader->draft->losses[LOSS_UNREADABLE_SAMPLE] += !root;
    size_t position = choose_frame(reader, frames);
    return position < json_array_size(frames) ? label_frame(reader, frames, position) : NO_ID;
}

uint32_t python_reader_label(PythonReader *reader, const char *json)
{
    if (g_hash_table_size(reader->stacks) >= STACKS_REMEMBERED) {
        g_hash_table_remove_all(reader->stacks);
    }
    uint32_t *known = memo_slot(reader->stacks, json, strlen(json));
    if (*known == NO_ID) {
        *known = label_sample(reader, json) + 1;
    }
    return *known - 1;
}
